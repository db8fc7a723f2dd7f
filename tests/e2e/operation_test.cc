// Workers and their GPUs, and what a user sees while a campaign runs.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/e2e/farm.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

constexpr char kGpuFault[] = R"(
    fputs("libgomp: cuCtxSynchronize error: an illegal memory access was "
          "encountered\n", stderr);
    return 1;)";

// An A100 platform whose driver is a stand-in, and whose programs run on the
// host.
class FakeGpus : public Farm {
 protected:
  FakeGpus() {
    env()["LD_LIBRARY_PATH"] = fs::path(FAKE_GPU_DIR) / "cuda";
    WriteSite(absl::StrCat(kPlainGpu, "jobs = 2\n"));
  }

  void ExpectNoWork(const std::string& reason) {
    WriteProgram("fine.c", R"(count("ran");)");
    EXPECT_THAT(RunAll(), AllOf(Exits(3), Reports("takes no work"),
                                Reports(reason), Prints(reason)));
    EXPECT_THAT(
        Cells(),
        ElementsAre(Has(R"({"verdict": "incomplete", "attempts": []})")));
    EXPECT_FALSE(IsFile(Path("notes/ran")));
  }
};

TEST_F(FakeGpus, AllFourAreUsedAtOnceWithFewerCores) {
  env()["FAKE_GPU_COUNT"] = "4";
  for (int i = 0; i < 4; ++i) {
    WriteProgram(absl::StrCat("p", i, ".c"), R"(
        count(variable("CUDA_VISIBLE_DEVICES"));
        await("0"), await("1"), await("2"), await("3");)");
  }
  ASSERT_THAT(RunAll({"--timeout", "20s"}),
              AllOf(Exits(0), Reports("4 x NVIDIA A100")));
  Json attempts = Json::array();
  for (const Json& cell : Cells()) {
    EXPECT_THAT(cell, Has(R"({"verdict": "correct", "failures": 0})"));
    for (const Json& attempt : cell.at("attempts")) attempts.push_back(attempt);
  }
  EXPECT_EQ(Values(attempts, "outcome"), Names{"pass"});
  EXPECT_THAT(Values(attempts, "gpu_uuid"), SizeIs(4));
  EXPECT_THAT(Values(attempts, "driver"), ElementsAre(HasSubstr("550.54.15")));
}

TEST_F(FakeGpus, ACheckRunsBesideAProgramAndIsRepeatedAloneIfItFails) {
  env().insert({{"FAKE_GPU_COUNT", "2"}, {"FAKE_GPU_CROWDED", Path("notes")}});
  WriteProgram("fills_its_gpu.c", R"(
      count(variable("CUDA_VISIBLE_DEVICES")), count("filled");
      await("refused");
      return unlink(in_notes(variable("CUDA_VISIBLE_DEVICES")));)");
  WriteProgram("faults.c", absl::StrCat(R"(await("filled");)", kGpuFault));
  ASSERT_THAT(RunAll({"--timeout", "30s"}),
              AllOf(Exits(1), Not(Reports("quarantined"))));
  EXPECT_THAT(
      CellsOf("faults.c"),
      ElementsAre(Has(R"({"outcome": "gpu_fault", "verdict": "confirmed"})")));
  EXPECT_THAT(CellsOf("fills_its_gpu.c").at(0).at("attempts"), SizeIs(1));
}

TEST_F(FakeGpus, OneGpuOfTwoThatBreaksQuarantinesTheNode) {
  env().insert({{"FAKE_GPU_COUNT", "2"}, {"FAKE_GPU_CROWDED", Path("notes")}});
  WriteProgram("faults.c", absl::StrCat(R"(count("1");)", kGpuFault));
  EXPECT_THAT(RunAll(), AllOf(Exits(3), Reports("is quarantined"),
                              Reports("GPU 1 (NVIDIA A100")));
  EXPECT_THAT(Findings(), testing::IsEmpty());
}

