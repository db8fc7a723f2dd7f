// A name means the latest campaign that has it. Each campaign also has a name
// that lasts: "run-" and its number, with a "+" for each time that a user has
// given that name to another.
#pragma once

#include "absl/status/statusor.h"
#include "base/text.h"
#include "proto/farm.pb.h"

namespace reprofarm {

// The latest first.
using CampaignList = google::protobuf::RepeatedPtrField<v1::CampaignRecord>;

std::string LastingName(std::uint64_t id, const CampaignList& all);
bool IsLastingName(absl::string_view name, std::uint64_t id);

// For each, its own name if that means it, and else its lasting one.
Strings CampaignNames(const CampaignList& all);

// The campaign that has this name now, or else as its lasting one.
absl::StatusOr<const v1::CampaignRecord*> CampaignCalled(
    const std::string& name, const CampaignList& all);

// The lasting name of the campaign that had the latest one's name before it;
// empty if none had.
std::string Displaced(const CampaignList& all);

}  // namespace reprofarm
