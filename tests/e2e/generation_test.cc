// Campaigns whose programs come from seeds.

#include <csignal>

#include "absl/strings/match.h"
#include "tests/e2e/fuzzing.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Lt;
using testing::SizeIs;

using Sample = std::tuple<const char*, const char*>;

class Soundness : public Farm, public testing::WithParamInterface<Sample> {
 protected:
  Result RunSeeds(const char* seeds, const Strings& flags) {
    const auto [generator, language] = GetParam();
    Strings arguments = {"run",     "--site",     "site.toml", "--generate",
                         generator, "--language", language,    "--seeds",
                         seeds,     "--timeout",  "60s"};
    Append(arguments, flags);
    return Call(arguments);
  }
};

TEST_P(Soundness, SeedsPassUnderSanitizersWithTheirDirectivesIgnored) {
  const auto [generator, language] = GetParam();
  std::string flags =
      "-O0 -fsanitize=address,undefined -fno-sanitize-recover=all";
  if (language == std::string("fortran"))
    flags += " -fcheck=bounds,do,mem,pointer";
  // The canary calls the runtime even so.
  ASSERT_THAT(RunSeeds("1..12", {"--opt", flags, "--flags",
                                 absl::StrCat("-fno-", generator, " -lgomp")}),
              Exits(0));
  EXPECT_THAT(Cells(),
              AllOf(SizeIs(12),
                    Each(Has(R"({"verdict": "correct", "mode": "host"})"))));
}

TEST_P(Soundness, WithTheirDirectivesEachFailureHasATrigger) {
  ASSERT_THAT(RunSeeds("1..8", {"--opt", "-O0"}),
              testing::AnyOf(Exits(0), Exits(1)));
  EXPECT_THAT(Values(Cells(), "verdict"), testing::Contains("correct"));
  for (const Json& finding : Findings())
    EXPECT_THAT(finding.at("trigger"), testing::Not(IsEmpty())) << finding;
}

INSTANTIATE_TEST_SUITE_P(Generators, Soundness,
                         testing::Combine(testing::Values("openmp", "openacc"),
                                          testing::Values("c", "cxx",
                                                          "fortran")),
                         [](const auto& info) {
                           return absl::StrCat(std::get<0>(info.param), "_",
                                               std::get<1>(info.param));
                         });

