// What a campaign on this machine concludes, and what its programs see.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/e2e/farm.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::UnorderedElementsAre;

class LocalRun : public Farm {
 protected:
  Json OnlyCellOf(const std::string& program) {
    const std::vector<Json> cells = CellsOf(program);
    EXPECT_THAT(cells, SizeIs(1));
    return cells.at(0);
  }

  Json FindingOf(const std::string& program) {
    for (const Json& finding : Findings()) {
      if (finding.at("programs").at(0) == program) return finding;
    }
    ADD_FAILURE() << program << " has no finding";
    return Json::object();
  }

  void ExpectCorrectControl(const Json& finding, const std::string& name) {
    const Json& control = finding.at("controls").at(0);
    EXPECT_EQ(control.at("control"), name);
    EXPECT_GT(control.at("verdicts").at("correct"), 0);
    EXPECT_EQ(control.at("verdicts").at("confirmed"), 0);
  }
};

TEST_F(LocalRun, ExamplesGiveThreeRealFindingsWithWitnessesAndControls) {
  // Detection finds these two; other installed compilers have other defects.
  ASSERT_THAT(Call({"run", fs::path(SOURCE_DIR) / "examples", "--toolchain",
                    "gcc-12", "--toolchain", "clang-19"}),
              AllOf(Exits(1), Prints("witnesses  gcc-12 (host)"),
                    Prints("one node"), Prints("3 findings")));
  for (const auto& [program, control] :
       {std::pair("openmp/scan_start.c", "openmp/scan_start_zero.c"),
        std::pair("openmp/lastprivate_scalar.c",
                  "openmp/lastprivate_scalar_mapped.c")}) {
    const Json finding = FindingOf(program);
    EXPECT_THAT(finding,
                Has(R"({"family": "llvm", "outcome": "wrong_answer"})"));
    EXPECT_EQ(Values(finding.at("cells"), "verdict"), Names{"confirmed"});
    EXPECT_EQ(Values(finding.at("witnesses"), "lineage"), Names{"gcc"});
    ExpectCorrectControl(finding, control);
  }
  const Json crash = FindingOf("openacc/array_reduction.c");
  EXPECT_THAT(crash, Has(R"({"family": "gcc", "outcome": "compiler_crash"})"));
  ExpectCorrectControl(crash, "openacc/array_reduction_scalar.c");
}

TEST_F(LocalRun, CommandsThatShowPrintsReproduceTheFailureInBash) {
  WriteSite(absl::StrCat(kGcc, "setup = 'export FROM_SETUP=yes'\n", kCpu));
  WriteProgram("it's odd/wrong.c", R"(
      // farm-expect: all is well
      // farm-flags: -DFROM_FLAGS=7
      // farm-env: FROM_PROGRAM=a;b
      printf("saw %d %d %s %s %s\n", FROM_FLAGS, FROM_OPT,
             variable("FROM_SETUP"), variable("FROM_PROGRAM"),
             variable("FROM_AXIS"));)");
  ASSERT_THAT(RunAll({"--opt", "-O1 -DFROM_OPT=8", "--env", "FROM_AXIS=$x y"}),
              Exits(1));
  const std::string observed = "saw 7 8 yes a;b $x y\n";
  const Result shown =
      Call({"show", Findings().at(0).at("id").get<std::string>()});
  ASSERT_THAT(shown, AllOf(Prints("all is well"), Prints(observed)));
  const Strings parts = absl::StrSplit(shown.out, "to reproduce:\n");
  ASSERT_THAT(parts, SizeIs(2));
  EXPECT_THAT(Execute({"bash", "-ec", parts[1]}),
              AllOf(Exits(0), Prints(observed)));
}

