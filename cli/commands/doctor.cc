#include "base/signals.h"
#include "base/status.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/site_loader.h"
#include "coordinator/coordinator.h"
#include "report/export/json.h"
#include "report/text/table.h"

namespace reprofarm {
namespace {

struct DoctorOptions {
  CommonOptions common;
  SiteOptions site;
  std::string wait = "10m";
};

class Checks {
 public:
  void Add(const std::string& result, const std::string& platform,
           const std::string& check, const std::string& detail) {
    rows_.push_back({result, platform, check, FirstLine(detail)});
  }

  std::ptrdiff_t CountOf(const std::string& result) const {
    return std::ranges::count(rows_, result,
                              [](const Strings& row) { return row[0]; });
  }

  const std::vector<Strings>& rows() const { return rows_; }

 private:
  std::vector<Strings> rows_ = {{"result", "platform", "check", "detail"}};
};

// Checks each batch system, and returns the platforms that can have pilots.
absl::StatusOr<Strings> CheckBatchSystems(const DoctorOptions& options,
                                          Site& site, Checks& checks) {
  return SurveyPlatforms(
      options.site, State(options.common.state), site,
      [&](const PlatformConfig& config, const absl::Status& fault,
          const std::string& delay) {
        const v1::Platform& platform = config.platform;
        const PilotSpec spec = PilotSpecOf(platform);
        if (!spec.batch) return absl::OkStatus();
        const auto add = [&](const char* result, const std::string& detail) {
          checks.Add(result, platform.name(),
                     absl::StrCat(spec.names.system, " accepts the request"),
                     detail);
        };
        if (!fault.ok()) {
          add("FAILED", absl::StrCat(config.where, ": ", fault.message()));
        } else if (!delay.empty()) {
          add("waiting", delay);
        } else {
          add("ok", platform.nodes().empty()
                        ? absl::StrCat(spec.names.list_nodes,
                                       " does not show its nodes")
                        : Count(platform.nodes_size(), "node") +
                              " to choose from, up or down");
        }
        return absl::OkStatus();
      });
}

// Adds every kind of program that can be built, so that the campaign runs a
// canary for each although it has no programs.
void AddEveryKind(v1::Campaign& campaign) {
  std::set<std::string> seen;
  for (const v1::Variant& variant : campaign.variants()) {
    for (const v1::Recipe& recipe : variant.recipes()) {
      if (seen.insert(Describe(recipe.kind())).second) {
        *campaign.add_kinds()->mutable_kind() = recipe.kind();
      }
    }
  }
  campaign.set_name("doctor");
}

void ReportPlatform(const v1::Campaign& campaign, const PoolStatus& pool,
                    const std::vector<LaneStatus>& lanes, Checks& checks) {
  std::vector<LaneStatus> own;
  std::ranges::copy_if(
      lanes, std::back_inserter(own), [&](const LaneStatus& lane) {
        return VariantView(campaign, lane.variant).platform.name() ==
               pool.platform;
      });
  const std::string check = "a worker connects and its GPUs answer";
  if (pool.hardware.empty()) {
    const std::optional<v1::Hold> hold =
        own.empty() ? std::nullopt : own[0].hold;
    const std::string reason =
        pool.pilots.reason.empty() ? "" : " (" + pool.pilots.reason + ")";
    checks.Add("FAILED", pool.platform, check,
               hold ? hold->reason()
                    : "none came in time" + reason + "; --wait allows longer");
    return;
  }
  checks.Add("ok", pool.platform, check, pool.hardware);
  for (const LaneStatus& lane : own) {
    const VariantView view(campaign, lane.variant);
    const bool dropped = lane.hold && lane.hold->dropped();
    checks.Add(lane.works ? "ok"
               : dropped  ? "dropped"
                          : "FAILED",
               pool.platform,
               absl::StrCat(view.toolchain.name(), ", ", view.variant.mode(),
                            ", ", Describe(lane.kind)),
               lane.works.value_or(lane.hold ? lane.hold->reason()
                                             : "not tried in time"));
  }
}

// Returns true if some toolchain works.
absl::StatusOr<bool> CheckWorkers(const DoctorOptions& options,
                                  const Site& site, v1::Campaign campaign,
                                  Duration wait, Checks& checks) {
  AddEveryKind(campaign);
  // Use a temporary farm inside --state. The compute nodes can see that folder,
  // and the real campaigns are not touched.
  ASSIGN_OR_RETURN(const TempFolder folder,
                   TempFolder::Make(options.common.state, "doctor-"));
  Console console;
  CoordinatorConfig config = site.coordinator;
  config.metrics = "off";
  ASSIGN_OR_RETURN(
      const auto coordinator,
      Coordinator::Open(State(folder.path()), config,
                        [&](const Notice& notice) { console.Say(notice); }));
  CatchStopSignals();
  RETURN_IF_ERROR(coordinator->Listen(IsRemote(campaign)));
  const CampaignId id{1};
  RETURN_IF_ERROR(
      coordinator->campaigns().Start(id, campaign, Extent::kCanaries, {}));
  for (const Instant deadline = Now() + wait;
       coordinator->campaigns().Contains(id) && StopSignal() == 0 &&
       Now() < deadline;) {
    RETURN_IF_ERROR(coordinator->Step(100ms));
  }
  const std::vector<LaneStatus> lanes = coordinator->scheduler().LanesOf(id);
  for (const PoolStatus& pool : coordinator->scheduler().Pools()) {
    ReportPlatform(campaign, pool, lanes, checks);
  }
  return std::ranges::any_of(
      lanes, [](const LaneStatus& lane) { return lane.works.has_value(); });
}

absl::StatusOr<Exit> ExecuteDoctor(const DoctorOptions& options) {
  ASSIGN_OR_RETURN(const Duration wait,
                   At("--wait", ParseDuration(options.wait)));
  ASSIGN_OR_RETURN(Site site, LoadSite(options.site.file));
  Checks checks;
  ASSIGN_OR_RETURN(const Strings accepted,
                   CheckBatchSystems(options, site, checks));
  bool usable = false;
  if (!accepted.empty()) {
    // The others stay, since they may be builders.
    for (PlatformConfig& config : site.platforms) {
      if (!Contains(accepted, config.platform.name())) config.modes.clear();
    }
    Selection selection = options.site.selection;
    selection.platforms.clear();
    ASSIGN_OR_RETURN(v1::Campaign campaign, ExpandMatrix(site, selection));
    ASSIGN_OR_RETURN(
        usable, CheckWorkers(options, site, std::move(campaign), wait, checks));
  }
  const std::ptrdiff_t failed = checks.CountOf("FAILED");
  const std::string verdict = failed > 0 ? Count(failed, "check") + " failed.\n"
                              : usable   ? "The site is ready.\n"
                                         : "No toolchain works here.\n";
  Print(options.common.json ? TableJson(checks.rows())
                            : Table(checks.rows(), "") + verdict);
  return failed == 0 && usable ? Exit::kClean : Exit::kFindings;
}

}  // namespace

void AddDoctorCommand(CommandLine& line) {
  auto [flags, options] = line.Add<DoctorOptions>(
      "doctor", "Check that the batch system, the GPUs and the toolchains work",
      ExecuteDoctor);
  AddStateFlag(flags, options.common);
  flags.Text("--wait", options.wait, "TIME",
             "How long to wait for pilots (default 10m)");
  AddJsonFlag(flags, options.common);
  AddSiteFlags(flags, options.site);
  flags.Example("doctor --site site.toml",
                "0 if the site is ready\n1 if a check failed");
}

}  // namespace reprofarm
