// Campaigns on a real Slurm whose parts fail meanwhile.

#include <csignal>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "tests/e2e/slurm_farm.h"

namespace reprofarm::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSubsetOf;
using testing::IsSupersetOf;
using testing::SizeIs;
using testing::UnorderedElementsAre;

// Two steady failures and three passes, of which one waits at the gate. Each
// program counts the runs that reach their end.
class Chaos : public SlurmFarm {
 protected:
  void SetUp() override {
    SlurmFarm::SetUp();
    WriteSite(absl::StrCat(kGcc, R"([[platform]]
name = "any"
gpu = "none"
toolchains = ["gcc"]
[platform.slurm]
cpus = 1
poll = "1s"
sbatch_args = ["--exclusive"]
)"));
    WriteProgram("a_fine.c", R"(count("a_fine.c");)");
    WriteProgram("b_wrong.c", R"(count("b_wrong.c"); return 1;)");
    WriteProgram("c_gated.c", R"(// farm-timeout: 10m
        note("job", variable("SLURM_JOB_ID"));
        note("worker", variable("SLURM_TASK_PID"));
        note("node", variable("REPROFARM_NODE"));
        count("at-gate");
        await("gate");
        count("c_gated.c");)");
    WriteProgram("d_crash.c", R"(count("d_crash.c"); raise(SIGSEGV);)");
    WriteProgram("e_fine.c", R"(count("e_fine.c");)");
  }

  void AddToSite(const std::string& text) const {
    Write("site.toml", Read("site.toml") + text);
  }

  // Then a second job can only be a duplicate.
  void NeedOnlyOnePilot() const {
    AddToSite("[confirm]\nsecond_node = false\n");
  }

  // Waits for the middle of the campaign, and notes what is stored by then.
  [[nodiscard]] bool IsUnderWay(Process& run) {
    return ReachesGate(run) && Eventually([&] {
             stored_before_ = StoredAttempts();
             return !stored_before_.empty();
           });
  }

  [[nodiscard]] bool RunsGatedProgramAgain(Process& run) {
    return Eventually([&] {
             return !run.Running() || Read("notes/at-gate").size() > 1;
           }) &&
           run.Running();
  }

  std::string GatedJob() const { return FirstLine(Read("notes/job")); }
  std::string GatedNode() const { return FirstLine(Read("notes/node")); }

  // Slurm lists a job until the slurmd of its node has reported its end.
  void ReviveGatedNode() {
    EXPECT_THAT(Sandbox("start", {GatedNode()}), Exits(0));
    EXPECT_TRUE(Eventually([&] { return Queue().empty(); }));
  }

  void ExpectUndisturbedResults() {
    EXPECT_THAT(
        Findings().get<std::vector<Json>>(),
        UnorderedElementsAre(
            Has(R"({"programs": ["b_wrong.c"], "outcome": "wrong_answer"})"),
            Has(R"({"programs": ["d_crash.c"], "outcome": "crash"})")));
    const std::vector<Json> cells = Cells();
    EXPECT_THAT(
        cells,
        ElementsAre(
            Has(R"({"verdict": "correct", "failures": 0})"),
            Has(R"({"verdict": "confirmed", "outcome": "wrong_answer"})"),
            Has(R"({"verdict": "correct", "failures": 0})"),
            Has(R"({"verdict": "confirmed", "outcome": "crash"})"),
            Has(R"({"verdict": "correct", "failures": 0})")));
    for (const Json& cell : cells) {
      std::size_t stored = 0;
      for (const Json& attempt : cell.at("attempts")) {
        if (attempt.at("outcome") != "infrastructure") ++stored;
      }
      const fs::path runs =
          fs::path("notes") / cell.at("program").get<std::string>();
      EXPECT_LE(stored, Read(runs).size()) << "stored twice: " << cell;
    }
    EXPECT_THAT(stored_before_, IsSubsetOf(StoredAttempts()));
  }

  void ExpectUndisturbedEnd(const Result& run) {
    SCOPED_TRACE(run);
    EXPECT_THAT(run, Exits(1));
    EXPECT_THAT(Queue(), IsEmpty());
    ExpectUndisturbedResults();
  }

  // `body` is a script that gets the words of each of Slurm's commands.
  void RunBehindPrefix(const std::string& body) {
    WriteScript("prefix",
                absl::StrCat("echo \"$1\" >>", Path("notes/commands").string(),
                             "\n", body));
    AddToSite(absl::StrCat("prefix = ['", Path("prefix").string(), "']\n"));
    OpenGate();
    ExpectUndisturbedEnd(RunAll());
    const std::string commands = Read("notes/commands");
    EXPECT_THAT(Lines(commands), IsSupersetOf({"sinfo", "sbatch", "squeue"}));
  }

 private:
  Strings StoredAttempts() {
    Strings attempts;
    for (const Json& cell : Cells()) {
      for (Json attempt : cell.at("attempts")) {
        // This follows from the verdict, which may be still to come.
        attempt.erase("evidence");
        attempt["program"] = cell.at("program");
        attempts.push_back(attempt.dump());
      }
    }
    return attempts;
  }

  Strings stored_before_;
};

TEST_F(Chaos, UndisturbedRunHasTheResultsThatTheOthersMustHave) {
  OpenGate();
  ExpectUndisturbedEnd(RunAll());
}

TEST_F(Chaos, SameCommandAdoptsThePilotOfAKilledCoordinator) {
  NeedOnlyOnePilot();
  Process killed = StartRun();
  ASSERT_TRUE(IsUnderWay(killed)) << killed.Peek();
  killed.Signal(SIGKILL);
  ASSERT_THAT(killed.Wait(), Exits(128 + SIGKILL));
  ASSERT_THAT(Queue(), ElementsAre(GatedJob()));

  OpenGate();
  const Result resumed = RunAll();
  EXPECT_THAT(resumed, Reports("resuming campaign run-1"));
  ExpectUndisturbedEnd(resumed);
  EXPECT_EQ(EndedJobs(), 1U) << resumed;
}

TEST_F(Chaos, WorkOfACancelledPilotGoesToAnother) {
  Process run = StartRun();
  ASSERT_TRUE(IsUnderWay(run)) << run.Peek();
  ASSERT_THAT(Execute({"scancel", GatedJob()}), Exits(0));
  ASSERT_TRUE(RunsGatedProgramAgain(run)) << run.Peek();
  OpenGate();
  ExpectUndisturbedEnd(run.Wait());
}

TEST_F(Chaos, WorkOfAPreemptedPilotGoesToAnother) {
  Process run = StartRun();
  ASSERT_TRUE(IsUnderWay(run)) << run.Peek();
  ASSERT_THAT(
      Execute({"sbatch", "--partition=urgent", "--exclusive",
               "--nodelist=" + GatedNode(), "--wrap=touch notes/urgent"}),
      Exits(0));
  ASSERT_TRUE(RunsGatedProgramAgain(run)) << run.Peek();
  ASSERT_TRUE(Eventually([&] {
    return IsFile(Path("notes/urgent")) &&
           Execute({"squeue", "--noheader", "--partition=urgent"}).out.empty();
  }));
  OpenGate();
  ExpectUndisturbedEnd(run.Wait());
  EXPECT_THAT(Read("slurm/log/jobcomp.txt"), HasSubstr("JobState=PREEMPTED"));
}

TEST_F(Chaos, CampaignEndsWhileTheSlurmdOfItsPilotIsDead) {
  Process run = StartRun();
  ASSERT_TRUE(IsUnderWay(run)) << run.Peek();
  ASSERT_THAT(Sandbox("signal", {GatedNode(), "KILL"}), Exits(0));
  OpenGate();
  const Result result = run.Wait();
  ReviveGatedNode();
  ExpectUndisturbedEnd(result);
}

TEST_F(Chaos, WorkOfANodeThatFallsSilentGoesToAnother) {
  EditSite("[coordinator]", "[coordinator]\nlease_timeout = '8s'");
  Process run = StartRun();
  ASSERT_TRUE(IsUnderWay(run)) << run.Peek();
  ASSERT_THAT(Sandbox("signal", {GatedNode(), "KILL"}), Exits(0));
  ASSERT_EQ(kill(std::stoi(Read("notes/worker")), SIGSTOP), 0);
  ASSERT_TRUE(RunsGatedProgramAgain(run)) << run.Peek();
  OpenGate();
  const Result result = run.Wait();
  EXPECT_THAT(result, Reports(GatedNode() + ", which fell silent"));
  ReviveGatedNode();
  ExpectUndisturbedEnd(result);
}

TEST_F(Chaos, PilotsWorkOnWhileTheControllerIsFrozen) {
  Process run = StartRun();
  ASSERT_TRUE(IsUnderWay(run)) << run.Peek();
  ASSERT_THAT(Sandbox("signal", {"ctld", "STOP"}), Exits(0));
  EXPECT_TRUE(run.Says("; still trying")) << run.Peek();
  OpenGate();
  EXPECT_TRUE(Eventually(
      [&] { return CellsOf("c_gated.c").at(0).at("verdict") == "correct"; }));
  ASSERT_THAT(Sandbox("signal", {"ctld", "CONT"}), Exits(0));
  ExpectUndisturbedEnd(run.Wait());
}

TEST_F(Chaos, SbatchThatTimesOutMakesNoDuplicatePilot) {
  NeedOnlyOnePilot();
  WriteScript(
      "bin/sbatch",
      absl::Substitute(
          R"(case $$* in *--test-only*) exec $0 "$$@" ;; esac
mkdir $1 2>/dev/null || exec $0 "$$@"
$2 STOP
$0 "$$@"
status=$$?
$2 CONT
exit $$status)",
          FindProgram("sbatch", env()), Path("notes/froze").string(),
          ShellJoin({"bash", fs::path(SOURCE_DIR) / "tests/slurm-sandbox",
                     "signal", Path("slurm"), "ctld"})));
  env()["PATH"] = absl::StrCat(Path("bin").string(), ":", env().at("PATH"));
  OpenGate();
  const Result result = RunAll();
  EXPECT_THAT(result, Reports("looking for the job before trying again"));
  ExpectUndisturbedEnd(result);
  EXPECT_EQ(EndedJobs(), 1U) << result;
}

