#include "cli/site_loader.h"

#include "base/status.h"
#include "cli/detect.h"
#include "coordinator/pilots.h"

namespace reprofarm {

absl::StatusOr<Site> ReadSite(const std::string& file) {
  if (file.empty()) return ParseSite("", "");
  const absl::StatusOr<std::string> text = ReadFile(file);
  if (absl::IsNotFound(text.status())) return At("--site", NoSuchPath(file));
  if (!text.ok()) return BadInput("--site: ", text.status().message());
  return ParseSite(*text, file);
}

absl::StatusOr<Site> LoadSite(const Options& options) {
  ASSIGN_OR_RETURN(Site site, ReadSite(options.site));
  if (site.toolchains.empty()) DetectToolchains(site);
  for (const auto& [name, family] : site.families) {
    if (family.built_in && std::ranges::count(site.toolchains, name,
                                              &ToolchainConfig::family) == 0) {
      site.toolchains.push_back(family);
    }
  }
  if (site.platforms.empty()) DetectPlatforms(site);
  for (PlatformConfig& config : site.platforms) {
    if (options.jobs > 0) config.platform.set_jobs(options.jobs);
  }
  return site;
}

absl::StatusOr<Strings> LocateNodes(const Options& options,
                                    const Strings& chosen,
                                    v1::Platform& platform) {
  Strings all = platform.manual() ? chosen : Strings{NodeName()};
  if (platform.has_slurm()) {
    SlurmLauncher slurm(SlurmOptionsFor(platform, State(options.state)));
    ASSIGN_OR_RETURN(const std::set<std::string> nodes, slurm.Nodes());
    all = ToStrings(nodes);
    if (all.empty()) {
      return BadInput(
          "no Slurm node fits its partition, constraint and nodes, with ",
          Count(platform.slurm().cpus(), "CPU"), " and ",
          Count(platform.slurm().gpus(), "GPU"));
    }
  }
  platform.clear_nodes();
  for (const std::string& node : all) {
    if (chosen.empty() || Contains(chosen, node)) platform.add_nodes(node);
  }
  if (platform.has_slurm() && !chosen.empty()) {
    platform.mutable_slurm()->set_nodes(absl::StrJoin(platform.nodes(), ","));
  }
  return all;
}

absl::Status TestPilotRequest(const Options& options,
                              const v1::Platform& platform) {
  if (!platform.has_slurm()) return absl::OkStatus();
  const absl::Status status =
      SlurmLauncher(SlurmOptionsFor(platform, State(options.state)))
          .TestRequest();
  // A refusal for now is for the pilot policy to outwait.
  if (status.ok() || absl::IsUnavailable(status) ||
      absl::IsDeadlineExceeded(status)) {
    return absl::OkStatus();
  }
  return BadInput("Slurm refuses its pilots: ", status.message());
}

absl::Status PreparePlatforms(Options& options, Site& site) {
  ASSIGN_OR_RETURN(const v1::Campaign matrix,
                   ExpandMatrix(site, options.selection));
  Strings known;
  Strings kept;
  for (PlatformConfig& config : site.platforms) {
    v1::Platform& platform = config.platform;
    if (std::ranges::count(matrix.platforms(), platform.name(),
                           &v1::Platform::name) == 0)
      continue;
    const std::string where =
        absl::StrCat(config.where, ": platform ", platform.name());
    ASSIGN_OR_RETURN(const Strings all,
                     At(where, LocateNodes(options, options.nodes, platform)));
    Append(known, all);
    if (!options.nodes.empty() && platform.nodes().empty()) continue;
    RETURN_IF_ERROR(At(where, TestPilotRequest(options, platform)));
    kept.push_back(platform.name());
  }
  for (const std::string& node : options.nodes) {
    if (!Contains(known, node))
      return At("--node", Unknown("node", node, known));
  }
  options.selection.platforms = kept;
  return absl::OkStatus();
}

}  // namespace reprofarm
