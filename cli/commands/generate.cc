#include "base/status.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/generation.h"
#include "cli/site_loader.h"
#include "programs/generated.h"

namespace reprofarm {
namespace {

struct GenerateOptions {
  CommonOptions common;
  GenerationOptions generation;
  std::string openmp;
  std::string out;
  std::string site;
};

absl::StatusOr<Exit> ExecuteGenerate(const GenerateOptions& options) {
  ASSIGN_OR_RETURN(const Site site, ReadSite(options.site));
  v1::Campaign campaign;
  RETURN_IF_ERROR(PlanGeneration(options.generation, /*has_for_flag=*/false,
                                 site, campaign));
  RETURN_IF_ERROR(CheckOpenMpVersion(options.openmp));
  if (!options.openmp.empty())
    campaign.mutable_generation()->mutable_common()->set_openmp_version(
        options.openmp);
  if (const absl::Status status = MakeFolders(options.out); !status.ok())
    return BadInput("--out: ", status.message());
  Runner runner;
  for (std::uint64_t index = 0; index < CountPrograms(campaign); ++index) {
    const v1::Program stub = GeneratedStub(campaign, index);
    ASSIGN_OR_RETURN(const TempFolder scratch,
                     TempFolder::Make(options.out, ".seed-"));
    ASSIGN_OR_RETURN(
        const PackedProgram packed,
        Generate(stub, campaign.generation(), scratch.path(), runner));
    const bool several = packed.program.files_size() > 1;
    for (const v1::SourceFile& file : packed.program.files()) {
      const fs::path path =
          options.out / (several ? fs::path(stub.id()).stem() / file.path()
                                 : fs::path(stub.id()));
      const std::string& content = packed.contents.at(file.hash());
      if (IsFile(path) && ReadFile(path).value_or("") != content)
        return BadInput(path.string(),
                        " is there already, and differs; remove it or choose "
                        "another --out");
      RETURN_IF_ERROR(WriteFile(path, content));
    }
  }
  Print(absl::StrCat("Wrote ", Count(CountPrograms(campaign), "program"),
                     " to ", options.out, ".\n"));
  // The files do not say it, and a compiler's default may be older.
  if (const std::string& version =
          campaign.generation().common().openmp_version();
      !version.empty())
    Print(absl::StrCat("Run them with --openmp ", version, ".\n"));
  return Exit::kClean;
}

}  // namespace

void AddGenerateCommand(CommandLine& line) {
  auto [flags, options] = line.Add<GenerateOptions>(
      "generate", "Write generated programs to a folder", ExecuteGenerate);
  AddStateFlag(flags, options.common);
  flags.Text("generator", options.generation.generator, "NAME",
             "openmp, openacc, csmith or the site's own");
  flags.Require("generator");
  flags.Text("--out", options.out, "DIR", "The folder");
  flags.Require("--out");
  AddSeedFlags(flags, options.generation);
  flags.Text("--openmp", options.openmp, "VERSION",
             "The newest OpenMP whose spellings are used (default 5.2)");
  flags.Text("--site", options.site, "FILE", "For its generators");
  flags.Example("generate openmp --seeds 1..10 --out programs");
}

}  // namespace reprofarm
