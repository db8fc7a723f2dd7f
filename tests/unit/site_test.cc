#include "core/site/site.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "core/plan/commands.h"
#include "core/site/auxiliary_matrices.h"
#include "core/site/matrix.h"

namespace reprofarm {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::StartsWith;

// One toolchain "t" on one platform "p".
std::string SiteText(const std::string& family, const std::string& gpu,
                     const std::string& toolchain_keys = "") {
  return absl::StrCat("[[platform]]\nname = 'p'\ngpu = '", gpu,
                      "'\n[[toolchain]]\nname = 't'\nfamily = '", family, "'\n",
                      toolchain_keys);
}

absl::StatusOr<v1::Campaign> Expand(const std::string& text,
                                    const Selection& selection = {}) {
  const absl::StatusOr<Site> site = ParseSite(text, "site.toml");
  if (!site.ok()) return site.status();
  return ExpandMatrix(*site, selection);
}

v1::Program ProgramIn(const std::string& language,
                      const std::string& model = "openmp") {
  v1::Program program;
  program.mutable_kind()->set_language(language);
  program.mutable_kind()->set_model(model);
  program.add_sources("SRC");
  return program;
}

// Empty if the first variant does not build it.
std::string BuildLine(const v1::Campaign& campaign,
                      const v1::Program& program) {
  const VariantView view(campaign, 0);
  if (view.RecipeFor(program.kind()) == nullptr) return "";
  return ShellJoin(
      WithRuntimeDir(PlanOf(view, program).build.at(0).argv, "/lib"));
}

Strings BuiltOnTheHost(const std::string& keys, const Strings& modes = {}) {
  const Site site =
      ParseSite("[[toolchain]]\nname = 't'\nfamily = 'llvm'\n" + keys +
                    "\n[[platform]]\nname = 'p'\ngpu = 'none'\n",
                "site.toml")
          .value();
  const v1::Campaign campaign = ExpandMatrix(site, {.modes = modes}).value();
  Strings languages;
  for (const v1::Variant& variant : campaign.variants()) {
    if (variant.mode() != "host") continue;
    EXPECT_GT(variant.recipes_size(), 0);
    for (const v1::Recipe& recipe : variant.recipes())
      languages.push_back(recipe.kind().language());
  }
  return languages;
}

TEST(Matrix, AnExtraModeBuildsWhatNoOtherDoesUnlessItIsNamed) {
  const Strings all = {"c", "cxx", "fortran"};
  EXPECT_EQ(BuiltOnTheHost("c = 'clang'\nfortran = 'flang'"),
            Strings{"fortran"});
  // There may be no flang.
  EXPECT_EQ(BuiltOnTheHost(""), Strings{});
  EXPECT_EQ(BuiltOnTheHost("c = 'clang'"), Strings{});
  EXPECT_EQ(BuiltOnTheHost("", {"copy", "host"}), all);
  EXPECT_EQ(BuiltOnTheHost("modes = {none = ['copy', 'host']}"), all);
  EXPECT_EQ(BuiltOnTheHost("modes = {none = ['copy']}"), Strings{});
}

TEST(Presets, GiveEachFamilyItsModesOnEachGpu) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"gcc", "none", "host"},
      {"gcc", "h100", "copy"},
      {"llvm", "none", "copy unified host"},
      {"afar", "mi300a", "copy unified"},
      {"afar", "mi300x", "copy"},
      {"afar", "mi350x", "copy"},
      {"cce", "mi250x", "copy"},
      {"cce", "mi300a", "copy unified"},
      {"nvhpc", "a100", "copy managed"},
      {"nvhpc", "mi300a", ""},
      {"afar", "a100", ""},
      {"afar", "none", ""}};
  for (const auto& [family, gpu, modes] : cases) {
    const Site site = ParseSite(SiteText(family, gpu), "site.toml").value();
    EXPECT_EQ(
        absl::StrJoin(SharedModes(site.toolchains[0], site.platforms[0]), " "),
        modes)
        << family << " on " << gpu;
  }
}

