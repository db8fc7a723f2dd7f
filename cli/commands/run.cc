#include "base/signals.h"
#include "base/status.h"
#include "cli/commands.h"
#include "cli/coordination.h"
#include "cli/dry_run.h"
#include "cli/inputs.h"
#include "cli/stored_results.h"

namespace reprofarm {
namespace {

struct RunOptions {
  CampaignOptions campaign;
};

// Runs the campaign until it ends or a signal comes, and returns its id.
absl::StatusOr<CampaignId> AdmitAndRun(const Inputs& inputs,
                                       const State& state) {
  Console console;
  for (const std::string& remark : inputs.remarks) console.Say(remark);
  ASSIGN_OR_RETURN(
      const auto coordinator,
      Coordinator::Open(state, inputs.site.coordinator,
                        [&](const Notice& notice) {
                          if (std::ranges::count(inputs.known, notice.finding,
                                                 &KnownEntry::id) == 0)
                            console.Say(notice);
                        }));
  ASSIGN_OR_RETURN(const Admitted admitted,
                   Admit(inputs.campaign, coordinator->store()));
  CatchStopSignals();
  RETURN_IF_ERROR(coordinator->Listen(IsRemote(admitted.campaign)));
  Announce(admitted.campaign, admitted.admission, inputs.campaign.resume, state,
           console);
  RETURN_IF_ERROR(coordinator->campaigns().Start(
      admitted.id, admitted.campaign, Extent::kWhole, admitted.spent));
  RETURN_IF_ERROR(RunUntilEnded(*coordinator, admitted.id, console));
  return admitted.id;
}

absl::StatusOr<Exit> ExecuteRun(const RunOptions& options) {
  const CommonOptions& common = options.campaign.common;
  ASSIGN_OR_RETURN(const Inputs inputs, GatherInputs(options.campaign));
  if (options.campaign.dry_run) return PrintDryRun(inputs, common);
  ASSIGN_OR_RETURN(const CampaignId id,
                   AdmitAndRun(inputs, State(common.state)));
  ASSIGN_OR_RETURN(const auto reader,
                   CampaignReader::Open(ReaderFor(common), id.value));
  return PrintFindings(*reader, common, inputs.known);
}

}  // namespace

void AddRunCommand(CommandLine& line) {
  auto [flags, options] = line.Add<RunOptions>(
      "run", "Run programs to the end and print the findings", ExecuteRun);
  AddCampaignFlags(flags, options.campaign);
  flags.Example("run --toolchain clang-19 --known known.toml OpenMP_VV/tests",
                kStatusesOfFindings);
}

}  // namespace reprofarm
