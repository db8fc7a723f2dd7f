// Night after night: campaigns, history, prune, and what uses them.
#include <csignal>

#include "tests/e2e/stand_ins.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class Nights : public StandIns {
 protected:
  Nights() {
    AddToolchain("gcc", "gcc");
    AddCpu("cpu");
    WriteCompiler("gcc", kBanner);
  }

  // `failing` is a pattern of the programs that give a wrong answer tonight.
  void Night(const std::string& name, const std::string& failing,
             const std::string& banner = kBanner,
             const std::string& more = "") {
    WriteCompiler("gcc", banner, WrongSum(failing) + more);
    ASSERT_LE(RunAll({"--name", name}).status, 1);
  }

  // Shell code that makes every other run of `program` fail.
  std::string Flaky(const std::string& program) const {
    return absl::StrCat("case $source in ", program, ") run='echo >>",
                        Path("runs").string(),
                        "; echo \"sum= $((42 - $(wc -l <",
                        Path("runs").string(), ") % 2)) dev= 1\"' ;; esac\n");
  }

  Json Ask(Strings arguments) {
    arguments.emplace_back("--json");
    const Result result = Call(arguments);
    EXPECT_THAT(result, Exits(0));
    return Json::parse(result.out);
  }

  std::string FindingOf(const std::string& program) {
    return CellsOf(program).at(0).at("finding");
  }
};

TEST_F(Nights, SevenWithARegressionAFixAFlakyTestAndAnUpgrade) {
  for (const char* name : {"sound.c", "regressed.c", "mended.c", "flaky.c"})
    WriteSource(name);
  const std::string upgraded = "gcc (GCC) 13.1.0";
  const auto flaky_tonight = [&] {
    Write("runs", "");
    return Flaky("flaky.c");
  };
  Night("mon", "mended.c");
  const std::string mended = FindingOf("mended.c");
  Night("tue", "mended.c", kBanner, flaky_tonight());
  const std::string flaky = FindingOf("flaky.c");
  EXPECT_THAT(Call({"diff", "mon", "tue"}),
              AllOf(Exits(1), Prints("Regressions (1):\n  flaky.c")));
  Night("wed", "mended.c");
  Night("thu", "mended.c", kBanner, flaky_tonight());
  EXPECT_THAT(Call({"diff", "wed", "thu"}),
              AllOf(Exits(0), Prints("Known to be flaky (1):\n  flaky.c")));
  Night("fri", "regressed.c", upgraded);
  const std::string regressed = FindingOf("regressed.c");
  Night("sat", "regressed.c", upgraded);
  Night("sun", "regressed.c", upgraded, flaky_tonight());

  EXPECT_THAT(
      Call({"diff", "thu", "fri"}),
      AllOf(
          Exits(1),
          Prints("Regressions (1):\n  regressed.c -O2: passed -> wrong_answer"),
          Prints("Fixed (1):\n  mended.c"),
          Prints("12.2.0 -> gcc (GCC) 13.1.0")));
  const Json news = Ask({"history"});
  EXPECT_EQ(Values(news.at("new"), "id"), Names{regressed});
  EXPECT_EQ(Values(news.at("fixed"), "id"), Names{mended});
  EXPECT_EQ(Values(news.at("flaky"), "id"), Names{flaky});

  const Json fix = Ask({"history", mended.substr(0, 4)}).at("history").at(0);
  EXPECT_THAT(
      fix, Has(R"({"state": "fixed", "failed_campaigns": 4, "campaigns": 7})"));
  EXPECT_THAT(fix.at("first_seen"),
              Has(R"({"campaign": "mon", "compilers": ["gcc (GCC) 12.2.0"]})"));
  EXPECT_THAT(fix.at("last_seen"), Has(R"({"campaign": "thu"})"));
  EXPECT_THAT(fix.at("fixed_in"),
              Has(R"({"campaign": "fri", "compilers": ["gcc (GCC) 13.1.0"]})"));
  EXPECT_THAT(Call({"history", "regressed.c"}),
              AllOf(Prints("It has failed since fri"),
                    Prints("3 of the 7 campaigns"), Prints("mon to thu (4)")));
  EXPECT_THAT(Call({"history", "programs/flaky.c"}),
              Prints("It is flaky. It failed in 3 of the 7"));
  EXPECT_THAT(Call({"history", "sound.c"}), Prints("It has made no finding."));

  ASSERT_THAT(Call({"report", "--baseline", "wed", "--out", "out"}), Exits(0));
  EXPECT_THAT(Read("out/index.html"),
              AllOf(HasSubstr("sun against wed"),
                    HasSubstr("The campaign ran to its end."),
                    HasSubstr("1 result got worse than with wed."),
                    HasSubstr("Known to be flaky"), HasSubstr("mended.c")));
  EXPECT_THAT(
      Read("out/findings/" + regressed + ".html"),
      AllOf(HasSubstr("It has failed since fri"), HasSubstr("fri to sun (3)")));

  // Sunday's campaign does not have this one.
  EXPECT_THAT(Call({"show", mended}),
              AllOf(Exits(0), Reports("is from campaign thu")));
  EXPECT_THAT(Call({"bundle", mended, "--out", "post"}), Exits(0));
  EXPECT_THAT(Call({"known", "known.toml", mended, regressed}),
              Prints("Added 2 findings"));
}

