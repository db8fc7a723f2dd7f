// --repeat, and fast start.

#include "tests/e2e/stand_ins.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Gt;
using testing::IsEmpty;
using testing::SizeIs;

std::vector<Json> AttemptsWith(const Json& cell,
                               const std::string& json_object) {
  std::vector<Json> attempts = cell.at("attempts");
  std::erase_if(attempts, testing::Matches(testing::Not(Has(json_object))));
  return attempts;
}

using Repeat = Farm;

TEST_F(Repeat, SpreadsRunsOverNodesAndGivesARateThatSurvivesAMerge) {
  WriteSite(absl::StrCat(kGcc, kCpu, "manual = true\n"));
  WriteProgram("fine.c", "");
  // The runs that measure its rate come first.
  WriteProgram("flaky.c", R"(return count("runs") % 4 == 0;)");
  Process run = StartRun({"--repeat", "40", "--node", "n1", "--node", "n2"});
  ASSERT_TRUE(Listens(run)) << run.Peek();
  const Process first = Start({"worker", "--node", "n1"});
  const Process second = Start({"worker", "--node", "n2"});
  ASSERT_THAT(run.Wait(),
              AllOf(Exits(1),
                    Prints("rate 25% in 40 runs, 95% interval 14.2% to 40.2%"),
                    Prints("1 cell never failed: rate 0% in 40 runs")));
  const std::vector<Json> cells = Cells();
  ASSERT_THAT(cells, ElementsAre(Has(R"({"verdict": "correct"})"),
                                 Has(R"({"verdict": "intermittent"})")));
  for (const Json& cell : cells) {
    const std::vector<Json> samples = AttemptsWith(cell, R"({"sample": true})");
    EXPECT_THAT(samples, SizeIs(40));
    EXPECT_EQ(Values(samples, "node"), (Names{"n1", "n2"}));
  }

  Write("site.jsonl", Call({"export", "--format", "jsonl"}).out);
  ASSERT_THAT(Call({"merge", "site.jsonl", "--name", "copy"}), Exits(0));
  const std::vector<Json> merged = Cells();
  ASSERT_THAT(merged, SizeIs(2));
  for (const char* key : {"verdict", "finding", "rate"}) {
    for (const int i : {0, 1}) EXPECT_EQ(merged[i].at(key), cells[i].at(key));
  }
}

TEST_F(Repeat, ConfirmingRunsAreNotCountedAndABuildFailureHasNoRate) {
  WriteProgram("broken.c", "no C");
  WriteProgram("wrong.c", "return 1;");
  ASSERT_THAT(RunAll({"--repeat", "5"}), Exits(1));
  EXPECT_THAT(CellsOf("broken.c"),
              ElementsAre(Has(R"({"verdict": "confirmed", "rate": null})")));
  const Json wrong = CellsOf("wrong.c").at(0);
  EXPECT_THAT(wrong, Has(R"({"verdict": "confirmed", "failures": 11})"));
  EXPECT_THAT(wrong.at("rate"), Has(R"({"failures": 5, "runs": 5})"));
}

class FastStart : public StandIns {
 protected:
  FastStart() {
    AddToolchain("gcc", "gcc");
    AddNvidia("a100", 80);
    WriteSource("sum.c");
    PrintSum("42");
  }

  // Each run notes its variable. `sum` is for the shell that runs it.
  void PrintSum(const std::string& sum) const {
    WriteCompiler(
        "gcc", "gcc (GCC) 12.2.0",
        absl::StrCat(
            R"(run='fast=$CUDA_DEVICE_MAX_CONNECTIONS; echo "[$fast]" >>)",
            Path("notes/seen").string(), "; echo sum= ", sum, "'"));
  }

  void ExpectNoFastStart(const Strings& flags) {
    fs::remove(Path("notes/seen"));
    ASSERT_THAT(RunAll(flags), Exits(0));
    const std::string seen = Read("notes/seen");
    EXPECT_THAT(Lines(seen), AllOf(SizeIs(Gt(0)), Each("[]")));
    EXPECT_THAT(AttemptsWith(Cells().at(0), R"({"fast_start": true})"),
                IsEmpty());
  }
};

TEST_F(FastStart, IsForTheFirstRunAloneAndIsRecorded) {
  PrintSum("41");
  ASSERT_THAT(RunAll(), Exits(1));
  EXPECT_EQ(Read("notes/seen"), "[1]\n[]\n[]\n[]\n[]\n[]\n[]\n");
  const Json cell = Cells().at(0);
  EXPECT_THAT(cell, Has(R"({"verdict": "confirmed", "failures": 6})"));
  EXPECT_THAT(AttemptsWith(cell, R"({"fast_start": true})"),
              ElementsAre(Has(R"({"evidence": false})")));
}

TEST_F(FastStart, AFailureOnlyUnderItIsNoFinding) {
  PrintSum("42$fast");
  EXPECT_THAT(RunAll(), Exits(0));
  EXPECT_THAT(
      Cells(),
      ElementsAre(Has(R"({"verdict": "unreproduced", "failures": 0})")));
}

TEST_F(FastStart, IsNotForAsynchronousProgramsOrRates) {
  ExpectNoFastStart({"--repeat", "2"});
  WriteSource("sum.c", "void f(void) {\n#pragma omp target nowait\n;}");
  ExpectNoFastStart({});
}

TEST_F(FastStart, IsSwitchedOffByAFlagOrAKey) {
  ExpectNoFastStart({"--no-fast-start"});
  AddToSite("fast_start = false\n");
  ExpectNoFastStart({});
}

TEST_F(FastStart, FirstRunsShareAGpuUnlessItsModeIsExclusive) {
  const std::string shared = R"({"shared_gpu": true})";
  ASSERT_THAT(RunAll(), Exits(0));
  EXPECT_THAT(AttemptsWith(Cells().at(0), shared), SizeIs(1));
  EditSite("FAKE_GPU_ARCH", "FAKE_GPU_COMPUTE_MODE=3 FAKE_GPU_ARCH");
  ASSERT_THAT(RunAll(), Exits(0));
  EXPECT_THAT(AttemptsWith(Cells().at(0), shared), IsEmpty());
}

TEST_F(FastStart, LeavesTheUsersOwnValue) {
  ASSERT_THAT(RunAll({"--env", "CUDA_DEVICE_MAX_CONNECTIONS=4"}), Exits(0));
  EXPECT_EQ(Read("notes/seen"), "[4]\n");
}

}  // namespace
}  // namespace reprofarm::e2e