TEST(Presets, GiveTheVendorsCommands) {
  const struct {
    std::string family, gpu, mode, language, model, command;
  } cases[] = {
      {"gcc", "none", "host", "cxx", "openacc",
       "g++ -fopenacc -foffload=disable -Wunknown-pragmas -O2 SRC -o a.out "
       "-latomic"},
      {"gcc", "a100", "copy", "fortran", "openmp",
       "gfortran -fopenmp -no-pie -foffload=nvptx-none "
       "-foffload-options=nvptx-none=-march-map=sm_80 -ffree-line-length-none "
       "-O2 SRC -o a.out -latomic -foffload-options=nvptx-none=-latomic "
       "-foffload-options=-lm -foffload-options=-lgfortran"},
      {"gcc", "mi250x", "copy", "c", "openmp",
       "gcc -fopenmp -foffload=amdgcn-amdhsa "
       "-foffload-options=amdgcn-amdhsa=-march=gfx90a -Wunknown-pragmas -O2 "
       "SRC -o a.out -lm -latomic -foffload-options=-lm"},
      {"llvm", "none", "unified", "c", "openmp",
       "clang -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -fopenmp-force-usm "
       "-O2 SRC -o a.out -lm -latomic -Wl,-rpath,/lib"},
      {"llvm", "none", "copy", "fortran", "openmp", ""},
      {"afar", "mi350x", "copy", "fortran", "openmp",
       "amdflang -fopenmp --offload-arch=gfx950 -O2 SRC -o a.out "
       "-latomic -Wl,-rpath,/lib"},
      {"afar", "mi300a", "copy", "c", "openacc", ""},
      {"cce", "mi300a", "copy", "cxx", "openmp",
       "crayCC -fopenmp -fopenmp-targets=amdgcn-amd-amdhsa "
       "-Xopenmp-target=amdgcn-amd-amdhsa -march=gfx942 -O2 SRC -o a.out "
       "-latomic"},
      {"cce", "mi300a", "copy", "fortran", "openacc",
       "ftn -h acc -O2 SRC -o a.out -latomic"},
      {"cce", "mi300a", "copy", "c", "openacc", ""},
      {"nvhpc", "a100", "copy", "fortran", "openmp",
       "nvfortran -mp=gpu -gpu=cc80 -gpu=mem:separate -O2 SRC -o a.out "
       "-latomic"},
      {"nvhpc", "h100", "managed", "cxx", "openacc",
       "nvc++ -acc=gpu -gpu=cc90 -gpu=mem:managed -O2 SRC -o a.out -latomic"}};
  for (const auto& [family, gpu, mode, language, model, command] : cases) {
    EXPECT_EQ(
        BuildLine(Expand(SiteText(family, gpu), {.modes = {mode}}).value(),
                  ProgramIn(language, model)),
        command)
        << family << " on " << gpu;
  }
}

TEST(Presets, XnackModesShareABuildAndNvhpcModesDoNot) {
  const v1::Program program = ProgramIn("c");
  const v1::Campaign amd = Expand(SiteText("afar", "mi300a")).value();
  EXPECT_EQ(VariantView(amd, 0).BuildKey(program.kind()),
            VariantView(amd, 1).BuildKey(program.kind()));
  EXPECT_EQ(PlanOf(VariantView(amd, 0), program).run.env["HSA_XNACK"], "0");
  EXPECT_EQ(PlanOf(VariantView(amd, 1), program).run.env["HSA_XNACK"], "1");
  const v1::Campaign nvidia = Expand(SiteText("nvhpc", "a100")).value();
  EXPECT_NE(VariantView(nvidia, 0).BuildKey(program.kind()),
            VariantView(nvidia, 1).BuildKey(program.kind()));
}