TEST_F(Nights, AFlakyTestThatNowAlwaysFailsIsARegression) {
  WriteSource("flaky.c");
  Night("one", "none", kBanner, Flaky("flaky.c"));
  Night("two", "none");
  Night("three", "flaky.c");
  EXPECT_THAT(Call({"diff", "two", "three"}),
              AllOf(Exits(1), Prints("Regressions (1)")));
}

TEST_F(Nights, ATestThatAlternatesIsFlakyUntilSomethingElseChanges) {
  WriteSource("a.c");
  for (int night = 1; night <= 5; ++night)
    Night(absl::StrCat("n", night), night % 2 == 0 ? "a.c" : "none");
  Night("again", "a.c");
  EXPECT_THAT(Call({"diff", "n5", "again"}),
              AllOf(Exits(0), Prints("Known to be flaky")));
  Night("upgraded", "a.c", "gcc (GCC) 13.1.0");
  EXPECT_THAT(Call({"diff", "n5", "upgraded"}), Exits(1));
  Night("back", "none");
  WriteSource("a.c", "// edited\n");
  Night("edited", "a.c");
  EXPECT_THAT(Call({"diff", "back", "edited"}), Exits(1));
  EXPECT_THAT(Call({"history", "a.c"}), Prints("It has failed since edited"));
}

TEST_F(Nights, AFindingIsNotFixedWhileOneOfItsCellsHasNotRunAgain) {
  AddToolchain("old", "gcc");
  WriteCompiler("old", kBanner, WrongSum("a.c"));
  WriteSource("a.c");
  Night("both", "a.c");
  const std::string id = OnlyFinding();
  ASSERT_THAT(RunAll({"--toolchain", "gcc"}), Exits(1));
  WriteCompiler("gcc", kBanner);
  ASSERT_THAT(RunAll({"--toolchain", "gcc"}), Exits(0));
  EXPECT_EQ(Ask({"history", id}).at("history").at(0).at("state"), "unknown");
}

TEST_F(Nights, ANamesakeInAnotherFolderIsAnotherProgram) {
  WriteSource("4.5/a.c");
  WriteCompiler("gcc", kBanner, WrongSum("a.c"));
  const auto run = [&](const char* folder) {
    return Call({"run", "--site", "site.toml", "--no-vet", "--known",
                 "known.toml", folder});
  };
  ASSERT_THAT(run("programs/4.5"), Exits(1));
  const std::string id = OnlyFinding();
  ASSERT_THAT(Call({"known", "known.toml"}), Exits(0));
  EXPECT_THAT(run("programs"), Exits(0));
  fs::remove(Path("programs/4.5/a.c"));
  WriteSource("5.0/a.c", "// another test\n");
  EXPECT_THAT(run("programs"), Exits(1));
  WriteCompiler("gcc", kBanner);
  Write("other/a.c", Read("programs/5.0/a.c"));
  ASSERT_THAT(Call({"run", "--site", "site.toml", "other"}), Exits(0));
  EXPECT_THAT(Call({"history", id}), Not(Prints("It is fixed")));
}

TEST_F(Nights, ComparingACompilerWithItselfIsPointedOut) {
  AddToolchain("new", "gcc");
  WriteCompiler("new", kBanner);
  WriteSource("a.c");
  Night("both", "none");
  EXPECT_THAT(Call({"diff", "gcc", "new"}),
              AllOf(Exits(0), Reports("the same compiler")));
  ASSERT_THAT(Call({"report", "--baseline", "gcc", "--out", "out"}), Exits(0));
  EXPECT_THAT(Read("out/index.html"), HasSubstr("the same compiler"));
  EXPECT_THAT(Call({"report", "--baseline", "gcc", "--candidate", "gcc",
                    "--out", "out"}),
              AllOf(Exits(2), Reports("the same toolchain")));
}