TEST_F(FakeGpus, NodeWithoutAGpuTakesNoWork) {
  env()["FAKE_GPU_COUNT"] = "0";
  ExpectNoWork("CUDA_ERROR_NO_DEVICE");
}

TEST_F(FakeGpus, NodeWithABrokenGpuTakesNoWork) {
  env().insert({{"FAKE_GPU_COUNT", "2"}, {"FAKE_GPU_CORRUPT", "1"}});
  ExpectNoWork("GPU 1 (NVIDIA A100-SXM4-40GB) is broken");
}

TEST_F(FakeGpus, NodeWithAnotherModelOfGpuTakesNoWork) {
  env().insert({{"FAKE_GPU_NAME", "NVIDIA H100"}, {"FAKE_GPU_ARCH", "90"}});
  ExpectNoWork("NVIDIA H100 (sm_90), but the platform's is a100");
}

class Operation : public Farm {
 protected:
  void InterruptAtGate(const std::string& announcement) {
    fs::remove(Path("notes/at-gate"));
    Process run = StartRun();
    ASSERT_TRUE(ReachesGate(run)) << run.Peek();
    run.Signal(SIGINT);
    EXPECT_THAT(run.Wait(), AllOf(Exits(3), Reports(announcement)));
  }
};

TEST_F(Operation, ManualPlatformIsServedByTheCommandThatRunPrints) {
  WriteSite(absl::StrCat(kGcc, kCpu, "manual = true\n"));
  WriteProgram("fine.c", R"(note("nodes", variable("REPROFARM_NODE"));)");
  Process run = StartRun();
  ASSERT_TRUE(Listens(run)) << run.Peek();
  std::string command;
  ASSERT_TRUE(RE2::PartialMatch(run.Peek().err, "start: (.*)", &command));
  EXPECT_THAT(Execute({"bash", "-c", command + " --node by-hand"}), Exits(0));
  EXPECT_THAT(run.Wait(), Exits(0));
  EXPECT_EQ(Read("notes/nodes"), "by-hand\n");
}

TEST_F(Operation, MetricsShowProgressDuringARun) {
  EditSite("metrics = \"off\"", "metrics = \"127.0.0.1:0\"");
  WriteProgram("a_fine.c", "");
  WriteGatedProgram("b_gated.c");
  Process run = StartRun();
  ASSERT_TRUE(ReachesGate(run)) << run.Peek();
  std::string url;
  ASSERT_TRUE(RE2::PartialMatch(
      run.Peek().err, R"(metrics at (http://127\.0\.0\.1:\S+))", &url));
  std::string page;
  ASSERT_TRUE(Eventually([&] {
    page = Execute({"curl", "--silent", "--fail", url}).out;
    return RE2::PartialMatch(page, R"(reprofarm_backlog_cells\S* 1\n)");
  })) << page;
  EXPECT_THAT(page, ContainsRegex("reprofarm_cells[^ ]*\"correct\"[^ ]* 1\n"));
  EXPECT_THAT(page,
              ContainsRegex("reprofarm_attempts_total[^ ]*\"pass\"[^ ]* 1\n"));
  EXPECT_THAT(page, HasSubstr("reprofarm_workers{platform=\"cpu\"} 1\n"));
}

TEST_F(Operation, MetricsFileHoldsTheFinalFigures) {
  EditSite("metrics = \"off\"", "metrics = \"off\"\nmetrics_file = \"" +
                                    Path("farm.prom").string() + "\"");
  WriteProgram("fine.c", "");
  WriteProgram("wrong.c", "return 1;");
  ASSERT_THAT(RunAll(), Exits(1));
  const std::string page = Read("farm.prom");
  // The failing cell has a first build and a deep one, and seven runs.
  for (const char* line :
       {"findings[^ ]*wrong_answer[^ ]* 1", "campaign_running[^ ]* 0",
        "workers[^ ]* 0", "build_duration_seconds_count[^ ]* 3",
        "run_duration_seconds_count[^ ]* 8",
        "confirm_duration_seconds_count[^ ]* 1",
        "pilot_queue_wait_seconds_count[^ ]* 1",
        "core_seconds_total[^ ]*busy[^ ]* [0-9.]*[1-9].*"}) {
    EXPECT_THAT(page, ContainsRegex(absl::StrCat("\nreprofarm_", line, "\n")));
  }
}

