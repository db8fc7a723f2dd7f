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
    if (options.no_fast_start) config.platform.clear_fast_start();
  }
  return site;
}

namespace {

// Fills in the nodes of one platform, confined to `chosen` unless that is
// empty. Returns the nodes that it would have otherwise.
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

}  // namespace

absl::StatusOr<Strings> LocatePlatforms(const Options& options, Site& site,
                                        const PlatformVisitor& visit) {
  ASSIGN_OR_RETURN(const v1::Campaign matrix,
                   ExpandMatrix(site, options.selection));
  Strings sound;
  Strings known;
  for (PlatformConfig& config : site.platforms) {
    v1::Platform& platform = config.platform;
    if (std::ranges::count(matrix.platforms(), platform.name(),
                           &v1::Platform::name) == 0)
      continue;
    const absl::StatusOr<Strings> all =
        LocateNodes(options, options.nodes, platform);
    Append(known, all.value_or(options.nodes));
    if (all.ok() && !options.nodes.empty() && platform.nodes().empty())
      continue;
    const absl::Status status =
        all.ok() ? TestPilotRequest(options, platform) : all.status();
    RETURN_IF_ERROR(visit(config, status));
    if (status.ok()) sound.push_back(platform.name());
  }
  for (const std::string& node : options.nodes) {
    if (!Contains(known, node))
      return At("--node", Unknown("node", node, known));
  }
  return sound;
}

absl::Status PreparePlatforms(Options& options, Site& site) {
  const auto require = [](const PlatformConfig& config,
                          const absl::Status& status) {
    return At(absl::StrCat(config.where, ": platform ", config.platform.name()),
              status);
  };
  ASSIGN_OR_RETURN(options.selection.platforms,
                   LocatePlatforms(options, site, require));
  return absl::OkStatus();
}

}  // namespace reprofarm