TEST_F(Nights, TwoFindingsOfDifferentCampaignsCanBeDeclaredOne) {
  WriteSource("a.c");
  WriteSource("b.c");
  Night("one", "a.c");
  const std::string first = OnlyFinding();
  Night("two", "b.c");
  EXPECT_THAT(Call({"known", "known.toml", OnlyFinding(), "--same-as", first}),
              Prints("Added 2 findings"));
}

TEST_F(Nights, AFindingWhoseProgramDidNotRunIsNotFixed) {
  WriteSource("a.c");
  WriteSource("b.c");
  Night("one", "a.c");
  const std::string id = OnlyFinding();
  ASSERT_THAT(RunAll({"--exclude", "a.c"}), Exits(0));
  EXPECT_THAT(Ask({"history", id}).at("history").at(0),
              Has(R"({"state": "failing", "campaigns": 1})"));
  Night("three", "none");
  Night("four", "a.c");
  EXPECT_EQ(Values(Ask({"history"}).at("new"), "id"), Names{id});
}

TEST_F(Nights, AProgramIsRecognisedWhicheverFolderWasNamed) {
  WriteSource("4.5/a.c");
  WriteSource("b.c");
  Night("suite", "a.c");
  const std::string id = OnlyFinding();
  ASSERT_THAT(Call({"known", "known.toml"}), Exits(0));
  const Strings folder = {"run",      "--site",     "site.toml",
                          "--no-vet", "--name",     "folder",
                          "--known",  "known.toml", "programs/4.5"};
  EXPECT_THAT(Call(folder), AllOf(Exits(0), Prints("all known")));
  EXPECT_NE(OnlyFinding(), id);
  EXPECT_THAT(Call({"diff", "folder", "suite"}),
              AllOf(Exits(0), Prints("1 result unchanged, 1 added")));
  for (const std::string& subject : {id, OnlyFinding(), std::string("4.5/a.c")})
    EXPECT_THAT(Call({"history", subject}), Prints("2 of the 2 campaigns"))
        << subject;
  WriteCompiler("gcc", kBanner);
  EXPECT_THAT(Call(folder), Prints("Known findings that are fixed:\n  " + id));
}

TEST_F(Nights, PruningFreesTheDiskAndKeepsTheHistory) {
  std::string padding;
  for (int i = 0; i < 20000; ++i)
    absl::StrAppend(&padding, "// line ", i, "\n");
  WriteSource("a.c", padding);
  WriteSource("shared.c");
  Night("old", "a.c");
  const std::string id = OnlyFinding();
  WriteSource("a.c");
  Night("new", "shared.c");
  const std::string history = Call({"history", id}).out;
  const auto size = [&] {
    return fs::file_size(Path(".reprofarm/store.sqlite"));
  };
  const std::uintmax_t before = size();

  EXPECT_THAT(Call({"prune"}), AllOf(Exits(2), Reports("--keep")));
  EXPECT_THAT(Call({"prune", "old", "nwe"}), AllOf(Exits(2), Reports("nwe")));
  EXPECT_THAT(Call({"prune", "--older-than", "1d"}),
              Prints("Pruned 0 campaigns"));
  EXPECT_THAT(Call({"prune", "--keep", "1", "--dry-run"}),
              Prints("would prune 1 campaign"));
  EXPECT_THAT(Call({"findings", "--name", "old"}), Exits(1));
  EXPECT_THAT(Call({"prune", "--keep", "1"}), Prints("Pruned 1 campaign"));
  EXPECT_LT(size(), before - padding.size());
  EXPECT_EQ(Call({"history", id}).out, history);
  EXPECT_THAT(
      Ask({"campaigns"}).at("campaigns"),
      ElementsAre(
          Has(R"({"name": "old", "pruned": true, "findings": 1, "state": "finished"})"),
          Has(R"({"name": "new", "pruned": false, "cells": 2, "failed_programs": 1})")));
  for (const Strings& command :
       {Strings{"findings", "--name", "old"}, Strings{"show", id},
        Strings{"diff", "old", "new"}})
    EXPECT_THAT(Call(command), AllOf(Exits(2), Reports("has been pruned")));
  EXPECT_THAT(Call({"bundle", OnlyFinding(), "--out", "post"}), Exits(0));

  // The next campaign's attempts get the ids that the pruned ones had.
  ASSERT_THAT(Call({"prune", "new"}), Exits(0));
  Night("newer", "a.c");
  EXPECT_EQ(OnlyFinding(), id);
}

