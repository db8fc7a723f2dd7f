// Campaigns on a real Slurm of four nodes.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/e2e/slurm_farm.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

// Gives each platform a note of its own.
constexpr char kPlatformNote[] = R"(
    const char* node = variable("REPROFARM_NODE");
    const char* platform = node[1] % 2 ? "a100" : "mi300a";
)";

Names NodesOf(const Json& cell) {
  return cell.at("platform") == "a100" ? Names{"n1", "n3"} : Names{"n2", "n4"};
}

Names NodesWith(const std::string& outcome, const Json& cell) {
  Names nodes;
  for (const Json& attempt : cell.at("attempts")) {
    if (attempt.at("outcome") == outcome && attempt.at("evidence") == true) {
      nodes.insert(attempt.at("node").get<std::string>());
    }
  }
  return nodes;
}

class OnSlurm : public SlurmFarm {
 protected:
  void TearDown() override {
    if (env().contains("SLURM_CONF")) {
      EXPECT_THAT(Queue(), IsEmpty()) << "pilots were left in the queue";
    }
    SlurmFarm::TearDown();
  }

  void ExpectConfirmedOnBothNodes() {
    const std::vector<Json> cells = Cells();
    EXPECT_EQ(Values(cells, "platform"), Names({"a100", "mi300a"}));
    for (const Json& cell : cells) {
      EXPECT_THAT(cell, Has(R"({"verdict": "confirmed", "one_node": false,
          "agreed": ["repeat", "build_dir", "node"]})"));
      EXPECT_EQ(NodesWith("wrong_answer", cell), NodesOf(cell));
    }
  }
};

TEST_F(OnSlurm, SteadyFailureIsConfirmedOnTwoNodesOfEachPlatform) {
  WriteProgram("steady.c", "return 1;");
  ASSERT_THAT(RunAll(), Exits(1));
  ExpectConfirmedOnBothNodes();
  EXPECT_THAT(Findings(), SizeIs(1));
}

TEST_F(OnSlurm, ConfirmationFinishesWithOnePilotAtATime) {
  WriteSlurmSite("max_pilots = 1");
  WriteProgram("steady.c", "return 1;");
  ASSERT_THAT(RunAll(), Exits(1));
  ExpectConfirmedOnBothNodes();
}

