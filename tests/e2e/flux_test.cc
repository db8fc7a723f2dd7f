// Campaigns under Flux. They use tests/flux-stand-in, unless FLUX_URI names a
// real instance with the nodes and queues that the stand-in has.
#include <csignal>

#include "tests/e2e/farm.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class OnFlux : public Farm {
 protected:
  OnFlux() {
    if (const std::string uri = GetEnv("FLUX_URI"); !uri.empty()) {
      env()["FLUX_URI"] = uri;
      env()["PATH"] = GetEnv("PATH");
    } else {
      WriteScript(
          "bin/flux",
          "exec " + ShellQuote(SOURCE_DIR "/tests/flux-stand-in") + " \"$@\"");
      env()["PATH"] = Path("bin").string() + ":" + env()["PATH"];
      env()["FLUX_STAND_IN"] = Path("flux");
      fs::create_directory(Path("flux"));
      broker_.emplace(Strings{Path("bin/flux"), "broker"}, env(), Path(""),
                      Path("broker"));
      EXPECT_TRUE(broker_->Says("ready"));
    }
    UseFlux("");
  }

  void TearDown() override { EXPECT_THAT(Jobs(), IsEmpty()); }

  void UseFlux(const std::string& keys, int cpus = 1) const {
    WriteSite(std::string(kGcc) +
              "[[platform]]\nname = 'cpu'\ngpu = 'none'\ntoolchains = ['gcc']\n"
              "[platform.flux]\npoll = '1s'\ncpus = " +
              std::to_string(cpus) + "\n" + keys + "\n");
  }

  // The ids of this farm's unfinished jobs.
  Strings Jobs() {
    const Result listed = Execute(
        {"flux", "jobs", "--no-header", "--format=job|{id.dec}|{name}|"});
    EXPECT_THAT(listed, Exits(0));
    Strings ids;
    re2::StringPiece text(listed.out);
    for (std::string id;
         RE2::FindAndConsume(&text, R"(job\|(\d+)\|reprofarm-)", &id);)
      ids.push_back(id);
    return ids;
  }

  Names NodesUsed(const std::string& program) {
    return Values(CellsOf(program).at(0).at("attempts"), "node");
  }

 private:
  std::optional<Process> broker_;
};

TEST_F(OnFlux, AFailureIsConfirmedOnASecondNodeOfItsQueue) {
  UseFlux("queue = 'pdebug'\ntime = '20m'\nbank = 'b'");
  WriteProgram("steady.c", "return 1;");
  ASSERT_THAT(RunAll(), Exits(1));
  EXPECT_THAT(
      Cells(),
      ElementsAre(Has(
          R"({"verdict": "confirmed", "agreed": ["repeat", "build_dir", "node"]})")));
  EXPECT_EQ(NodesUsed("steady.c"), Names({"f2", "f3"}));
}

TEST_F(OnFlux, TheSameCommandAdoptsTheWidePilotOfAKilledCoordinator) {
  UseFlux("nodes_per_pilot = 3\nmax_pilots = 1");
  WriteGatedProgram("gated.c");
  WriteProgram("steady.c", "return 1;");
  Process killed = StartRun();
  ASSERT_TRUE(ReachesGate(killed)) << killed.Peek();
  for (const char* node : {"f1", "f2", "f3"})
    ASSERT_TRUE(killed.Says(std::string("worker on ") + node)) << killed.Peek();
  killed.Signal(SIGKILL);
  ASSERT_THAT(killed.Wait(), Exits(128 + SIGKILL));
  const Strings before = Jobs();
  ASSERT_THAT(before, SizeIs(1));
  EXPECT_THAT(Call({"status"}), Reports("its pilots may still hold nodes"));

  Process resumed = StartRun();
  ASSERT_TRUE(resumed.Says("worker on")) << resumed.Peek();
  EXPECT_EQ(Jobs(), before);
  OpenGate();
  EXPECT_THAT(resumed.Wait(), AllOf(Exits(1), Reports("resuming campaign"),
                                    Not(Prints("incomplete"))));
  EXPECT_THAT(NodesUsed("steady.c"), SizeIs(testing::Ge(2)));
  EXPECT_THAT(Call({"status"}), Not(Reports("may still hold nodes")));
}