TEST_F(Chaos, CommandsGoThroughAPrefixThatRunsItsWords) {
  RunBehindPrefix(R"(exec "$@")");
}

TEST_F(Chaos, CommandsGoThroughAPrefixThatHandsItsWordsToAShell) {
  RunBehindPrefix(R"(exec sh -c "$*")");
}

TEST_F(Chaos, EveryCommandNamesTheCluster) {
  AddToSite("cluster = 'far'\n");
  // The flag needs slurmdbd, so the prefix takes it out again.
  RunBehindPrefix(R"([ "$1" = echo ] && exec "$@"
[ "$2" = --clusters=far ] || exit 1
command=$1
shift 2
echo 'CLUSTER: far'
exec "$command" "$@")");
}

TEST_F(Chaos, CoordinatorRunsInsideASlurmJob) {
  OpenGate();
  const std::string command =
      ShellJoin({REPROFARM_BINARY, "run", "--site", "site.toml", "programs"});
  ASSERT_THAT(
      Execute({"sbatch", "--output=outer.log", "--cpus-per-task=2",
               "--gres=gpu:1",
               absl::StrCat("--wrap=", command, "; echo ended with $?")}),
      Exits(0));
  ASSERT_TRUE(Eventually([&] { return Queue().empty(); })) << Read("outer.log");
  EXPECT_THAT(Read("outer.log"), HasSubstr("ended with 1\n"));
  ExpectUndisturbedResults();
  EXPECT_THAT(Values(CellsOf("b_wrong.c").at(0).at("attempts"), "node"),
              SizeIs(testing::Ge(2U)));
}

}  // namespace
}  // namespace reprofarm::e2e