TEST(Presets, OffloadingIsMandatoryExceptOnTheHostOrByTheProgramsWish) {
  v1::Program program = ProgramIn("c");
  const v1::Campaign host = Expand(SiteText("gcc", "none")).value();
  EXPECT_FALSE(PlanOf(VariantView(host, 0), program)
                   .run.env.contains("OMP_TARGET_OFFLOAD"));
  EXPECT_FALSE(PlanOf(VariantView(host, 0), program).offloads);
  const v1::Campaign gpu = Expand(SiteText("gcc", "a100")).value();
  const VariantView view(gpu, 0);
  EXPECT_EQ(PlanOf(view, program).run.env["OMP_TARGET_OFFLOAD"], "mandatory");
  EXPECT_TRUE(PlanOf(view, program).offloads);
  SetVariables({{"OMP_TARGET_OFFLOAD", "DISABLED"}}, *program.mutable_env());
  EXPECT_FALSE(PlanOf(view, program).offloads);
}

TEST(Presets, KeepACheckersBuildsForTheHostFromStartingTheDriver) {
  const v1::Tools tools =
      ToolsOf(ParseSite(SiteText("gcc", "a100"), "site.toml").value());
  const VariantView view(tools.checkers(0).toolchains(0), 0);
  EXPECT_EQ(PlanOf(view, ProgramIn("c")).run.env["OMP_TARGET_OFFLOAD"],
            "disabled");
}

TEST(Presets, KeepFastStartFromProgramsThatMayOverlapWork) {
  const v1::Campaign campaign = Expand(SiteText("gcc", "a100")).value();
  const RE2 unless(campaign.platforms(0).fast_start_unless(), BytePatterns());
  for (const char* text :
       {"!$OMP TARGET NOWAIT", "cudaStream_t s;", "k<<<1>>>"})
    EXPECT_TRUE(RE2::PartialMatch(text, unless)) << text;
  EXPECT_FALSE(RE2::PartialMatch("#include <iostream>", unless));
}

TEST(Commands, TakeAProgramsVersionAndOnlyItsOwnFamilysFlags) {
  v1::Program program = ProgramIn("fortran");
  program.set_openmp_version("5.2");
  for (const auto& [family, flag] :
       {std::pair("", "-lblas"), std::pair("afar", "-DAFAR"),
        std::pair("gcc", "-DGCC")}) {
    v1::FamilyFlags& flags = *program.add_flags();
    flags.set_family(family);
    flags.add_flags(flag);
  }
  EXPECT_THAT(BuildLine(Expand(SiteText("afar", "mi300x")).value(), program),
              HasSubstr("-fopenmp-version=52 -O2 -DAFAR SRC -o a.out -lblas"));
}