TEST_F(Operation, UnusableMetricsOutletsAreRefused) {
  WriteProgram("fine.c", "");
  for (const auto& [key, message] : std::map<std::string, std::string>{
           {"metrics_file = \"farm.txt\"", "ends in .prom"},
           {"metrics_file = \"" + Path("missing/farm.prom").string() + "\"",
            "No such file"},
           {"metrics_push = \"127.0.0.1:9091\"", "Pushgateway's address"}}) {
    WriteSite(absl::StrCat(key, "\n", kGcc, kCpu));
    EXPECT_THAT(RunAll(), AllOf(Exits(2), Reports(message)));
  }
}

TEST_F(Operation, FindingsAreListedWhileTheRunGoesOn) {
  WriteProgram("a_wrong.c", "return 1;");
  WriteGatedProgram("b_gated.c");
  Process run = StartRun();
  ASSERT_TRUE(ReachesGate(run)) << run.Peek();
  ASSERT_TRUE(Eventually([&] { return !Findings().empty(); })) << run.Peek();
  EXPECT_THAT(Call({"findings"}),
              AllOf(Exits(3), Prints("a_wrong.c"), Prints("1 incomplete")));
  EXPECT_THAT(RunAll(), AllOf(Exits(2), Reports("another coordinator")));
  OpenGate();
  EXPECT_THAT(run.Wait(), Exits(1));
}

TEST_F(Operation, TerminalGetsAProgressBar) {
  env()["TERM"] = "xterm";
  WriteProgram("a_fine.c", "");
  WriteGatedProgram("b_gated.c");
  Process run = Spawn(
      {"script", "--quiet", "--return", "--flush", "--command",
       ShellJoin({REPROFARM_BINARY, "run", "--site", "site.toml", "programs"}),
       "/dev/null"});
  EXPECT_TRUE(run.Says("\r[##########----------]")) << run.Peek();
  OpenGate();
  EXPECT_THAT(run.Wait(), AllOf(Exits(0), Prints("1/2 cells")));
}

TEST_F(Operation, LogGetsPlainLinesOfProgress) {
  env()["TERM"] = "xterm";
  WriteGatedProgram("gated.c");
  Process run = StartRun();
  ASSERT_TRUE(run.Says("0/1 cells, 1 worker\n")) << run.Peek();
  OpenGate();
  const Result result = run.Wait();
  EXPECT_THAT(result, Exits(0));
  EXPECT_THAT(result.out + result.err, Not(ContainsRegex("[\r\x1b]")));
}

TEST_F(Operation, ChangedCompilerBannerStartsANewCampaign) {
  const auto install = [this](const std::string& release) {
    WriteScript("cc", absl::StrCat(R"([ "$1" = --version ] || exec gcc "$@")",
                                   "\necho 'gcc (GCC) ", release, "'"));
  };
  WriteSite(absl::StrCat(kGcc, "c = '", Path("cc").string(), "'\n", kCpu));
  WriteGatedProgram("gated.c");
  install("99.1.0");
  InterruptAtGate("new campaign run-1");
  InterruptAtGate("resuming campaign run-1");

  install("99.2.0");
  OpenGate();
  EXPECT_THAT(RunAll(), AllOf(Exits(0), Reports("new campaign run-2")));
  EXPECT_THAT(Values(Cells().at(0).at("attempts"), "compiler"),
              AllOf(SizeIs(1), Each(HasSubstr("99.2.0"))));
}

}  // namespace
}  // namespace reprofarm::e2e
