#include "report/text/history.h"

#include "absl/strings/str_format.h"
#include "core/triage/outcome.h"
#include "report/export/json_writer.h"
#include "report/text/table.h"

namespace reprofarm {
namespace {

std::string CampaignStateText(const v1::Digest& campaign) {
  return absl::StrCat(campaign.merged() ? "merged" : Name(campaign.state()),
                      campaign.pruned() ? ", pruned" : "");
}

std::string IsoTime(std::int64_t unix_ms) {
  return absl::FormatTime("%FT%TZ", absl::FromUnixMillis(unix_ms),
                          absl::UTCTimeZone());
}

// "nightly (2026-03-01 02:00)".
std::string WhenText(const Night& night) {
  return absl::StrCat(night.campaign->name(), " (",
                      TimeText(night.campaign->created_ms()), ")");
}

std::string VersionsText(const Night& night) {
  return absl::StrCat(absl::StrJoin(night.compilers, " and "),
                      night.drivers.empty() ? "" : ", driver ",
                      absl::StrJoin(night.drivers, " and "));
}

std::string SightingText(const Night* night) {
  if (night == nullptr) return "";
  return absl::StrCat(WhenText(*night), ", with ", VersionsText(*night));
}

std::string ResultText(const Timeline& timeline, const Night& night) {
  std::string text = Name(night.result);
  if (night.failures < night.runs && night.failures > 0)
    absl::StrAppend(&text, " (", night.failures, " of ", night.runs, " runs)");
  Strings others = ToStrings(night.findings);
  std::erase(others, timeline.subject);
  if (!others.empty()) absl::StrAppend(&text, ": ", Some(others, 2));
  return text;
}

std::size_t FailedNights(const Timeline& timeline) {
  return timeline.Count(Night::Result::kFailed) +
         timeline.Count(Night::Result::kUnreproduced);
}

std::size_t TriedNights(const Timeline& timeline) {
  return timeline.nights.size() - timeline.Count(Night::Result::kNotRun);
}

OrderedJson NightJson(const Night* night) {
  if (night == nullptr) return nullptr;
  return {{"campaign", night->campaign->name()},
          {"started", IsoTime(night->campaign->created_ms())},
          {"result", Name(night->result)},
          {"failures", night->failures},
          {"runs", night->runs},
          {"findings", night->findings},
          {"compilers", night->compilers},
          {"drivers", night->drivers}};
}

OrderedJson TimelineList(std::span<const Timeline> timelines,
                         bool with_nights) {
  OrderedJson list = OrderedJson::array();
  for (const Timeline& timeline : timelines) {
    const bool fixed = timeline.state() == Timeline::State::kFixed;
    OrderedJson& json = list.emplace_back(
        OrderedJson{{"id", timeline.subject},
                    {"what", timeline.what},
                    {"state", Name(timeline.state())},
                    {"first_seen", NightJson(timeline.FirstFailure())},
                    {"last_seen", NightJson(timeline.LastFailure())},
                    {"fixed_in", NightJson(fixed ? timeline.Fix() : nullptr)},
                    {"failed_campaigns", FailedNights(timeline)},
                    {"campaigns", TriedNights(timeline)}});
    if (!with_nights) continue;
    for (const Night& night : timeline.nights)
      json["nights"].push_back(NightJson(&night));
  }
  return list;
}

std::string NewsSection(const char* heading,
                        const std::vector<Timeline>& timelines) {
  if (timelines.empty()) return "";
  std::string text = absl::StrCat(heading, " (", timelines.size(), "):\n");
  for (const Timeline& timeline : timelines) {
    absl::StrAppend(&text, "  ", timeline.subject, "  ", timeline.what,
                    "\n    ", StateText(timeline), "\n");
  }
  return text + "\n";
}

}  // namespace

std::string CampaignsText(std::span<const v1::Digest> campaigns) {
  std::vector<Strings> rows = {{"name", "started", "state", "programs", "cells",
                                "passed", "failed", "not run", "findings",
                                "size"}};
  for (const v1::Digest& campaign : campaigns) {
    const Tally tally = TallyOf(campaign);
    rows.push_back(
        {campaign.name(), TimeText(campaign.created_ms()),
         CampaignStateText(campaign), absl::StrCat(campaign.programs()),
         absl::StrCat(tally.Total()), absl::StrCat(tally[Verdict::kCorrect]),
         absl::StrCat(tally.Failed()),
         absl::StrCat(tally[Verdict::kIncomplete]),
         absl::StrCat(campaign.findings_size()), BytesText(campaign.bytes())});
  }
  return Table(rows, "");
}

std::string CampaignsJson(std::span<const v1::Digest> campaigns) {
  OrderedJson json = {{"campaigns", OrderedJson::array()}};
  for (const v1::Digest& campaign : campaigns) {
    const Tally tally = TallyOf(campaign);
    OrderedJson& one = json["campaigns"].emplace_back(
        OrderedJson{{"name", campaign.name()},
                    {"started", IsoTime(campaign.created_ms())},
                    {"state", Name(campaign.state())},
                    {"merged", campaign.merged()},
                    {"pruned", campaign.pruned()},
                    {"programs", campaign.programs()},
                    {"failed_programs", campaign.failed_programs()},
                    {"cells", tally.Total()},
                    {"findings", campaign.findings_size()},
                    {"bytes", campaign.bytes()}});
    for (std::size_t i = 0; i < tally.cells.size(); ++i)
      one["verdicts"][kVerdictNames[i]] = tally.cells[i];
  }
  return Dump(json, 2);
}

std::string StateText(const Timeline& timeline) {
  using enum Timeline::State;
  switch (timeline.state()) {
    case kFailing:
      return "It has failed since " + SightingText(timeline.FailingSince()) +
             ".";
    case kFixed:
      return "It is fixed: it has passed since " +
             SightingText(timeline.Fix()) + ".";
    case kFlaky:
      return "It is flaky. " + NightlyRateText(timeline);
    case kUnknown:
      return "It has not shown since " + WhenText(*timeline.LastFailure()) +
             ", but some of its programs have failed in another way or not "
             "run.";
    case kSound:
      break;
  }
  return "It has made no finding.";
}

std::string NightlyRateText(const Timeline& timeline) {
  const std::size_t tried = TriedNights(timeline);
  if (tried == 0) return "No campaign has run it.";
  if (tried == 1) return "Only one campaign has run it.";
  return absl::StrFormat("It failed in %d of the %s that ran it (%.0f%%).",
                         FailedNights(timeline), Count(tried, "campaign"),
                         100.0 * static_cast<double>(FailedNights(timeline)) /
                             static_cast<double>(tried));
}

std::vector<Strings> NightRows(const Timeline& timeline) {
  std::vector<Strings> rows = {{"campaigns", "started", "result", "with"}};
  const auto& nights = timeline.nights;
  const auto reading = [&](const Night& night) {
    return std::pair(ResultText(timeline, night), VersionsText(night));
  };
  for (auto first = nights.begin(); first != nights.end();) {
    const auto own = reading(*first);
    const auto end = std::find_if(first, nights.end(), [&](const Night& night) {
      return reading(night) != own;
    });
    std::string names = first->campaign->name();
    if (end - first > 1) {
      absl::StrAppend(&names, " to ", end[-1].campaign->name(), " (",
                      end - first, ")");
    }
    rows.push_back({names, TimeText(first->campaign->created_ms()), own.first,
                    own.second});
    first = end;
  }
  return rows;
}

std::string TimelineText(const Timeline& timeline) {
  Fields fields;
  fields.Add("state", StateText(timeline));
  fields.Add("first seen", SightingText(timeline.FirstFailure()));
  fields.Add("last seen", SightingText(timeline.LastFailure()));
  if (timeline.state() != Timeline::State::kFlaky)
    fields.Add("rate", NightlyRateText(timeline));
  return absl::StrCat(timeline.subject, "  ", timeline.what, "\n",
                      fields.Text(), "\n", Table(NightRows(timeline)));
}

std::string TimelinesJson(std::span<const Timeline> timelines) {
  return Dump(
      OrderedJson{{"history", TimelineList(timelines, /*with_nights=*/true)}},
      2);
}

std::string NewsText(const News& news) {
  const std::string sections = absl::StrCat(
      NewsSection("New", news.fresh), NewsSection("Failing again", news.back),
      NewsSection("Fixed", news.fixed), NewsSection("Flaky", news.flaky));
  return absl::StrCat(
      sections, "In the last ", Count(news.campaigns, "campaign"), ": ",
      news.fresh.size(), " new, ", news.back.size(), " failing again, ",
      news.fixed.size(), " fixed, ", news.flaky.size(), " flaky, and ",
      news.older, " failing as before.\n");
}

std::string NewsJson(const News& news) {
  OrderedJson json = {{"campaigns", news.campaigns}};
  for (const auto& [key, timelines] :
       {std::pair("new", &news.fresh), std::pair("failing_again", &news.back),
        std::pair("fixed", &news.fixed), std::pair("flaky", &news.flaky)})
    json[key] = TimelineList(*timelines, /*with_nights=*/false);
  json["failing_as_before"] = news.older;
  return Dump(json, 2);
}

}  // namespace reprofarm