TEST(SiteFile, OverridesPresetKeys) {
  const v1::Campaign campaign = Expand(SiteText("gcc", "a100", R"(
      c = "gcc-12"
      launcher = "nvptx-none-run -v"
      setup = "module load accel-{arch}"
      recipe.nvptx.flags = "-misa={arch}"
      [gpu.a100]
      arch = "sm_86")"))
                                    .value();
  EXPECT_THAT(BuildLine(campaign, ProgramIn("c")),
              StartsWith("gcc-12 -fopenmp -misa=sm_86 "));
  EXPECT_EQ(campaign.toolchains(0).setup(), "module load accel-sm_86");
  EXPECT_THAT(PlanOf(VariantView(campaign, 0), ProgramIn("c")).run.argv,
              ElementsAre("nvptx-none-run", "-v", "./a.out"));
}

TEST(SiteFile, AddsAFamilyAndAGpuWithoutCode) {
  const v1::Campaign campaign = Expand(SiteText("acme", "x9", R"(
      [gpu.x9]
      api = "cuda"
      arch = "sm_120"
      [family.acme]
      cxx = "acme++"
      modes = { cuda = ["copy"] }
      recipe.openmp = { model = "openmp", flags = "--omp={arch_number}" })"))
                                    .value();
  EXPECT_EQ(BuildLine(campaign, ProgramIn("cxx")),
            "acme++ --omp=120 -O2 SRC -o a.out -latomic");
  EXPECT_EQ(BuildLine(campaign, ProgramIn("c")), "");
}

TEST(SiteFile, ErrorsNameTheFileTheLineAndTheNearestName) {
  const auto with = [](const char* keys) {
    return SiteText("gcc", "a100", keys);
  };
  const std::tuple<std::string, int, const char*> cases[] = {
      {SiteText("gcc", "a10"), 3, "\"a100\""},
      {SiteText("nvhcp", "a100"), 6, "\"nvhpc\""},
      {with("setpu = 'x'"), 7, "\"setup\""},
      {with("c = 12"), 7, "string"},
      {with("c = 'open"), 7, ""},
      {with("flags = '-m{arhc}'"), 7, "\"{arch}\""},
      {with("[confrim]"), 7, "\"confirm\""},
      {with("[confirm]\nruns = 0"), 8, "whole number"},
      {with("[coordinator]\nlisten = 'login'"), 8, "HOST:PORT"},
      {with("[[toolchain]]\nname = 't'\nfamily = 'gcc'"), 8, "twice"},
      {with("[platform.slurm]\nmax_pilot = 1"), 8, "\"max_pilots\""},
      {with("[platform.slurm]\ntime = '01:00:00'"), 8, "duration"},
      {with("[platform.slurm]\nsbatch_args = '--wait'"), 8, "--wait"},
      {with("[platform.flux]\nnodes = 2"), 8, "\"nodes_per_pilot\""},
      {with("[family.a]\nextends = 'a'"), 8, "circle"}};
  for (const auto& [text, line, hint] : cases) {
    const absl::Status status = ParseSite(text, "site.toml").status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << text;
    EXPECT_THAT(std::string(status.message()),
                AllOf(StartsWith(absl::StrCat("site.toml:", line, ":")),
                      HasSubstr(hint)));
  }
}

TEST(Matrix, MultipliesModesOptionsAndEnvironmentAxes) {
  const v1::Campaign campaign =
      Expand(SiteText("llvm", "none"),
             {.opts = {"-O0", "-O3 -g", "-O0"}, .env = {"A=1", "B=x", "A=2"}})
          .value();
  std::set<std::string> labels;
  for (int i = 0; i < campaign.variants_size(); ++i) {
    labels.insert(VariantView(campaign, i).Label());
  }
  EXPECT_EQ(campaign.variants_size(), 8);
  EXPECT_EQ(labels.size(), 8U);
  EXPECT_THAT(labels, IsSupersetOf({"t on p, unified, -O3 -g A=2 B=x"}));
}

TEST(Matrix, RefusesAChoiceThatNamesOrYieldsNothing) {
  const std::pair<Selection, const char*> cases[] = {
      {{.platforms = {"q"}}, "\"p\""},
      {{.toolchains = {"tt"}}, "\"t\""},
      {{.modes = {"unifed"}}, "\"unified\""},
      {{.modes = {"copy", "managed"}}, "--mode managed"},
      {{.opts = {"'-O2"}}, "--opt"},
      {{.env = {"NAME"}}, "--env"}};
  for (const auto& [selection, hint] : cases) {
    EXPECT_THAT(
        std::string(
            Expand(SiteText("llvm", "none"), selection).status().message()),
        HasSubstr(hint));
  }
}

TEST(Matrix, EachShippedSiteFileGivesEveryToolchainAVariant) {
  int files = 0;
  for (const fs::path& file :
       fs::directory_iterator(fs::path(SOURCE_DIR) / "configs/sites")) {
    const std::string text = ReadFile(file).value();
    EXPECT_THAT(text, HasSubstr("untried")) << file;
    const absl::StatusOr<v1::Campaign> campaign = Expand(text);
    ASSERT_TRUE(campaign.ok()) << file << ": " << campaign.status();
    std::set<std::uint32_t> used;
    for (const v1::Variant& variant : campaign->variants())
      used.insert(variant.toolchain());
    EXPECT_EQ(std::ssize(used), campaign->toolchains_size()) << file;
    ++files;
  }
  EXPECT_GE(files, 4);
}

TEST(Matrix, SanitizersShareOnePlatform) {
  const absl::StatusOr<Site> site =
      ParseSite(SiteText("gcc", "none"), "site.toml");
  ASSERT_TRUE(site.ok()) << site.status();
  const v1::Campaign sanitizers = SanitizerMatrix(*site);
  EXPECT_GT(sanitizers.toolchains_size(), 1);
  EXPECT_EQ(sanitizers.platforms_size(), 1);
}

}  // namespace
}  // namespace reprofarm
