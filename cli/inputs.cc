#include "cli/inputs.h"

#include <cmath>
#include <future>

#include "base/status.h"
#include "cli/build_only.h"
#include "cli/campaign_file.h"
#include "cli/generation.h"
#include "cli/site_loader.h"
#include "cli/stored_results.h"
#include "core/findings/inquiry_kinds.h"
#include "core/findings/triggers.h"
#include "core/plan/commands.h"
#include "core/site/auxiliary_matrices.h"
#include "worker/toolchains.h"

namespace reprofarm {
namespace {

using ProgramSource = std::function<absl::Status(const ProgramSink&)>;

// A finding's programs, as an earlier campaign stored them.
struct StoredFinding {
  v1::Campaign campaign;
  std::vector<PackedProgram> programs;
  // The options and variables of the variants in which the finding showed.
  Strings opts;
  Strings env;
};

absl::Status AddStoredProgram(const CampaignReader& reader,
                              const v1::Program& program,
                              StoredFinding& stored) {
  for (const PackedProgram& other : stored.programs) {
    if (other.program.id() == program.id()) return absl::OkStatus();
  }
  PackedProgram& packed = stored.programs.emplace_back(PackedProgram{program});
  for (const v1::SourceFile& file : program.files()) {
    ASSIGN_OR_RETURN(packed.contents[file.hash()], reader.File(file.hash()));
  }
  for (const std::string& id : program.controls()) {
    const absl::StatusOr<Judged> control = reader.Program(id);
    if (absl::IsNotFound(control.status())) continue;
    RETURN_IF_ERROR(control.status());
    RETURN_IF_ERROR(
        AddStoredProgram(reader, control->record.program(), stored));
  }
  return absl::OkStatus();
}

absl::StatusOr<StoredFinding> LoadStoredFinding(const CommonOptions& common,
                                                const std::string& id) {
  ASSIGN_OR_RETURN(const LocatedFinding located, LocateFinding(common, id));
  ASSIGN_OR_RETURN(const auto reader, located.reader->Verbatim());
  StoredFinding stored{reader->campaign()};
  const std::vector<std::size_t>& rows = located.finding().rows;
  const auto has_trigger = [&](std::size_t index) {
    return located.results.rows[index].program.reduced().has_trigger();
  };
  for (const std::size_t index : rows) {
    // Generated programs may hold other defects too, and reproducers do not.
    if (has_trigger(rows[0]) && !has_trigger(index)) break;
    const ProgramCells& row = located.results.rows[index];
    ASSIGN_OR_RETURN(const Judged judged, reader->Program(row.program.id()));
    RETURN_IF_ERROR(AddStoredProgram(*reader, judged.record.program(), stored));
    for (const Cell& cell : row.cells) {
      if (cell.finding != located.finding().id) continue;
      const v1::Variant& variant =
          VariantView(stored.campaign, cell.variant).variant;
      stored.opts.push_back(variant.opt());
      for (const v1::Variable& variable : variant.env()) {
        stored.env.push_back(variable.name() + "=" + variable.value());
      }
    }
  }
  return stored;
}

// Fills in unset options from the finding's own campaign. Otherwise a finding
// that showed only at -O3 would look fixed at the default -O2.
void InheritOptions(const StoredFinding& stored, CampaignOptions& options,
                    Strings& remarks) {
  SiteOptions& site = options.site;
  ProgramOptions& programs = options.programs;
  const v1::Campaign& earlier = stored.campaign;
  if (site.selection.opts.empty()) site.selection.opts = stored.opts;
  if (site.selection.env.empty()) site.selection.env = stored.env;
  if (programs.flags.empty())
    programs.flags = {ShellJoin(ToStrings(earlier.flags()))};
  if (programs.timeout.empty())
    programs.timeout = absl::StrCat(earlier.limits().run_ms(), "ms");
  if (programs.build_timeout.empty())
    programs.build_timeout = absl::StrCat(earlier.limits().build_ms(), "ms");
  if (programs.reference.empty() && HasRole(earlier, ToolchainRole::kReference))
    programs.reference =
        MatrixOf(earlier, ToolchainRole::kReference).toolchains(0).name();
  if (!options.effort.build_only && earlier.platforms(0).build_only()) {
    options.effort.build_only = true;
    remarks.push_back("using --build-only, as campaign " + earlier.name() +
                      " did");
  }
  if (options.effort.build_only && site.selection.platforms.empty()) {
    for (const v1::Platform& platform : earlier.platforms())
      site.selection.platforms.push_back(platform.name());
  }
  if (site.file.empty() && !earlier.site_file().empty()) {
    site.file = earlier.site_file();
    remarks.push_back(absl::StrCat("using ", site.file, ", as campaign ",
                                   earlier.name(), " did"));
  }
}

absl::Status CheckProgramSource(const CampaignOptions& options) {
  const ProgramOptions& programs = options.programs;
  const GenerationOptions& generation = options.generation;
  const auto sources = std::ranges::count(
      std::array{programs.paths.empty(), programs.finding.empty(),
                 generation.generator.empty()},
      false);
  if (sources == 0)
    return BadInput(
        "name the programs or folders to run, a --finding, or what to "
        "--generate");
  if (sources > 1) {
    return BadInput(programs.finding.empty() ? "--generate" : "--finding",
                    " takes the place of PATH; give only one");
  }
  if (programs.paths.empty() &&
      !(programs.controls.empty() && programs.exclude.empty() &&
        programs.markup.empty())) {
    return BadInput(
        "--control, --exclude and [[program]] go with PATH, not with --finding "
        "or --generate");
  }
  if (generation.generator.empty() &&
      !(generation.seeds.empty() && generation.duration.empty() &&
        generation.languages.empty() && generation.without.empty() &&
        generation.size == 0)) {
    return BadInput(
        "--seeds, --for, --language, --size and --without go with --generate");
  }
  return absl::OkStatus();
}

absl::Status CheckFlags(const CampaignOptions& options) {
  const ProgramOptions& programs = options.programs;
  RETURN_IF_ERROR(CheckProgramSource(options));
  if (options.fresh && options.resume)
    return BadInput("--fresh and --resume contradict each other; give one");
  if (!options.effort.reduce && !options.effort.reduce_time.empty())
    return BadInput("--reduce-time goes with --reduce");
  if (!options.effort.diagnose && !options.effort.diagnose_time.empty())
    return BadInput("--diagnose-time goes with --diagnose");
  if (options.effort.build_only &&
      (options.effort.repeat > 0 || !programs.reference.empty() ||
       !programs.expect.empty() || !programs.reject.empty())) {
    return BadInput(
        "--build-only runs nothing, so it does not go with --repeat, "
        "--reference, --expect or --reject");
  }
  if (!options.name.empty())
    RETURN_IF_ERROR(At("--name", CheckName(options.name)));
  RETURN_IF_ERROR(CheckOpenMpVersion(programs.openmp));
  for (const std::string& pattern : programs.reject) {
    RETURN_IF_ERROR(At("--reject", CheckPattern(pattern)));
  }
  for (const std::string& text : programs.expect) {
    if (FirstLine(text).empty() || Lines(text).size() > 1) {
      return BadInput(
          "--expect takes the text of one line; repeat it for several");
    }
  }
  return absl::OkStatus();
}

// Applies --expect, --reject and --openmp to a program.
void ApplyOverrides(const ProgramOptions& options, v1::Program& program) {
  v1::Oracle& oracle = *program.mutable_oracle();
  for (const std::string& text : options.expect) oracle.add_expect(text);
  for (const std::string& pattern : options.reject) oracle.add_reject(pattern);
  // A known trigger's reproducer may fail only for its own version.
  if (!options.openmp.empty() && !program.reduced().has_trigger())
    program.set_openmp_version(options.openmp);
}

absl::Status AddGeneration(const CampaignOptions& options, Inputs& inputs) {
  v1::Campaign& campaign = inputs.campaign.campaign;
  for (const auto& [name, config] : options.generators)
    inputs.site.generators[name] = config;
  RETURN_IF_ERROR(PlanGeneration(options.generation, /*has_for_flag=*/true,
                                 inputs.site, campaign));
  for (const v1::KindCount& count :
       std::exchange(*campaign.mutable_kinds(), {})) {
    const std::string lack = "no toolchain builds " + Describe(count.kind());
    if (CanBuild(campaign, count.kind())) {
      *campaign.add_kinds() = count;
    } else if (!options.generation.languages.empty()) {
      return BadInput("--language: ", lack);
    } else {
      inputs.remarks.push_back(lack + ", so none is generated");
    }
  }
  if (campaign.kinds().empty())
    return BadInput("no toolchain builds what ", options.generation.generator,
                    " generates");
  v1::Generation& generation = *campaign.mutable_generation();
  v1::Program& common = *generation.mutable_common();
  // --timeout, which is in the site's limits, replaces the generator's limit.
  if (!options.programs.timeout.empty()) common.clear_timeout_ms();
  ApplyOverrides(options.programs, common);
  if (HasTriggers(campaign)) return absl::OkStatus();
  for (const KnownEntry& entry : inputs.known) {
    for (const std::string& id : entry.programs) {
      if (!id.starts_with(options.generation.generator + "-")) continue;
      generation.add_thorough(id);
      common.set_first_runs(std::max(common.first_runs(), entry.passes));
    }
  }
  return absl::OkStatus();
}

// The ids by which investigations pass over the known findings.
template <typename List>
void ListKnown(const Known& known, List& ids) {
  for (const KnownEntry& entry : known) {
    if (entry.places.empty()) *ids.Add() = entry.id;
    for (const std::string& place : entry.places)
      *ids.Add() = PlaceId(entry.id, place);
  }
}

// Adds what is to be investigated, and the tools for that.
absl::Status AddInvestigations(const EffortOptions& effort, Inputs& inputs) {
  v1::Campaign& campaign = inputs.campaign.campaign;
  // The sanitizers are stored even without --reduce, because the `reduce`
  // command may be run later.
  v1::Campaign& sanitizers =
      MutableMatrixOf(campaign, ToolchainRole::kSanitizer);
  sanitizers = SanitizerMatrix(inputs.site);
  *sanitizers.mutable_flags() = campaign.flags();
  if (!effort.no_vet || effort.diagnose)
    *campaign.mutable_tools() = ToolsOf(inputs.site);
  if (!effort.no_vet) campaign.add_diagnoses()->add_kinds(kinds::kVet);
  if (effort.diagnose) {
    v1::Diagnosis& diagnosis = *campaign.add_diagnoses();
    ASSIGN_OR_RETURN(diagnosis,
                     NewDiagnosis(KindsOfDiagnosis(), effort.diagnose_time));
    ASSIGN_OR_RETURN(*diagnosis.mutable_releases(),
                     ReleaseMatrix(inputs.site, campaign, {}));
    ListKnown(inputs.known, *diagnosis.mutable_known());
  }
  if (!effort.reduce) return absl::OkStatus();
  v1::Reducing& reducing = *campaign.mutable_reducing();
  ASSIGN_OR_RETURN(const Duration limit, ParseReduceTime(effort.reduce_time));
  reducing.set_time_ms(limit.count());
  reducing.set_all(true);
  ListKnown(inputs.known, *reducing.mutable_known());
  return absl::OkStatus();
}

ProgramSource Replaying(std::vector<PackedProgram> programs) {
  return [programs = std::move(programs)](const ProgramSink& sink) {
    for (const PackedProgram& packed : programs)
      RETURN_IF_ERROR(sink.program(packed));
    return absl::OkStatus();
  };
}

ProgramSource WithOverrides(const ProgramSource& source,
                            const ProgramOptions& options, const Known& known) {
  return [source, options, known](const ProgramSink& sink) {
    const auto amend = [&](PackedProgram packed) {
      ApplyOverrides(options, packed.program);
      packed.program.set_first_runs(PassesWanted(known, packed.program));
      return sink.program(std::move(packed));
    };
    return source({amend, sink.passed_over});
  };
}

// Applies --build-only, --jobs, --no-fast-start and the time limits to the
// site.
absl::Status OverrideSite(const CampaignOptions& options, Site& site) {
  const Strings& platforms = options.site.selection.platforms;
  if (options.effort.build_only) MakeBuildOnly(platforms, site);
  for (const std::string& name : platforms) {
    if (options.effort.build_only && PlatformNamed(site, name) == nullptr) {
      std::set<std::string> names;
      for (const auto& [gpu, preset] : site.gpus) names.insert(gpu);
      for (const PlatformConfig& config : site.platforms)
        names.insert(config.platform.name());
      return At("--platform", Unknown("platform", name, ToStrings(names)));
    }
    if (options.site.file.empty() && site.gpus.contains(name) &&
        name != "none" && PlatformNamed(site, name) == nullptr) {
      return BadInput("--platform: this machine has no ", name,
                      "; --build-only builds for one, and --site names others");
    }
  }
  for (PlatformConfig& config : site.platforms) {
    if (options.effort.jobs > 0) config.platform.set_jobs(options.effort.jobs);
    if (options.effort.no_fast_start) config.platform.clear_fast_start();
  }
  if (!options.programs.build_timeout.empty()) {
    ASSIGN_OR_RETURN(
        const Duration limit,
        At("--build-timeout", ParseDuration(options.programs.build_timeout)));
    site.limits.set_build_ms(limit.count());
  }
  if (options.programs.timeout.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Duration limit,
                   At("--timeout", ParseDuration(options.programs.timeout)));
  site.limits.set_run_ms(limit.count());
  return absl::OkStatus();
}

// Returns the compilers' version banners. Users rebuild a compiler under the
// same name, and a resumed campaign must not mix two builds. A compiler that
// only the compute nodes have is checked there, by its canary.
std::string Banners(const v1::Campaign& campaign) {
  std::vector<std::future<std::string>> answers;
  std::set<std::string> asked;
  for (const v1::Toolchain& toolchain : campaign.toolchains()) {
    if (!asked.insert(toolchain.name()).second) continue;
    answers.push_back(std::async(std::launch::async, [&toolchain] {
      InstalledToolchain installed(toolchain);
      Runner runner;
      std::string text;
      for (const v1::Compiler& compiler : toolchain.compilers()) {
        text += installed.Prepare(compiler, runner)
                    .value_or(CompilerInfo{})
                    .banner +
                "\n";
      }
      return text;
    }));
  }
  std::string all;
  for (std::future<std::string>& answer : answers) all += answer.get();
  return all;
}

}  // namespace

absl::StatusOr<Inputs> GatherInputs(CampaignOptions options,
                                    const std::string& default_site) {
  RETURN_IF_ERROR(ApplyCampaignFile(options));
  RETURN_IF_ERROR(CheckFlags(options));
  Inputs inputs;
  ASSIGN_OR_RETURN(inputs.known, LoadKnown(options.known));
  ProgramSource source;
  if (!options.programs.finding.empty()) {
    ASSIGN_OR_RETURN(
        StoredFinding stored,
        At("--finding",
           LoadStoredFinding(options.common, options.programs.finding)));
    InheritOptions(stored, options, inputs.remarks);
    source = Replaying(std::move(stored.programs));
  }
  for (const std::string& path : options.programs.paths) {
    if (!IsFolder(path) && !IsFile(path)) return NoSuchPath(path);
  }
  if (options.site.file.empty()) options.site.file = default_site;
  ASSIGN_OR_RETURN(inputs.site, LoadSite(options.site.file));
  RETURN_IF_ERROR(OverrideSite(options, inputs.site));
  ASSIGN_OR_RETURN(
      const Strings flags,
      At("--flags", SplitWords(absl::StrJoin(options.programs.flags, " "))));
  if (!options.dry_run) {
    ASSIGN_OR_RETURN(options.site.selection.platforms,
                     RequirePlatforms(options.site, State(options.common.state),
                                      inputs.site));
  } else {
    AssumeNodes(options.site.nodes, inputs.site);
  }

  v1::Campaign& campaign = inputs.campaign.campaign;
  ASSIGN_OR_RETURN(campaign, ExpandMatrix(inputs.site, options.site.selection));
  campaign.set_name(options.name);
  campaign.mutable_confirm()->set_samples(options.effort.repeat);
  campaign.set_budget_ms(std::llround(options.effort.node_hours * 3.6e6));
  if (!options.site.file.empty())
    campaign.set_site_file(Absolute(options.site.file));
  FindOptions find{.paths = options.programs.paths,
                   .exclude = options.programs.exclude,
                   .controls = options.programs.controls,
                   .families = Keys(inputs.site.families),
                   .markup = options.programs.markup,
                   .compile_all = options.effort.build_only,
                   .checks_output = !options.programs.expect.empty() ||
                                    !options.programs.reject.empty()};
  for (const std::string& flag :
       AnchorFlags(flags, options.programs.flags_folder, find.search))
    campaign.add_flags(flag);
  if (!options.programs.reference.empty()) {
    ASSIGN_OR_RETURN(
        MutableMatrixOf(campaign, ToolchainRole::kReference),
        At("--reference",
           ReferenceMatrix(inputs.site, campaign, options.programs.reference)));
  }
  RETURN_IF_ERROR(AddInvestigations(options.effort, inputs));
  if (!options.generation.generator.empty())
    RETURN_IF_ERROR(AddGeneration(options, inputs));
  if (HasTriggers(campaign)) {
    ASSIGN_OR_RETURN(std::vector<PackedProgram> reproducers,
                     AddKnownTriggers(inputs.known, campaign));
    source = Replaying(std::move(reproducers));
  }
  if (!source)
    source = [find](const ProgramSink& sink) {
      return FindPrograms(find, sink);
    };
  inputs.campaign.programs =
      WithOverrides(source, options.programs, inputs.known);
  inputs.campaign.fresh = options.fresh;
  inputs.campaign.resume = options.resume;
  if (options.effort.build_only) {
    ASSIGN_OR_RETURN(const Strings remarks,
                     MarkRecipesThatCannotLink(/*setups=*/!options.dry_run,
                                               inputs.campaign));
    Append(inputs.remarks, remarks);
  }
  if (!options.dry_run)
    inputs.campaign.banners =
        Banners(campaign) +
        Banners(MatrixOf(campaign, ToolchainRole::kReference));
  return inputs;
}

}  // namespace reprofarm
