// One job of several nodes, on a real Slurm.
#include "absl/strings/match.h"
#include "tests/e2e/slurm_farm.h"

namespace reprofarm::e2e {
namespace {

class WidePilot : public SlurmFarm {
 protected:
  void SetUp() override {
    SlurmFarm::SetUp();
    WriteSite(std::string(kGcc) + R"([[platform]]
name = "cpu"
gpu = "none"
toolchains = ["gcc"]
slurm = { nodes = "n[1-3]", nodes_per_pilot = 3, cpus = 1, poll = "1s" }
)");
  }

  static bool HasAllWorkers(Process& run) {
    return run.Says("worker on n1") && run.Says("worker on n2") &&
           run.Says("worker on n3");
  }

  Names NodesThatFailed() {
    const Json cell = CellsOf("steady.c").at(0);
    EXPECT_THAT(
        cell,
        Has(R"({"verdict": "confirmed", "agreed": ["repeat", "build_dir", "node"]})"));
    return Values(cell.at("attempts"), "node");
  }
};

TEST_F(WidePilot, ConfirmsAcrossItsOwnNodes) {
  WriteProgram("steady.c", "return 1;");
  const Result result = RunAll();
  ASSERT_THAT(result, Exits(1));
  EXPECT_THAT(NodesThatFailed(), testing::SizeIs(testing::Ge(2)));
  EXPECT_THAT(Queue(), testing::IsEmpty());
  EXPECT_EQ(EndedJobs(), 1U) << result;
  EXPECT_THAT(Read("slurm/log/jobcomp.txt"), testing::HasSubstr("NodeCnt=3"));
}

TEST_F(WidePilot, TakesFewerNodesWhenOneIsDrained) {
  WriteProgram("steady.c", "return 1;");
  ASSERT_THAT(Execute({"scontrol", "update", "NodeName=n3", "State=DRAIN",
                       "Reason=test"}),
              Exits(0));
  ASSERT_THAT(RunAll(), testing::AllOf(Exits(1), Reports("asking for 2")));
  EXPECT_EQ(NodesThatFailed(), Names({"n1", "n2"}));
}

TEST_F(WidePilot, DoctorTriesTheLaunchOnTwoNodes) {
  const Strings doctor = {"doctor", "--site", "site.toml"};
  EXPECT_THAT(Call(doctor), Exits(0));
  EXPECT_THAT(Read("slurm/log/jobcomp.txt"), testing::HasSubstr("NodeCnt=2"));
  WriteScript("bin/srun", "echo 'srun is not allowed' >&2; exit 1");
  env()["PATH"] = Path("bin").string() + ":" + env()["PATH"];
  EXPECT_THAT(Call(doctor),
              testing::AllOf(Exits(1), Reports("srun is not allowed")));
}

TEST_F(WidePilot, ADryRunKeepsToTheChosenNodes) {
  WriteProgram("a.c", "");
  EXPECT_THAT(RunAll({"--dry-run", "--node", "n2"}),
              testing::AllOf(Exits(0), Prints("--nodes=1 "),
                             Prints("all nodes but n2\n")));
  const Result lumi =
      Call({"run", "--site", SOURCE_DIR "/configs/sites/lumi.toml", "--dry-run",
            "--node", "gpu1", "programs"});
  EXPECT_THAT(lumi, testing::AllOf(Exits(0), Prints("Pilots for cpu"),
                                   Prints("all nodes but gpu1\n")));
  EXPECT_THAT(lumi.out, testing::Not(testing::ContainsRegex(
                            "Pilots for cpu[^\n]*\n[^\n]*\n  # --exclude")));
}

TEST_F(WidePilot, GoesOnWhenOneOfItsNodesDies) {
  WriteProgram("steady.c", R"(count("begun"); await("gate"); return 1;)");
  Process run = StartRun();
  ASSERT_TRUE(HasAllWorkers(run)) << run.Peek();
  ASSERT_TRUE(Eventually([&] { return !Read("notes/begun").empty(); }));
  const Strings job = Queue();
  ASSERT_THAT(Sandbox("crash", {"n3"}), Exits(0));
  ASSERT_TRUE(run.Says("lost the worker on n3")) << run.Peek();
  EXPECT_THAT(Call({"status"}), Prints("holds 3 nodes, but has 2 workers"));
  ASSERT_THAT(Execute({"scontrol", "update", "NodeName=n3", "State=DOWN",
                       "Reason=test"}),
              Exits(0));
  EXPECT_EQ(Queue(), job);
  Write("notes/gate", "");
  const Result result = run.Wait();
  ASSERT_THAT(result, Exits(1));
  EXPECT_EQ(NodesThatFailed(), Names({"n1", "n2"}));
  // Slurm records a job once more when it loses a node.
  const std::string records = Read("slurm/log/jobcomp.txt");
  EXPECT_THAT(Lines(records),
              testing::Each(testing::Truly([&](absl::string_view record) {
                return absl::StartsWith(record, "JobId=" + job.at(0) + " ");
              })));
}

}  // namespace
}  // namespace reprofarm::e2e