class Generation : public Fuzzing {
 protected:
  // Each build leaves its source's name in a note, and seed 6 waits at the
  // gate.
  void GateSeedSix() {
    Break(absl::StrCat("notes=", Path("notes").string(), R"(
echo "$source" >>$notes/built
if [ "$source" = openmp-6.c ]; then
  : >$notes/at-gate
  until [ -e $notes/gate ]; do sleep 0.05; done
fi)"));
  }

  // The seeds that were stored are not built again.
  void ExpectTwentyAfterResuming(const Strings& flags) {
    OpenGate();
    ASSERT_THAT(Fuzz(flags),
                AllOf(Exits(0), Reports("resuming campaign run-1")));
    EXPECT_THAT(Values(CellsWith(R"({"verdict": "correct"})"), "program"),
                SizeIs(20));
    EXPECT_EQ(Builds("openmp-1.c"), 1);
  }

  [[nodiscard]] bool FiveAreStored() {
    return Eventually(
        [&] { return CellsWith(R"({"verdict": "correct"})").size() >= 5; });
  }

  int Builds(const std::string& source) const {
    const std::string built = Read("notes/built");
    return static_cast<int>(std::ranges::count(Lines(built), source));
  }
};

TEST_F(Generation, ManyFailingSeedsAreOneFindingThatFewConfirm) {
  Break(kAlwaysWrong);
  const Result run = Fuzz({"--seeds", "1..80", "--reduce"});
  ASSERT_THAT(run, Exits(1));
  EXPECT_THAT(Lines(run.out), SizeIs(Lt(40))) << run;
  EXPECT_THAT(
      Findings(),
      ElementsAre(Has(
          R"({"signature": "a check failed: store [in target]", "trigger": []})")));
  EXPECT_THAT(CellsWith(R"({"verdict": "confirmed", "added": false})"),
              SizeIs(3));
  EXPECT_THAT(CellsWith(R"({"verdict": "inferred"})"), SizeIs(77));
  EXPECT_THAT(
      CellsWith(R"({"added": true})"),
      AllOf(testing::Not(IsEmpty()), Each(Has(R"({"verdict": "confirmed"})"))));
}

TEST_F(Generation, OnlyFailingProgramsAreKeptAndTheyAreWhatGenerateWrites) {
  Break("if grep -q 'seeds 2 ' $source; then fail 'store [in target]'; fi");
  ASSERT_THAT(Fuzz({"--seeds", "1..3"}), Exits(1));
  std::string store;
  for (const auto& file : fs::directory_iterator(Path(".reprofarm"))) {
    if (file.is_regular_file()) store += Read(file.path());
  }
  const auto keeps = [&](int seed) {
    return absl::StrContains(
        store, absl::StrCat("generate openmp --seeds ", seed, " "));
  };
  EXPECT_THAT((std::array{keeps(1), keeps(2), keeps(3)}),
              ElementsAre(false, true, false));

  ASSERT_THAT(Call({"bundle", OnlyFinding(), "--out", "vendor"}), Exits(0));
  ASSERT_THAT(Call({"generate", "openmp", "--seeds", "2", "--out", "made"}),
              AllOf(Exits(0), Prints("3 programs"), Prints("--openmp 5.2")));
  EXPECT_THAT(Read("made/openmp-2.c"),
              AllOf(HasSubstr("#pragma omp"), Read("vendor/src/openmp-2.c")));
  EXPECT_THAT(Read("made/openmp-2.F90"), HasSubstr("!$omp"));
}

TEST_F(Generation, GenerateOverwritesNothingThatDiffers) {
  const Strings command = {"generate", "openacc", "--seeds",
                           "1",        "--out",   "made"};
  ASSERT_THAT(Call(command), Exits(0));
  EXPECT_THAT(Call(command), Exits(0));
  Write("made/openacc-1.c", "mine");
  EXPECT_THAT(Call(command), AllOf(Exits(2), Reports("is there already")));
  EXPECT_EQ(Read("made/openacc-1.c"), "mine");
}

TEST_F(Generation, AKilledCampaignResumesWithoutRepeatingSeeds) {
  GateSeedSix();
  const Strings flags = {"--seeds", "1..20", "--jobs", "1"};
  Process killed = StartFuzz(flags);
  ASSERT_TRUE(ReachesGate(killed) && FiveAreStored()) << killed.Peek();
  killed.Signal(SIGKILL);
  killed.Wait();
  ExpectTwentyAfterResuming(flags);
}

TEST_F(Generation, ATimedCampaignEndsWithItsFailuresConfirmed) {
  Break("if [ $source = openmp-500.c ]; then fail 'store [in target]'; fi");
  ASSERT_THAT(Fuzz({"--for", "3s", "--seeds", "500.."}), Exits(1));
  EXPECT_THAT(CellsOf("openmp-500.c"),
              ElementsAre(Has(R"({"verdict": "confirmed"})")));
  EXPECT_THAT(CellsWith(R"({"verdict": "incomplete"})"), IsEmpty());
  EXPECT_THAT(Call({"findings"}), Exits(1));
}

TEST_F(Generation, AnInterruptedTimedCampaignIsIncompleteAndResumes) {
  GateSeedSix();
  const Strings flags = {"--for", "1h", "--seeds", "1..20", "--jobs", "1"};
  Process run = StartFuzz(flags);
  ASSERT_TRUE(ReachesGate(run) && FiveAreStored()) << run.Peek();
  run.Signal(SIGINT);
  EXPECT_THAT(run.Wait(), Exits(3));
  EXPECT_THAT(Call({"findings"}), AllOf(Exits(3), Reports("--for")));
  ExpectTwentyAfterResuming(flags);
}

TEST_F(Generation, BadFlagsAreRefusedBeforeAnythingRuns) {
  WriteSource("sum.c");
  const std::pair<std::string, std::string> cases[] = {
      {"--generate openmp", "--seeds 1..1000, or --for"},
      {"--generate opemp --seeds 1", "did you mean \"openmp\""},
      {"--generate openmp --seeds 1-5", "is not a seed or a range"},
      {"--generate openmp --seeds 5..1", "ends before it begins"},
      {"--generate openmp --seeds 5..", "needs run --for"},
      {"--generate openmp --seeds 1..99999999999", "for more, use run --for"},
      {"--generate openmp --for soon", "--for"},
      {"--generate openmp --for 0s", "--for"},
      {"--generate openmp --seeds 1 --without tiles", "did you mean \"tile\""},
      {"--generate openmp --seeds 1 --language ada", "--language"},
      {"--generate openmp --seeds 1 --size 0", "--size"},
      {"--generate csmith --seeds 1 --size 2", "has no {size}"},
      {"--generate csmith --seeds 1 --without tile", "built-in generators"},
      {"programs --generate openmp --seeds 1", "takes the place of PATH"},
      {"programs --seeds 1..5", "go with --generate"},
      {"programs --reduce-time 1m", "goes with --reduce"},
      {"programs --reduce --reduce-time long", "--reduce-time"},
      {"programs --repeat 0", "--repeat"},
      {"programs --reference c", "did you mean \"cc\""},
  };
  for (const auto& [flags, message] : cases) {
    EXPECT_THAT(Call(SplitWords("run --site site.toml " + flags).value()),
                AllOf(Exits(2), Reports(message)))
        << flags;
  }
  EXPECT_FALSE(fs::exists(Path(".reprofarm")));
}

class OwnGenerator : public Generation {
 protected:
  // Runs a campaign file whose generator is a script, with the seed as $1.
  Result RunOwn(const std::string& script, const Strings& flags = {}) {
    WriteScript("make-one", script);
    Write("fuzz.toml",
          absl::StrCat(R"(generate = "own"
seeds = "1..4"
site = "site.toml"
[[generator]]
name = "own"
command = ")",
                       Path("make-one").string(), " {seed} {folder}\"\n"));
    Strings arguments = {"run", "fuzz.toml"};
    Append(arguments, flags);
    return Call(arguments);
  }
};

TEST_F(OwnGenerator, OfACampaignFileGivesProgramsWithTheirOwnOracles) {
  Break("run='echo value=3'");
  ASSERT_THAT(
      RunOwn(
          R"(printf '// farm-expect: value=%s\nint main() {}\n' $(($1 == 2 ? 4 : 3)) >$2/a.c)"),
      Exits(1));
  EXPECT_THAT(CellsWith(R"({"verdict": "correct"})"), SizeIs(3));
  EXPECT_THAT(CellsWith(R"({"verdict": "confirmed"})"),
              ElementsAre(Has(R"({"program": "own-2.c"})")));
}

TEST_F(OwnGenerator, ThatNeverWorksStopsTheCampaignWithItsMessage) {
  EXPECT_THAT(RunOwn("echo no licence >&2; exit 7"),
              AllOf(Exits(3), Prints("no licence")));
  EXPECT_THAT(RunOwn("true", {"--fresh"}),
              AllOf(Exits(3), Prints("it wrote 0 programs")));
  EXPECT_THAT(Cells(),
              Each(Has(R"({"verdict": "incomplete", "attempts": []})")));
}

TEST_F(OwnGenerator, ThatFailsForOneSeedCostsOnlyThatSeed) {
  EXPECT_THAT(RunOwn("[ $1 != 3 ] || { echo unlucky >&2; exit 1; }; echo 'int "
                     "main() {}' >a.c"),
              AllOf(Exits(3), Prints("unlucky")));
  EXPECT_THAT(CellsWith(R"({"verdict": "correct"})"), SizeIs(3));
  EXPECT_THAT(Findings(), IsEmpty());
}

TEST_F(OwnGenerator, ThatIgnoresItsSeedCannotPassOneProgramOffAsAnother) {
  const Result run =
      RunOwn(R"sh(echo "int main() {} // $(date +%N) $$" >a.c)sh",
             {"--opt", "-O0", "--opt", "-O2", "--seeds", "1"});
  EXPECT_THAT(run,
              AllOf(Exits(3), Prints("two different programs for one seed")));
  EXPECT_EQ(Values(Cells(), "verdict"), (Names{"correct", "incomplete"}));
}

}  // namespace
}  // namespace reprofarm::e2e
