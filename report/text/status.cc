#include "report/text/status.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/time.h"
#include "core/findings/inquiry_kinds.h"
#include "report/export/json_writer.h"
#include "report/text/cell_text.h"
#include "report/text/table.h"

namespace reprofarm {
namespace {

constexpr int kMostTasksShown = 20;

std::string SecondsText(std::int64_t millis) {
  return FormatDuration(
      std::chrono::ceil<std::chrono::seconds>(Duration(millis)));
}

// The tasks that have run longest come first.
std::string TasksText(const v1::CampaignStatus& campaign) {
  if (campaign.tasks().empty()) return "";
  std::vector<Strings> rows = {
      {"program", "toolchain", "mode", "stage", "for", "node", "time"}};
  for (int i = 0; i < std::min(campaign.tasks_size(), kMostTasksShown); ++i) {
    const v1::RunningTask& task = campaign.tasks(i);
    rows.push_back(
        {task.program().empty() ? "(a test of the toolchain)" : task.program(),
         task.toolchain(), task.mode(), task.stage(),
         absl::StrReplaceAll(task.purpose(), {{"_", " "}}), task.node(),
         SecondsText(task.elapsed_ms()) +
             (task.limit_ms() > 0 ? " of " + SecondsText(task.limit_ms())
                                  : "")});
  }
  const int more = campaign.tasks_size() - kMostTasksShown;
  return absl::StrCat(
      "\n", Table(rows),
      more > 0 ? absl::StrCat("  and ", more, " more, which --json lists\n")
               : "");
}

double Hours(std::int64_t millis) {
  return static_cast<double>(millis) / 3.6e6;
}

std::string CampaignText(const v1::CampaignStatus& campaign) {
  const Tally tally = Tally::Of(campaign.verdicts());
  std::string text = absl::StrFormat(
      "Campaign %s (%s): %d of %s done, %.2f", campaign.name(),
      campaign.running() ? "running" : "not running",
      tally.Total() - tally[Verdict::kIncomplete],
      Count(campaign.cells(), "cell"), Hours(campaign.spent_ms()));
  if (campaign.budget_ms() > 0)
    absl::StrAppendFormat(&text, " of %g", Hours(campaign.budget_ms()));
  absl::StrAppend(&text, " node-hours used\n",
                  tally.Total() == 0 ? "" : "  " + TallyText(tally) + "\n");
  for (const v1::Waiting& waiting : campaign.waiting()) {
    absl::StrAppend(&text, "  ", Count(waiting.cells(), "cell"), ": ",
                    // The reason is also a key in JSON, which must stay.
                    waiting.reason() == "leased to a worker"
                        ? "with a worker, to be built or run"
                        : waiting.reason(),
                    "\n");
  }
  for (const v1::InvestigationStatus& one : campaign.investigations()) {
    // Those that have not had their turn are counted above.
    if (one.trials() == 0) continue;
    absl::StrAppend(
        &text, "    ", one.kind(), " ", one.finding(), ": ",
        Count(one.trials(), "trial"), ", ", SecondsText(one.took_ms()), " of ",
        FormatDuration(Duration(one.limit_ms())),
        one.kind() == kinds::kReduce && one.took_ms() > one.limit_ms()
            ? "; its last trials are ending"
            : "",
        "\n");
  }
  return text + TasksText(campaign);
}

}  // namespace

std::string StatusText(const v1::FarmStatus& farm) {
  std::string text =
      farm.address().empty()
          ? "No coordinator is running.\n"
          : absl::StrCat("Coordinator at ", farm.address(), "\n");
  for (const v1::CampaignStatus& campaign : farm.campaigns())
    absl::StrAppend(&text, "\n", CampaignText(campaign));
  if (farm.pilots().empty()) return text;
  std::vector<Strings> rows = {
      {"platform", "pilot", "node", "state", "detail"}};
  for (const v1::PilotStatus& pilot : farm.pilots()) {
    rows.push_back({pilot.platform(), pilot.token(), pilot.node(),
                    pilot.state(), pilot.detail()});
  }
  return text + "\n" + Table(rows, "");
}

std::string StatusJson(const v1::FarmStatus& farm) {
  using Json = OrderedJson;
  Json json = {
      {"coordinator", farm.address().empty() ? Json() : Json(farm.address())},
      {"campaigns", Json::array()},
      {"pilots", Json::array()}};
  for (const v1::CampaignStatus& campaign : farm.campaigns()) {
    Json& one = json["campaigns"].emplace_back(
        Json{{"name", campaign.name()},
             {"running", campaign.running()},
             {"cells", campaign.cells()},
             {"node_hours", Hours(campaign.spent_ms())},
             {"waiting", Json::object()},
             {"investigations", Json::array()},
             {"tasks", Json::array()}});
    const Tally tally = Tally::Of(campaign.verdicts());
    for (std::size_t i = 0; i < tally.cells.size(); ++i)
      one["verdicts"][kVerdictNames[i]] = tally.cells[i];
    for (const v1::Waiting& waiting : campaign.waiting())
      one["waiting"][waiting.reason()] = waiting.cells();
    for (const v1::RunningTask& task : campaign.tasks()) {
      one["tasks"].push_back(
          {{"program", task.program()},
           {"toolchain", task.toolchain()},
           {"mode", task.mode()},
           {"stage", task.stage()},
           {"purpose", task.purpose()},
           {"node", task.node()},
           {"elapsed_ms", task.elapsed_ms()},
           {"limit_ms", task.limit_ms() > 0 ? Json(task.limit_ms()) : Json()}});
    }
    for (const v1::InvestigationStatus& investigation :
         campaign.investigations()) {
      one["investigations"].push_back({{"kind", investigation.kind()},
                                       {"finding", investigation.finding()},
                                       {"trials", investigation.trials()},
                                       {"took_ms", investigation.took_ms()},
                                       {"limit_ms", investigation.limit_ms()}});
    }
  }
  for (const v1::PilotStatus& pilot : farm.pilots()) {
    json["pilots"].push_back({{"platform", pilot.platform()},
                              {"pilot", pilot.token()},
                              {"node", pilot.node()},
                              {"state", pilot.state()},
                              {"detail", pilot.detail()}});
  }
  return Dump(json, 2);
}

std::vector<Strings> NodeRows(const v1::ReadReply& reply) {
  std::vector<Strings> rows = {{"node", "state", "driver", "since", "reason"}};
  for (const v1::NodeRecord& node : reply.nodes()) {
    const bool bad = !node.quarantine().empty();
    rows.push_back({node.name(), bad ? "quarantined" : "ok",
                    node.latest().driver(),
                    bad ? TimeText(node.since_ms()) : "",
                    absl::StrJoin(Lines(node.quarantine()), " ")});
  }
  return rows;
}

}  // namespace reprofarm