TEST_F(OnSlurm, FailureOnlyOnTheNodeThatRanFirstIsNoFinding) {
  WriteProgram("bad_node.c", absl::StrCat(kPlatformNote, R"(
      char first[64] = "";
      symlink(node, in_notes(platform));
      readlink(in_notes(platform), first, sizeof first - 1);
      return strcmp(first, node) == 0;)"));
  ASSERT_THAT(RunAll(),
              AllOf(Exits(0), Prints("Failures that are not findings")));
  const std::vector<Json> cells = Cells();
  ASSERT_THAT(cells, SizeIs(2));
  for (const Json& cell : cells) {
    EXPECT_THAT(cell, Has(R"({"verdict": "conditional", "factor": "node",
                              "finding": null})"));
    EXPECT_THAT(NodesWith("wrong_answer", cell), SizeIs(1));
    EXPECT_THAT(NodesWith("pass", cell), SizeIs(1));
  }
}

TEST_F(OnSlurm, OneOffFailureIsUnreproduced) {
  WriteProgram("once.c",
               absl::StrCat(kPlatformNote, "return count(platform) == 1;"));
  ASSERT_THAT(RunAll(), Exits(0));
  EXPECT_THAT(Cells(), AllOf(SizeIs(2), Each(Has(R"({"verdict": "unreproduced",
      "failures": 1, "finding": null})"))));
}

TEST_F(OnSlurm, FailureOfEveryOtherRunIsIntermittent) {
  WriteProgram("flaky.c", R"(return count(variable("REPROFARM_NODE")) % 2;)");
  ASSERT_THAT(RunAll(), Exits(1));
  const std::vector<Json> cells = Cells();
  ASSERT_THAT(cells, SizeIs(2));
  for (const Json& cell : cells) {
    EXPECT_THAT(cell, Has(R"({"verdict": "intermittent"})"));
    EXPECT_EQ(NodesWith("wrong_answer", cell), NodesOf(cell));
  }
}

TEST_F(OnSlurm, TwoHundredCellsTakeAtMostEightJobs) {
  // More than eight are allowed, so that the limit is not what holds them back.
  WriteSlurmSite("max_pilots = 8");
  for (int i = 0; i < 100; ++i) {
    Write(absl::StrCat("programs/p", i, ".c"),
          absl::StrCat("int main(void) { return ", i, " < 0; }\n"));
  }
  ASSERT_THAT(RunAll(), Exits(0));
  EXPECT_THAT(Cells(),
              AllOf(SizeIs(200), Each(Has(R"({"verdict": "correct"})"))));
  EXPECT_THAT(EndedJobs(), AllOf(testing::Ge(2U), testing::Le(8U)));
}

TEST_F(OnSlurm, InterruptEmptiesTheQueueAndTheSameCommandResumes) {
  WriteProgram("a_quick.c", R"(count("quick");)");
  WriteGatedProgram("b_gated.c");
  Process run = StartRun();
  ASSERT_TRUE(ReachesGate(run)) << run.Peek();
  ASSERT_TRUE(Eventually([&] {
    return Values(CellsOf("a_quick.c"), "verdict") == Names{"correct"};
  }));
  ASSERT_THAT(Queue(), testing::Not(IsEmpty()));

  run.Signal(SIGINT);
  ASSERT_THAT(run.Wait(), AllOf(Exits(3), Prints("the same command resumes")));
  EXPECT_THAT(Queue(), IsEmpty());

  OpenGate();
  ASSERT_THAT(RunAll(), AllOf(Exits(0), Reports("resuming campaign run-1")));
  EXPECT_THAT(Cells(),
              AllOf(SizeIs(4), Each(Has(R"({"verdict": "correct"})"))));
  EXPECT_THAT(Lines(Read("notes/quick")), SizeIs(2)) << "it ran again";
}

TEST_F(OnSlurm, StoredFindingRunsAgainOnTheChosenNodes) {
  WriteProgram("steady.c", "return 1;");
  WriteProgram("fine.c", "");
  ASSERT_THAT(RunAll({"--node", "n1"}), Exits(1));
  EXPECT_EQ(Values(CellsOf("steady.c").at(0).at("attempts"), "node"),
            Names{"n1"});
  const auto id = Findings().at(0).at("id").get<std::string>();
  RemoveTree(Path("programs"));

  ASSERT_THAT(Call({"run", "--site", "site.toml", "--finding", id, "--node",
                    "n2", "--node", "n4"}),
              Exits(1));
  const std::vector<Json> cells = Cells();
  ASSERT_THAT(cells, ElementsAre(Has(R"({"program": "steady.c",
      "platform": "mi300a", "verdict": "confirmed"})")));
  EXPECT_EQ(cells[0].at("finding"), id);
  EXPECT_EQ(NodesWith("wrong_answer", cells[0]), Names({"n2", "n4"}));
}

TEST_F(OnSlurm, WrongPartitionFeatureOrNodeIsRefusedBeforeAnyJob) {
  WriteProgram("fine.c", "");
  EXPECT_THAT(RunAll({"--node", "n33"}),
              AllOf(Exits(2), Reports("n33"), Reports("did you mean \"n3\"")));

  // The first platform is sound, and still gets no pilot.
  EditSite("constraint = \"mi300a\"", "constraint = \"mi300\"");
  EXPECT_THAT(RunAll(), AllOf(Exits(2), Reports("site.toml:"),
                              Reports("did you mean \"mi300a\"")));

  WriteSlurmSite("partition = \"bacth\"");
  EXPECT_THAT(RunAll(), AllOf(Exits(2), Reports("site.toml:"),
                              Reports("did you mean \"batch\"")));

  EXPECT_EQ(EndedJobs(), 0U);
}

TEST_F(OnSlurm, TimeBeyondThePartitionsLimitIsRefusedBeforeAnyJob) {
  WriteProgram("fine.c", "");
  WriteSlurmSite("time = \"2h\"");
  EXPECT_THAT(RunAll(), AllOf(Exits(2), Reports("site.toml:")));
  EXPECT_EQ(EndedJobs(), 0U);
}

TEST_F(OnSlurm, DoctorPassesTheSoundPlatformAndNamesTheFaultOfTheOther) {
  EditSite("family = \"gcc\"", "family = \"gcc\"\nc = \"gcc\"");
  EditSite("constraint = \"mi300a\"", "constraint = \"mi300\"");
  EXPECT_THAT(Call({"doctor", "--site", "site.toml", "--platform", "a100"}),
              AllOf(Exits(0), Prints("Slurm accepts the request"),
                    Prints("a worker connects"), Prints("gcc, host, C OpenMP"),
                    Prints("The site is ready.")));
  EXPECT_GE(EndedJobs(), 1U);
  EXPECT_THAT(Call({"doctor", "--site", "site.toml"}),
              AllOf(Exits(1), Prints("did you mean \"mi300a\""),
                    Prints("1 check failed.")));
}

TEST_F(OnSlurm, UsersSlurmVariablesDoNotMisleadTheFarm) {
  env().insert({{"SBATCH_WAIT", "1"},
                {"SBATCH_ARRAY_INX", "1-3"},
                {"SQUEUE_FORMAT", "%u"},
                {"SQUEUE_PARTITION", "urgent"},
                {"SCANCEL_INTERACTIVE", "true"},
                {"SCANCEL_PARTITION", "urgent"},
                {"SINFO_PARTITION", "urgent"}});
  WriteSlurmSite("max_pilots = 1");
  WriteGatedProgram("gated.c");
  // This pilot never starts, so only scancel can take it from the queue.
  EditSite("constraint = \"mi300a\"",
           "constraint = \"mi300a\"\nsbatch_args = [\"--begin=now+1hour\"]");
  Process run = StartRun();
  ASSERT_TRUE(ReachesGate(run)) << run.Peek();
  ASSERT_TRUE(run.Says("1 pilot queued (BeginTime)")) << run.Peek();
  EXPECT_THAT(Queue(), SizeIs(2));
  run.Signal(SIGINT);
  EXPECT_THAT(run.Wait(), AllOf(Exits(3), testing::Not(Reports("warning"))));
  EXPECT_THAT(Queue(), IsEmpty());
}

}  // namespace
}  // namespace reprofarm::e2e
