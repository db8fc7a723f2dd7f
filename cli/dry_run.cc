#include "cli/dry_run.h"

#include "base/status.h"
#include "cli/console.h"
#include "coordinator/pilots.h"
#include "programs/generated.h"
#include "report/export/json.h"
#include "report/text/dry_run.h"
#include "worker/toolchains.h"

namespace reprofarm {
namespace {

std::string PilotsText(const v1::Campaign& campaign, const Site& site,
                       const State& state) {
  std::string text;
  for (const v1::Platform& platform : campaign.platforms()) {
    if (platform.has_builders() &&
        platform.builders().name() != platform.name())
      absl::StrAppend(&text, "\nThe builds for ", platform.name(),
                      " are made on ", platform.builders().name(), ".\n");
  }
  for (const v1::Platform* one : WorkerPlatforms(campaign)) {
    const v1::Platform& platform = *one;
    const PilotSpec spec = PilotSpecOf(platform);
    if (!spec.batch) continue;
    const PilotJob job =
        JobFor({.token = PoolOf(platform) + "-ID", .nodes = spec.nodes}, spec,
               state, site.coordinator.worker_patience);
    absl::StrAppend(&text, "\nPilots for ", platform.name(), ", up to ",
                    spec.max_pilots, " at a time\n  ",
                    ShellJoin(LauncherFor(platform, state)->SubmitCommand(job)),
                    "\n");
    if (spec.starter == Starter::kSlurm && !spec.host_list.empty())
      absl::StrAppend(&text, "  # --exclude will name all nodes but ",
                      spec.host_list, "\n");
  }
  return text;
}

}  // namespace

absl::StatusOr<Exit> PrintDryRun(const Inputs& inputs,
                                 const CommonOptions& options) {
  std::vector<v1::Program> programs;
  ASSIGN_OR_RETURN(v1::Campaign surveyed,
                   Survey(inputs.campaign, [&](const PackedProgram& packed) {
                     programs.push_back(packed.program);
                     return absl::OkStatus();
                   }));
  // For generated programs, the first seed serves as the example.
  for (int i = 0; surveyed.has_generation() && i < surveyed.kinds_size(); ++i)
    programs.push_back(GeneratedStub(surveyed, i));
  const OpenCampaign open(0, surveyed);
  Secrets secrets = Secrets::OfProcess();
  secrets.Learn(surveyed);
  for (const v1::Program& program : programs) secrets.Learn(program);
  secrets.Hide(surveyed);
  for (v1::Program& program : programs) secrets.Hide(program);
  Runner runner;
  // A dry run does not run a toolchain's `setup`, so a toolchain that has one
  // keeps the placeholder.
  const RuntimeDirOf runtime_dir = [&](const VariantView& view,
                                       const v1::Kind& kind) {
    const CompilerInfo unknown{.runtime_dir = "{runtime_dir}"};
    if (!view.toolchain.setup().empty()) return unknown.runtime_dir;
    return open.toolchains[view.variant.toolchain()]
        ->Prepare(VariantView(open.campaign, view.index).CompilerFor(kind),
                  runner)
        .value_or(unknown)
        .runtime_dir;
  };
  Print(options.json
            ? TableJson(PlanRows(surveyed, programs, runtime_dir))
            : PlanText(surveyed, programs, runtime_dir) +
                  PilotsText(surveyed, inputs.site, State(options.state)));
  return Exit::kClean;
}

}  // namespace reprofarm