TEST_F(OnFlux, APilotThatIsCancelledFromOutsideIsReportedAndReplaced) {
  WriteGatedProgram("gated.c");
  Process run = StartRun();
  ASSERT_TRUE(ReachesGate(run)) << run.Peek();
  ASSERT_THAT(Execute({"flux", "cancel", Jobs().at(0)}), Exits(0));
  EXPECT_TRUE(run.Says("has stopped; its work goes to others")) << run.Peek();
  OpenGate();
  EXPECT_THAT(run.Wait(), Exits(0));
}

TEST_F(OnFlux, AWidePilotDoesNotWaitForADrainedNode) {
  UseFlux("nodes_per_pilot = 3\nmax_pilots = 1");
  WriteProgram("steady.c", "return 1;");
  ASSERT_THAT(Execute({"flux", "resource", "drain", "f3"}), Exits(0));
  EXPECT_THAT(RunAll(),
              AllOf(Exits(1),
                    Reports("cannot get 3 nodes for a pilot (usable nodes that "
                            "are up: 2); asking for 2")));
  EXPECT_THAT(Execute({"flux", "resource", "undrain", "f3"}), Exits(0));
  EXPECT_EQ(NodesUsed("steady.c"), Names({"f1", "f2"}));
}

TEST_F(OnFlux, DoctorAndDryRunShowWhatIsAskedFor) {
  UseFlux("constraint = 'fast'\nnodes = 'f[2-3]'");
  WriteProgram("a.c", "");
  EXPECT_THAT(RunAll({"--dry-run"}), AllOf(Exits(0), Prints("flux submit"),
                                           Prints("--requires=fast")));
  EXPECT_THAT(RunAll({"--dry-run", "--node", "f2"}),
              Prints("--requires=host:f2 "));
  EXPECT_THAT(Call({"doctor", "--site", "site.toml"}),
              AllOf(Exits(0), Prints("Flux"), Prints("f2: 1 core")));
}

TEST_F(OnFlux, ARequestThatCannotRunIsRefusedAtOnce) {
  WriteProgram("a.c", "");
  const std::pair<const char*, const char*> cases[] = {
      {"queue = 'pdebg'", "did you mean \"pdebug\""},
      {"queue = 'pdebug'", "exceeds policy limit of 30m"},
      {"nodes_per_pilot = 4", "only 3 nodes"},
      {"constraint = 'slow'", "no Flux node fits"},
      {"prefix = 'no-such-command'", "check the key \"prefix\""},
      {"submit_args = '-N2'", "submit_args cannot hold -N2"},
      {"[platform.slurm]", "not both"}};
  for (const auto& [keys, message] : cases) {
    UseFlux(keys);
    EXPECT_THAT(RunAll(), AllOf(Exits(2), Reports(message))) << keys;
  }
  UseFlux("", /*cpus=*/3);
  EXPECT_THAT(RunAll(), AllOf(Exits(2), Reports("unsatisfiable")));
}

// These need settings or faults that only the stand-in can be given.
class OnFluxStandIn : public OnFlux {
 protected:
  void SetUp() override {
    if (env().contains("FLUX_URI")) GTEST_SKIP() << "Flux is real";
  }
};

TEST_F(OnFluxStandIn, APilotUsesOnlyTheGpusThatItAskedFor) {
  Write("flux/gpus", "4");
  WriteSite(std::string(kPlainGpu) +
            "setup = 'export FAKE_GPU_COUNT=4 LD_LIBRARY_PATH=" FAKE_GPU_DIR
            "/cuda'\nflux = { poll = '1s', cpus = 1, gpus = 2 }\n");
  WriteProgram("a.c", "");
  EXPECT_THAT(RunAll(), AllOf(Exits(0), Reports("2 x NVIDIA A100")));
  Write("flux/gpus", "0");
  EXPECT_THAT(RunAll(), AllOf(Exits(2), Reports("nodes and gpus")));
}

TEST_F(OnFluxStandIn, TheReasonOfAJobThatFailsWithoutALogIsShown) {
  Write("flux/lenient", "");
  UseFlux("", /*cpus=*/3);
  WriteProgram("a.c", "");
  Process run = StartRun();
  EXPECT_TRUE(run.Says("Flux said: unsatisfiable request")) << run.Peek();
  run.Signal(SIGINT);
  EXPECT_THAT(run.Wait(), Exits(3));
}

TEST_F(OnFluxStandIn, TheHeldTestJobIsCancelledAlsoAfterALostCall) {
  Write("flux/lose-cancel", "");
  WriteProgram("a.c", "");
  EXPECT_THAT(RunAll(), Exits(0));
  EXPECT_FALSE(IsFile(Path("flux/lose-cancel")));
}

}  // namespace
}  // namespace reprofarm::e2e