TEST_F(Farm, PruneLeavesARunningCampaignAlone) {
  WriteProgram("a.c", "");
  ASSERT_THAT(RunAll({"--name", "old"}), Exits(0));
  WriteGatedProgram("gated.c");
  Process run = StartRun({"--name", "busy"});
  ASSERT_TRUE(ReachesGate(run)) << run.Peek();
  EXPECT_THAT(Call({"campaigns"}), Prints("running"));
  EXPECT_THAT(Call({"prune", "busy"}), AllOf(Exits(2), Reports("is running")));
  EXPECT_THAT(Call({"prune", "--keep", "0"}),
              AllOf(Exits(0), Prints("Pruned 1 campaign"),
                    Reports("keeping campaign busy")));
  OpenGate();
  EXPECT_THAT(run.Wait(), AllOf(Exits(0), Prints("2 passed")));
  EXPECT_THAT(Call({"campaigns"}), Not(Prints("running")));
}

TEST_F(Nights, AKilledPruneLeavesEachCampaignWholeOrPruned) {
  WriteSource("a.c");
  for (int night = 0; night < 6; ++night)
    Night(absl::StrCat("n", night), "a.c");
  const std::string history = Call({"history", "a.c"}).out;
  Process prune = Start({"prune", "--keep", "0"});
  // A reader gets the lock between two of its steps.
  ASSERT_TRUE(Eventually(
      [&] { return Call({"findings", "--name", "n0"}).status == 2; }));
  if (prune.Running()) prune.Signal(SIGKILL);
  prune.Wait();
  for (const Json& campaign : Ask({"campaigns"}).at("campaigns"))
    EXPECT_THAT(Call({"findings", "--name", campaign.at("name")}),
                Exits(campaign.at("pruned") == true ? 2 : 1));
  EXPECT_THAT(Call({"prune", "--keep", "0"}), Exits(0));
  EXPECT_EQ(Call({"history", "a.c"}).out, history);
}

TEST_F(Nights, ABaselineToolchainsOwnFindingsAreNotTheHeadline) {
  AddToolchain("old", "gcc");
  WriteCompiler("old", "gcc (GCC) 11.1.0", WrongSum("a.c|b.c"));
  for (const char* name : {"a.c", "b.c", "c.c"}) WriteSource(name);
  Night("both", "c.c");
  ASSERT_THAT(Call({"report", "--baseline", "old", "--out", "out"}), Exits(0));
  EXPECT_THAT(Read("out/index.html"),
              AllOf(HasSubstr("gcc against old"),
                    HasSubstr("<span>Findings</span><b>1</b>"),
                    HasSubstr("<span>Failed programs</span><b>1</b>"),
                    HasSubstr("2 more only with old")));
  EXPECT_THAT(
      Read("out/findings/" +
           CellsOf("c.c").at(0).at("finding").get<std::string>() + ".html"),
      Not(HasSubstr("Previous")));
  EXPECT_THAT(Call({"report", "--baseline", "both", "--out", "out"}),
              AllOf(Exits(2), Reports("name an earlier one")));
}

TEST_F(Nights, AFirstNightNeedsNoKnownFileAndExportsHonourOne) {
  WriteSource("a.c");
  WriteCompiler("gcc", kBanner, WrongSum("a.c"));
  EXPECT_THAT(RunAll({"--known", "nowhere/known.toml"}), Exits(2));
  EXPECT_THAT(
      RunAll({"--known", "known.toml"}),
      AllOf(Exits(1), Reports("every finding is new"), Reports("found ")));
  const auto exported = [&](const char* format) {
    return Call({"export", "--format", format, "--known", "known.toml"});
  };
  EXPECT_THAT(exported("junit"), Prints("<failure"));
  ASSERT_THAT(Call({"known", "known.toml"}), Exits(0));
  EXPECT_THAT(exported("junit"),
              AllOf(Not(Prints("<failure")),
                    Prints("<skipped message=\"known finding")));
  EXPECT_THAT(exported("sum"), Prints("KFAIL: a.c"));
  EXPECT_THAT(exported("jsonl"), Prints("\"known\":true"));
}

