#include "cli/site_loader.h"

#include <set>

#include "base/status.h"
#include "cli/detect.h"
#include "coordinator/pilots.h"

namespace reprofarm {
namespace {

struct PlatformNodes {
  // The nodes that the platform would have without --node.
  Strings all;
  // Whether the batch system would accept a pilot.
  absl::Status request;
};

// Sets the nodes of one platform. A non-empty `chosen`, from --node, limits
// them.
absl::StatusOr<PlatformNodes> FillInNodes(const Strings& chosen,
                                          const State& state,
                                          v1::Platform& platform) {
  // Where the user starts the workers, any node that they name is valid.
  PlatformNodes found{.all = chosen};
  const std::unique_ptr<Launcher> launcher = LauncherFor(platform, state);
  if (launcher != nullptr) {
    ASSIGN_OR_RETURN(const NodeSurvey survey, launcher->SurveyNodes());
    found = {ToStrings(survey.nodes), survey.request};
    if (const int wanted = PilotSpecOf(platform).nodes;
        !found.all.empty() && std::ssize(found.all) < wanted) {
      return BadInput("nodes_per_pilot = ", wanted,
                      ", but its pilots can get only ",
                      Count(found.all.size(), "node"));
    }
  }
  platform.clear_nodes();
  for (const std::string& node : found.all) {
    if (chosen.empty() || Contains(chosen, node)) platform.add_nodes(node);
  }
  if (launcher == nullptr || chosen.empty()) return found;
  ConfinePilotsToNodes(platform);
  // The request has changed, so a new launcher must test it again.
  if (!platform.nodes().empty() && found.request.ok())
    found.request = LauncherFor(platform, state)->TestRequest();
  return found;
}

}  // namespace

absl::StatusOr<Site> ReadSite(const std::string& file) {
  if (file.empty()) return ParseSite("", "");
  const absl::StatusOr<std::string> text = ReadFile(file);
  if (absl::IsNotFound(text.status())) return At("--site", NoSuchPath(file));
  if (!text.ok()) return BadInput("--site: ", text.status().message());
  return ParseSite(*text, file);
}

absl::StatusOr<Site> LoadSite(const std::string& file) {
  ASSIGN_OR_RETURN(Site site, ReadSite(file));
  if (site.toolchains.empty()) DetectToolchains(site);
  for (const auto& [name, family] : site.families) {
    if (family.built_in && std::ranges::count(site.toolchains, name,
                                              &ToolchainConfig::family) == 0) {
      site.toolchains.push_back(family);
    }
  }
  if (site.platforms.empty()) DetectPlatforms(site);
  return site;
}

absl::StatusOr<Strings> SurveyPlatforms(const SiteOptions& options,
                                        const State& state, Site& site,
                                        const PlatformVisitor& visit) {
  ASSIGN_OR_RETURN(const v1::Campaign matrix,
                   ExpandMatrix(site, options.selection));
  const auto with_workers = WorkerPlatforms(matrix);
  Strings usable;
  Strings known;
  for (PlatformConfig& config : site.platforms) {
    v1::Platform& platform = config.platform;
    const bool tested = std::ranges::count(matrix.platforms(), platform.name(),
                                           &v1::Platform::name) > 0;
    if (std::ranges::count(with_workers, platform.name(),
                           &v1::Platform::name) == 0) {
      if (tested) usable.push_back(platform.name());
      continue;
    }
    // --node limits builders only if it names some of their nodes.
    const v1::Platform whole = platform;
    absl::StatusOr<PlatformNodes> found =
        FillInNodes(options.nodes, state, platform);
    const bool left_out =
        found.ok() && !options.nodes.empty() && platform.nodes().empty();
    const bool builds =
        std::ranges::any_of(matrix.platforms(), [&](const v1::Platform& other) {
          return other.builders().name() == whole.name();
        });
    if (builds && (left_out || (whole.manual() && !tested))) {
      platform = whole;
      found = FillInNodes({}, state, platform);
    } else if (left_out) {
      Append(known, found->all);
      continue;
    }
    Append(known, found.ok() ? found->all : options.nodes);
    absl::Status fault = found.status();
    std::string delay;
    if (found.ok()) {
      const absl::Status& request = found->request;
      // A temporary refusal is not an error, because the scheduler retries.
      if (IsTemporaryRefusal(request)) {
        delay = std::string(request.message());
      } else if (!request.ok()) {
        fault = BadInput(PilotSpecOf(platform).names.system,
                         " refuses its pilots: ", request.message());
      }
    }
    RETURN_IF_ERROR(visit(config, fault, delay));
    if (fault.ok() && tested && !left_out) usable.push_back(platform.name());
  }
  for (const std::string& node : options.nodes) {
    if (!Contains(known, node))
      return At("--node", Unknown("node", node, known));
  }
  return usable;
}

void AssumeNodes(const Strings& chosen, Site& site) {
  if (chosen.empty()) return;
  const std::set<std::string> nodes(chosen.begin(), chosen.end());
  for (PlatformConfig& config : site.platforms) {
    // --node seldom names the nodes of a platform that only builds.
    if (config.modes.empty()) continue;
    config.platform.mutable_nodes()->Assign(nodes.begin(), nodes.end());
    ConfinePilotsToNodes(config.platform);
  }
}

absl::StatusOr<Strings> RequirePlatforms(const SiteOptions& options,
                                         const State& state, Site& site) {
  const auto require = [](const PlatformConfig& config,
                          const absl::Status& fault,
                          const std::string& /*delay*/) {
    return At(absl::StrCat(config.where, ": platform ", config.platform.name()),
              fault);
  };
  return SurveyPlatforms(options, state, site, require);
}

}  // namespace reprofarm
