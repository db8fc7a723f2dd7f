// Campaigns and their history, for the terminal and as JSON.
#pragma once

#include <span>

#include "report/history/news.h"

namespace reprofarm {

std::string CampaignsText(std::span<const v1::Digest> campaigns);
std::string CampaignsJson(std::span<const v1::Digest> campaigns);

// A sentence on where it stands, such as "fixed: it has passed since ...".
std::string StateText(const Timeline& timeline);
// "It failed in 2 of the 7 campaigns that ran it (29%)."
std::string NightlyRateText(const Timeline& timeline);
// A heading, and a row for each stretch of nights that read alike.
std::vector<Strings> NightRows(const Timeline& timeline);

std::string TimelineText(const Timeline& timeline);
std::string TimelinesJson(std::span<const Timeline> timelines);
std::string NewsText(const News& news);
std::string NewsJson(const News& news);

}  // namespace reprofarm