TEST_F(LocalRun, ExportDescribesEachCellAndItsAttempts) {
  WriteProgram("wrong.c", R"(puts("off by one"); return 1;)");
  ASSERT_THAT(RunAll({"--env", "LEVEL=2"}), Exits(1));
  const Json cell = OnlyCellOf("wrong.c");
  EXPECT_THAT(cell, Has(R"({"schema": 1, "toolchain": "gcc", "family": "gcc",
      "platform": "cpu", "mode": "host", "opt": "-O2", "env": {"LEVEL": "2"},
      "verdict": "confirmed", "outcome": "wrong_answer", "factor": null,
      "agreed": ["repeat", "build_dir"]})"));
  EXPECT_THAT(cell.at("program_hash").get<std::string>(), Not(IsEmpty()));
  EXPECT_EQ(cell.at("signature"), Findings().at(0).at("signature"));
  EXPECT_EQ(cell.at("finding"), Findings().at(0).at("id"));
  const auto attempts = cell.at("attempts").get<std::vector<Json>>();
  EXPECT_THAT(attempts, Each(Has(R"({"driver": null, "outcome": "wrong_answer",
      "evidence": true, "output": "off by one\n"})")));
  EXPECT_EQ(Values(attempts, "node"), Names{HostName()});
  EXPECT_GE(Values(attempts, "build_dir").size(), 2U);
}

TEST_F(LocalRun, BrokenToolchainIsOneMessageAndNoFinding) {
  WriteSite(absl::StrCat(kGcc, "flags = '-fno-such-flag'\n", kCpu));
  for (const char* name : {"a.c", "b.c", "c.c"}) WriteProgram(name, "");
  const Result run = RunAll();
  EXPECT_THAT(run, AllOf(Exits(3), Reports("-fno-such-flag"),
                         Prints("gcc is broken on cpu")));
  const Strings around_warnings = absl::StrSplit(run.err, "warning: ");
  EXPECT_THAT(around_warnings, SizeIs(2));
  EXPECT_THAT(Findings(), IsEmpty());
  EXPECT_THAT(Cells(), AllOf(SizeIs(3), Each(Has(R"({"verdict": "incomplete",
                                                     "attempts": []})"))));
}

TEST_F(LocalRun, CanaryCatchesAToolchainWithTheWrongMemoryMode) {
  WriteSite(R"([[toolchain]]
name = "always-shared"
family = "llvm"
c = "clang-19"
flags = "-fopenmp-force-usm"
[[platform]]
name = "cpu"
gpu = "none"
toolchains = ["always-shared"]
)");
  WriteProgram("fine.c", "");
  EXPECT_THAT(RunAll(),
              AllOf(Exits(3), Reports("another memory mode than copy")));
  EXPECT_THAT(Cells(),
              UnorderedElementsAre(
                  Has(R"({"mode": "copy", "verdict": "incomplete"})"),
                  Has(R"({"mode": "unified", "verdict": "correct"})")));
}

TEST_F(LocalRun, SetupRunsOncePerWorkerAndServesBuildsAndRuns) {
  Write("include/from_setup.h", "#define ANSWER 42\n");
  WriteSite(absl::StrCat(kGcc, "setup = '''\necho ran >>",
                         Path("notes/setups").string(),
                         "\nexport CPATH=", Path("include").string(),
                         " GREETING=hello\n'''\n", kCpu, "manual = true\n"));
  for (const char* name : {"a.c", "b.c", "c.c"}) {
    WriteProgram(name, R"(// farm-expect: 42 hello
        #include <from_setup.h>
        printf("%d %s\n", ANSWER, variable("GREETING"));)");
  }
  Process run = StartRun();
  ASSERT_TRUE(Listens(run)) << run.Peek();
  // The coordinator may have run it too, to read the compiler's banner.
  Write("notes/setups", "");
  EXPECT_THAT(Call({"worker"}), Exits(0));
  ASSERT_THAT(run.Wait(), Exits(0));
  EXPECT_THAT(Cells(),
              AllOf(SizeIs(3), Each(Has(R"({"verdict": "correct"})"))));
  EXPECT_EQ(Read("notes/setups"), "ran\n");
}

TEST_F(LocalRun, UsersVariablesDoNotReachPrograms) {
  env().insert({{"OMP_NUM_THREADS", "leaked"}, {"API_SECRET", "leaked"}});
  WriteProgram("env.c", R"(
      extern char** environ;
      for (char** entry = environ; *entry; ++entry) note("seen", *entry);)");
  for (const char* setup : {"", "setup = 'true'\n"}) {
    SCOPED_TRACE(setup);
    Write("notes/seen", "");
    WriteSite(absl::StrCat(kGcc, setup, kCpu));
    ASSERT_THAT(RunAll(), Exits(0));
    EXPECT_THAT(Read("notes/seen"), AllOf(testing::HasSubstr("REPROFARM_NODE="),
                                          Not(testing::HasSubstr("leaked"))));
  }
}

TEST_F(LocalRun, OneBuildServesEveryValueOfAnEnvAxis) {
  // The time of its last change tells one executable from another.
  WriteProgram("axis.c", R"(
      #include <sys/stat.h>
      struct stat self;
      char build[64];
      stat("/proc/self/exe", &self);
      sprintf(build, "%ld.%ld", self.st_mtim.tv_sec, self.st_mtim.tv_nsec);
      note("builds", build);
      note("levels", variable("LEVEL"));)");
  ASSERT_THAT(RunAll({"--env", "LEVEL=1", "--env", "LEVEL=2", "--env=LEVEL=3"}),
              Exits(0));
  const std::string levels = Read("notes/levels");
  EXPECT_THAT(Lines(levels), UnorderedElementsAre("1", "2", "3"));
  const std::string builds = Read("notes/builds");
  const std::string first = FirstLine(builds) + "\n";
  EXPECT_EQ(builds, absl::StrCat(first, first, first));
}

TEST_F(LocalRun, HangIsConfirmedWithALongerLimit) {
  WriteProgram("hang.c", "pause();");
  ASSERT_THAT(RunAll({"--timeout", "300ms"}), Exits(1));
  const Json cell = OnlyCellOf("hang.c");
  EXPECT_THAT(cell, Has(R"({"verdict": "confirmed", "outcome": "hang"})"));
  EXPECT_EQ(cell.at("attempts").front().at("limit_ms"), 300);
  EXPECT_EQ(cell.at("attempts").back().at("limit_ms"), 900);
}

TEST_F(LocalRun, BareCrashesOfTwoProgramsAreTwoFindings) {
  WriteProgram("a.c", "raise(SIGSEGV);");
  WriteProgram("b.c", "raise(SIGSEGV);");
  ASSERT_THAT(RunAll(), AllOf(Exits(1), Prints("SIGSEGV")));
  EXPECT_THAT(Cells(),
              Each(Has(R"({"verdict": "confirmed", "outcome": "crash"})")));
  EXPECT_THAT(Findings(), SizeIs(2));
}

TEST_F(LocalRun, SkippedAndUnsupportedProgramsAreNoFindings) {
  WriteProgram("skips.c", "// farm-skip-exit: 77\nreturn 77;");
  WriteProgram("needs.c", "// farm-needs: separate-memory\nreturn 1;");
  WriteProgram("ignored.c", "#pragma omp no_such_directive\nreturn 1;");
  ASSERT_THAT(RunAll(), AllOf(Exits(0), Prints("No findings.")));
  EXPECT_THAT(OnlyCellOf("skips.c"), Has(R"({"verdict": "skipped"})"));
  EXPECT_THAT(OnlyCellOf("needs.c"), Has(R"({"verdict": "unsupported"})"));
  EXPECT_THAT(OnlyCellOf("ignored.c"), Has(R"({"verdict": "unsupported"})"));
}

TEST_F(LocalRun, ProgramWithBadMarkupIsReportedAndTheRestOfItsFolderRuns) {
  WriteProgram("fine.c", "");
  WriteProgram("typo.c", "// farm-expcet: 1");
  EXPECT_THAT(RunAll(), AllOf(Reports("warning: not run"), Prints("typo.c:"),
                              Prints("did you mean \"farm-expect\"")));
  EXPECT_THAT(
      Cells(),
      ElementsAre(Has(R"({"program": "fine.c", "verdict": "correct"})")));
}

TEST_F(LocalRun, FailureThatDependsOnTheBuildDirectoryIsAConditionalFinding) {
  WriteProgram("shallow.c", R"(
      char path[4096] = "";
      int depth = 0;
      readlink("/proc/self/exe", path, sizeof path - 1);
      for (char* c = path; *c; ++c) depth += *c == '/';
      char first[2] = {(char)('0' + depth)}, seen[2] = "";
      symlink(first, in_notes("depth"));
      readlink(in_notes("depth"), seen, 1);
      return seen[0] == first[0];)");
  ASSERT_THAT(RunAll(), Exits(1));
  EXPECT_THAT(Cells(), ElementsAre(Has(R"({"verdict": "conditional",
                                           "factor": "build_dir"})")));
}

TEST_F(LocalRun, DaemonisedChildDoesNotOutliveItsProgram) {
  WriteProgram("a_daemon.c", R"(
      if (fork() == 0) {
        setsid();
        if (fork() != 0) _exit(0);
        char pid[32];
        sprintf(pid, "%d", getpid());
        note("pid", pid);
        signal(SIGTERM, SIG_IGN);
        alarm(300);
        count("daemonised");
        pause();
      }
      await("daemonised");)");
  // Keeps the worker alive, so that its end is not what ends the daemon.
  WriteGatedProgram("b_gated.c");
  Process run = StartRun();
  ASSERT_TRUE(ReachesGate(run)) << run.Peek();
  ASSERT_TRUE(Eventually(
      [&] { return OnlyCellOf("a_daemon.c").at("verdict") != "incomplete"; }));
  EXPECT_FALSE(IsFolder("/proc/" + FirstLine(Read("notes/pid"))));
  OpenGate();
  EXPECT_THAT(run.Wait(), Exits(0));
}

}  // namespace
}  // namespace reprofarm::e2e
