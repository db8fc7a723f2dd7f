#include "base/status.h"

#include <unistd.h>

#include <iostream>
#include <thread>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/coordination.h"
#include "cli/stored_results.h"
#include "coordinator/pilots.h"
#include "core/campaign_names.h"
#include "report/export/json.h"
#include "report/text/status.h"

namespace reprofarm {
namespace {

constexpr Duration kWatchInterval = 1s;
constexpr Duration kWatchIntervalInFile = 30s;

struct StatusOptions {
  CommonOptions common;
  std::string name;
  bool watch = false;
};

void WarnOfLeftPilots(const State& state, const v1::Campaign& campaign) {
  const auto has_jobs = [](const v1::Platform* platform) {
    return PilotSpecOf(*platform).batch;
  };
  if (!state.EndedAbruptly() ||
      std::ranges::none_of(WorkerPlatforms(campaign), has_jobs))
    return;
  Console().Say(
      {.level = Notice::kWarning,
       .text = absl::StrCat(
           "the last coordinator did not end cleanly, so its pilots may still "
           "hold nodes; resume the campaign, or cancel the jobs whose names "
           "start with ",
           JobPrefix(state))});
}

absl::Status AddStoredCampaign(const StatusOptions& options,
                               v1::FarmStatus& farm) {
  ASSIGN_OR_RETURN(
      const auto reader,
      CampaignReader::Open(ReaderFor(options.common), options.name));
  ASSIGN_OR_RETURN(const Results results, reader->ReadResults());
  if (farm.address().empty())
    WarnOfLeftPilots(State(options.common.state), reader->campaign());
  v1::CampaignStatus& status = *farm.add_campaigns();
  status.set_name(reader->campaign().name());
  status.set_cells(results.tally.Total());
  status.set_spent_ms(reader->record().spent_ms());
  status.set_budget_ms(reader->campaign().budget_ms());
  status.mutable_verdicts()->Assign(results.tally.cells.begin(),
                                    results.tally.cells.end());
  for (const auto& [why, cells] : results.waiting) {
    v1::Waiting& waiting = *status.add_waiting();
    waiting.set_reason(why);
    waiting.set_cells(cells);
  }
  return absl::OkStatus();
}

// Returns the status of the running campaigns that match --name. If there is
// none, it describes the stored campaign instead.
absl::StatusOr<v1::FarmStatus> ReadStatus(const StatusOptions& options) {
  const absl::StatusOr<v1::ControlReply> reply =
      AskStatus(State(options.common.state));
  if (!reply.ok() && !NoCoordinator(reply.status())) return reply.status();
  v1::FarmStatus farm = reply.value_or(v1::ControlReply()).status();
  const auto running = std::exchange(*farm.mutable_campaigns(), {});
  for (const v1::CampaignStatus& campaign : running) {
    if (options.name.empty() || options.name == campaign.name() ||
        IsLastingName(options.name, campaign.id())) {
      *farm.add_campaigns() = campaign;
    }
  }
  if (!farm.campaigns().empty()) return farm;
  const absl::Status stored = AddStoredCampaign(options, farm);
  // It is not an error if a running coordinator has had no campaign yet.
  if (!stored.ok() &&
      !(reply.ok() && options.name.empty() && absl::IsInvalidArgument(stored)))
    return stored;
  return farm;
}

std::string WithoutTasks(v1::FarmStatus farm) {
  for (v1::CampaignStatus& campaign : *farm.mutable_campaigns())
    campaign.clear_tasks();
  return StatusText(farm);
}

absl::StatusOr<Exit> ExecuteStatus(const StatusOptions& options) {
  const bool redraw =
      options.watch && !options.common.json && isatty(STDOUT_FILENO) == 1;
  Instant shown_at;
  std::string summary;
  for (std::string shown;; std::this_thread::sleep_for(kWatchInterval)) {
    ASSIGN_OR_RETURN(const v1::FarmStatus farm, ReadStatus(options));
    // In a file or a pipe, the tasks' times would make a new entry each second.
    if (options.watch && !redraw && Now() - shown_at < kWatchIntervalInFile &&
        std::ranges::any_of(farm.campaigns(), &v1::CampaignStatus::running) &&
        WithoutTasks(farm) == summary)
      continue;
    shown_at = Now();
    summary = WithoutTasks(farm);
    const std::string text =
        options.common.json ? StatusJson(farm) : Printable(StatusText(farm));
    // With no coordinator this is the last text, and a warning may precede it.
    const bool clear = redraw && !farm.address().empty();
    if (text != shown)
      std::cout << (clear           ? "\x1b[H\x1b[2J"
                    : shown.empty() ? ""
                                    : "\n")
                << text << std::flush;
    shown = text;
    if (!options.watch ||
        std::ranges::none_of(farm.campaigns(), &v1::CampaignStatus::running)) {
      return Exit::kClean;
    }
  }
}

}  // namespace

void AddStatusCommand(CommandLine& line) {
  auto [flags, options] = line.Add<StatusOptions>(
      "status", "Say how far campaigns are, what runs now, and what waits",
      ExecuteStatus);
  AddStateFlag(flags, options.common);
  flags.Text("--name", options.name, "NAME", "Only this campaign");
  flags.Switch("--watch", options.watch,
               "Redraw it each second, until no campaign runs");
  AddJsonFlag(flags, options.common);
  flags.Example("status --watch");
}

}  // namespace reprofarm