TEST_F(Nights, SubmitCanWaitAndEndAsRunDoes) {
  WriteSource("a.c");
  WriteCompiler("gcc", kBanner, WrongSum("a.c"));
  Process serve = Start({"serve", "--site", "site.toml"});
  ASSERT_TRUE(Listens(serve));
  EXPECT_THAT(Call({"submit", "--wait", "--no-vet", "programs"}),
              AllOf(Exits(1), Prints("1 finding.")));
  ASSERT_THAT(Call({"known", "known.toml"}), Exits(0));
  EXPECT_THAT(Call({"submit", "--wait", "--no-vet", "--known", "known.toml",
                    "programs"}),
              Exits(0));
  EXPECT_THAT(Call({"prune", "--keep", "1"}),
              AllOf(Prints("Pruned 1 campaign"), Not(Reports("not shrunk"))));
}

TEST_F(Nights, StatusNamesTheBuildThatHangs) {
  WriteSource("stuck.c");
  WriteCompiler("gcc", kBanner, "exec sleep 1000");
  Process run = StartRun({"--build-timeout", "7m"});
  ASSERT_TRUE(Listens(run));
  ASSERT_TRUE(Eventually([&] {
    return RE2::PartialMatch(
        Call({"status"}).out,
        R"(stuck.c +gcc +host +build +first run +\S+ +\S+ of 7m)");
  }));
  EXPECT_THAT(
      Ask({"status"}).at("campaigns").at(0).at("tasks"),
      ElementsAre(Has(
          R"({"program": "stuck.c", "stage": "build", "limit_ms": 420000})")));
}

TEST_F(Nights, AnotherTimeLimitKeepsTheResultsThatItCannotAffect) {
  for (const char* name : {"quick.c", "slow.c", "stuck.c"}) WriteSource(name);
  const std::string go = Path("go");
  WriteCompiler(
      "gcc", kBanner,
      absl::StrCat("case $source in slow.c) run='until [ -e ", go,
                   " ]; do sleep 0.05; done; sleep 1.2; echo sum= 42' ;;\n",
                   "stuck.c) until [ -e ", go,
                   " ]; do sleep 0.05; done ;; esac"));
  ASSERT_THAT(RunAll({"--timeout", "1s", "--build-timeout", "1s"}), Exits(1));
  ASSERT_THAT(Findings(), SizeIs(2));
  const std::vector<Json> quick = CellsOf("quick.c");
  Write("go", "");
  EXPECT_THAT(
      RunAll({"--timeout", "1m", "--build-timeout", "1s", "--resume"}),
      AllOf(Reports("resuming campaign run-1"),
            Reports("1 cell must be tried again"), Prints("compiler_hang")));
  EXPECT_THAT(RunAll({"--timeout", "1m", "--resume"}),
              AllOf(Exits(0), Reports("1 cell must be tried again")));
  EXPECT_THAT(Findings(), IsEmpty());
  // Only slow.c took longer than this.
  EXPECT_THAT(RunAll({"--timeout", "1s", "--resume"}),
              Reports("1 cell must be tried again"));
  EXPECT_EQ(CellsOf("quick.c").at(0).at("attempts"),
            quick.at(0).at("attempts"));
  EXPECT_THAT(RunAll({"--timeout", "1m"}), Reports("new campaign"));
  ASSERT_THAT(RunAll({"--exclude", "slow.c"}), Exits(0));
  EXPECT_THAT(RunAll({"--timeout", "2m", "--resume"}),
              Reports("there is nothing to resume"));
}

TEST_F(Farm, EachCommandsHelpHasAValidExampleAndItsExitStatuses) {
  // Without a site file, no example starts any work.
  fs::remove(Path("site.toml"));
  const std::string help = Call({"--help"}).out;
  re2::StringPiece text(help);
  int commands = 0;
  for (std::string command;
       RE2::FindAndConsume(&text, R"((?m)^  ([a-z]+)  )", &command);
       ++commands) {
    const Result own = Call({command, "--help"});
    EXPECT_THAT(own, Prints("Exit status:\n  0 "));
    std::string example;
    ASSERT_TRUE(RE2::PartialMatch(
        own.out, "Example:\n  reprofarm (" + command + ".*)", &example));
    EXPECT_THAT(
        Execute({"sh", "-c", "exec \"$0\" " + example, REPROFARM_BINARY}),
        AllOf(Not(Reports("see --help")), Not(Reports("unknown flag")),
              Not(Reports("does not take"))))
        << example;
  }
  EXPECT_GT(commands, 20);
  EXPECT_THAT(Call({"run", "--zebra"}),
              AllOf(Exits(2), Reports("none has a name like it")));
}

}  // namespace
}  // namespace reprofarm::e2e
