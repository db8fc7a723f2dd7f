// Known findings, diff, merge and the exports.
#include <pugixml.hpp>

#include "tests/e2e/stand_ins.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr char kOld[] = "gcc (GCC) 12.2.0";
constexpr char kNew[] = "gcc (GCC) 13.1.0";

// Programs a.c and b.c, of which the compiler gets a.c wrong.
class OneDefect : public StandIns {
 protected:
  OneDefect() {
    AddToolchain("gcc", "gcc");
    WriteCompiler("gcc", kOld, WrongSum("a.c"));
    AddCpu("cpu");
    WriteSource("a.c");
    WriteSource("b.c");
  }
};

class KnownFinding : public OneDefect {
 protected:
  void SetUp() override {
    ASSERT_THAT(RunAll(), Exits(1));
    ASSERT_THAT(Call({"known", "known.toml", "--note", "PR \"1\""}),
                AllOf(Exits(0), Prints("Added 1 finding")));
  }

  Result RunKnown(Strings flags = {}) {
    Append(flags, Strings{"--known", "known.toml"});
    return RunAll(flags);
  }

  Json Absent() {
    return Json::parse(
               Call({"findings", "--known", "known.toml", "--json"}).out)
        .at("absent");
  }
};

TEST_F(KnownFinding, IsListedWithItsNoteAndDoesNotFailTheRun) {
  EXPECT_THAT(RunKnown(),
              AllOf(Exits(0), Prints("PR \"1\""), Prints("all known")));
  const std::string file = Read("known.toml");
  EXPECT_THAT(Call({"known", "known.toml"}), Prints("Added 0 findings"));
  EXPECT_EQ(Read("known.toml"), file);
}

TEST_F(KnownFinding, DoesNotHideAnotherProgramsWrongAnswer) {
  WriteCompiler("gcc", kOld, WrongSum("*"));
  EXPECT_THAT(RunKnown(),
              AllOf(Exits(1), Prints("2 findings, 1 of them known")));
}

TEST_F(KnownFinding, FailsTheRunInANewReleaseUntilThatIsKnownToo) {
  WriteCompiler("gcc", kNew, WrongSum("a.c"));
  EXPECT_THAT(RunKnown(), AllOf(Exits(1), Prints("NEW with release 13.1.0")));
  ASSERT_THAT(Call({"known", "known.toml"}), Exits(0));
  EXPECT_THAT(RunKnown(), Exits(0));
}

TEST_F(KnownFinding, FailsTheRunOnANewPlatform) {
  AddNvidia("a100", 80);
  EXPECT_THAT(RunKnown(), AllOf(Exits(1), Prints("NEW with platform a100")));
}

TEST_F(KnownFinding, IsFixedOnlyAfterRepeatedPasses) {
  WriteCompiler("gcc", kNew);
  ASSERT_THAT(RunAll(), Exits(0));
  EXPECT_THAT(Absent(), ElementsAre(Has(R"({"fixed": false})")));
  EXPECT_THAT(RunKnown(),
              AllOf(Exits(0), Prints("Known findings that are fixed")));
  EXPECT_THAT(CellsOf("a.c"), ElementsAre(Has(R"({"evidence_count": 3})")));
  EXPECT_THAT(CellsOf("b.c"), ElementsAre(Has(R"({"evidence_count": 1})")));
}

TEST_F(KnownFinding, IsNotFixedWhereItsCellsDidNotRun) {
  WriteCompiler("gcc", kNew);
  for (const Strings& flags :
       {Strings{"--exclude", "a.c"}, Strings{"--opt", "-O0"}}) {
    EXPECT_THAT(RunKnown(flags), AllOf(Exits(0), Prints("a.c did not run"),
                                       Not(Prints("are fixed"))));
  }
}

class Diff : public OneDefect {
 protected:
  void Record(const std::string& name, Strings flags = {}) {
    Append(flags, Strings{"--name", name});
    EXPECT_THAT(RunAll(flags), testing::AnyOf(Exits(0), Exits(1)));
    Export("jsonl", name + ".jsonl");
    Export("sum", name + ".sum");
  }
};

TEST_F(Diff, ShowsARegressionAFixAndTheNewBanner) {
  Record("old");
  WriteCompiler("gcc", kNew, WrongSum("b.c"));
  Record("new");
  for (const auto& [before, after] :
       {std::pair("old", "new"), std::pair("old.jsonl", "new.jsonl"),
        std::pair("old.jsonl", "new")}) {
    EXPECT_THAT(Call({"diff", before, after}),
                AllOf(Exits(1), Prints("Regressions (1):\n  b.c"),
                      Prints("Fixed (1):\n  a.c"),
                      Prints(absl::StrCat(kOld, " -> ", kNew))));
  }
  for (const char* after : {"new.sum", "new"}) {
    EXPECT_THAT(Call({"diff", "old.sum", after}),
                AllOf(Exits(1), Prints("b.c -O2 execution test: PASS -> FAIL"),
                      Prints("Fixed (1):\n  a.c -O2 execution test")));
  }
}

TEST_F(Diff, OfFixesAloneExitsZero) {
  Record("old");
  WriteCompiler("gcc", kNew);
  Record("new");
  EXPECT_THAT(Call({"diff", "old", "new"}),
              AllOf(Exits(0), Prints("Fixed (1)")));
}

TEST_F(Diff, CallsAFailureThatDidNotRunMissingAndNotFixed) {
  Record("old");
  Record("new", {"--exclude", "a.c"});
  for (const auto& [before, after] :
       {std::pair("old", "new"), std::pair("old.jsonl", "new.jsonl"),
        std::pair("old.sum", "new.sum")}) {
    EXPECT_THAT(Call({"diff", before, after}),
                AllOf(Exits(1), Prints("Missing ("), Prints("a.c"),
                      Not(Prints("Fixed"))));
  }
}

TEST_F(Diff, ComparesTwoToolchainsOfOneCampaign) {
  AddToolchain("trunk", "gcc");
  WriteCompiler("trunk", kNew, WrongSum("*"));
  ASSERT_THAT(RunAll(), Exits(1));
  EXPECT_THAT(Call({"diff", "gcc", "trunk"}),
              AllOf(Exits(1), Prints("Regressions (1):\n  b.c"),
                    Prints(absl::StrCat(kOld, " -> ", kNew))));
  EXPECT_THAT(Call({"diff", "trunk", "gcc"}), Exits(0));
  EXPECT_THAT(Call({"diff", "gcc", "trunc"}),
              AllOf(Exits(2), Reports("trunc"), Reports("trunk")));
}

TEST_F(Diff, OfSumFilesFailsWhenAPassBecomesUnresolved) {
  Write("old.sum", "PASS: libgomp.c/../libgomp.c/a.c  -O2  execution test\n");
  Write("same.sum", "PASS: libgomp.c/a.c -O2 execution test\r\n");
  Write("new.sum", "UNRESOLVED: libgomp.c/a.c -O2 execution test\n");
  EXPECT_THAT(Call({"diff", "old.sum", "same.sum"}), Exits(0));
  EXPECT_THAT(Call({"diff", "old.sum", "new.sum"}),
              AllOf(Exits(1), Prints("PASS -> UNRESOLVED")));
}

using Exports = OneDefect;

TEST_F(Exports, SumHasDejaGnusLinesAndCounts) {
  WriteSource("c.c");
  WriteCompiler("gcc", kOld, WrongSum("a.c") + R"(
[ $source = c.c ] && { echo "c.c:1:1: error: no" >&2; exit 1; })");
  ASSERT_THAT(RunAll(), Exits(1));
  EXPECT_THAT(Call({"export", "--format", "sum"}),
              AllOf(Prints(R"(Running target unix
PASS: a.c -O2 (test for excess errors)
FAIL: a.c -O2 execution test
PASS: b.c -O2 (test for excess errors)
PASS: b.c -O2 execution test
FAIL: c.c -O2 (test for excess errors)
UNRESOLVED: c.c -O2 compilation failed to produce executable
)"),
                    Prints("# of expected passes\t\t3\n"),
                    Prints("# of unexpected failures\t2\n")));
}

TEST_F(Exports, JunitIsWellFormedWhateverAProgramPrints) {
  WriteSite(absl::StrCat(kGcc, kCpu));
  WriteProgram("<a&\"b>.c", R"(
      static const char text[] = "]]></failure>&x;\033[1m\0\377\357\277\276!";
      fwrite(text, 1, sizeof text - 1, stdout);
      return 1;)");
  ASSERT_THAT(RunAll(), Exits(1));
  Export("junit", "junit.xml");
  const std::string xml = Read("junit.xml");
  // The parser lets these pass, but XML forbids them.
  for (const char* bytes : {"\033", "&#27;", "&#x1B;", "\377", "\357\277\276"})
    EXPECT_THAT(xml, Not(HasSubstr(bytes)));
  pugi::xml_document document;
  ASSERT_TRUE(document.load_buffer(xml.data(), xml.size())) << xml;
  const pugi::xml_node failure = document.select_node("//failure").node();
  EXPECT_STREQ(failure.parent().attribute("name").value(), "<a&\"b>.c");
  EXPECT_THAT(failure.text().get(),
              AllOf(HasSubstr("]]></failure>&x;"), HasSubstr("!")));
  EXPECT_EQ(document.child("testsuites").attribute("tests").as_int(), 3);
  EXPECT_EQ(document.child("testsuites").attribute("failures").as_int(), 1);
}

TEST_F(Exports, JunitKeepsFailuresThatComeAndGoVisible) {
  WriteSite(absl::StrCat(kGcc, kCpu));
  WriteProgram("a.c", R"(return count("a") % 2;)");
  WriteProgram("b.c", R"(return count("b") == 1;)");
  ASSERT_THAT(RunAll(), Exits(1));
  Export("junit", "junit.xml");
  pugi::xml_document document;
  ASSERT_TRUE(document.load_file(Path("junit.xml").c_str()));
  const auto message = [&](const char* query) {
    return document.select_node(query).node().attribute("message").value();
  };
  EXPECT_THAT(message("//testcase[@name='a.c']/failure"),
              HasSubstr("intermittent"));
  EXPECT_THAT(message("//testcase[@name='b.c']/flakyFailure"),
              HasSubstr("unreproduced"));
}

using Merge = OneDefect;

TEST_F(Merge, MakesOneSitesPassAWitnessForAnothersFailure) {
  ASSERT_THAT(RunAll(), Exits(1));
  const std::string id = OnlyFinding();
  EXPECT_THAT(Findings()[0].at("witnesses"), IsEmpty());
  Export("jsonl", "east.jsonl");
  WriteSite("");
  AddToolchain("clang", "llvm");
  WriteCompiler("clang", "clang version 19.1.7");
  AddAmd("mi300a");
  ASSERT_THAT(RunAll(), Exits(0));
  Export("jsonl", "west.jsonl");

  fs::remove_all(Path(".reprofarm"));
  ASSERT_THAT(Call({"merge", "east.jsonl", "west.jsonl", "--name", "both"}),
              Exits(0));
  EXPECT_EQ(OnlyFinding(), id);
  EXPECT_THAT(Findings()[0].at("witnesses"),
              ElementsAre(Has(R"({"toolchain": "clang", "mode": "copy"})")));
}

TEST_F(Merge, KeepsEveryVerdictAndItsEvidence) {
  WriteCompiler("gcc", kOld, WrongSum("a.c") + R"sh(
case $source in
  crash*) echo "$source:1:1: internal compiler error: in f, at f.cc:1"; exit 4 ;;
  sorry.c) echo "sorry.c:1:1: sorry, unimplemented: tile"; exit 1 ;;
  flaky.c) runs=${0%/*}/runs
    run="echo >>$runs; $run; exit \$((\$(wc -l <$runs) % 2))" ;;
esac)sh");
  for (int i = 0; i < 8; ++i) WriteSource(absl::StrCat("crash", i, ".c"));
  WriteSource("sorry.c");
  WriteSource("flaky.c");
  WriteSource("skipped.c", R"(/* { dg-skip-if "never" { *-*-* } } */)");
  ASSERT_THAT(RunAll({"--jobs", "1"}), Exits(1));
  std::vector<Json> cells = Cells();
  ASSERT_THAT(Values(cells, "verdict"),
              testing::IsSupersetOf({"confirmed", "correct", "inferred",
                                     "intermittent", "unsupported"}));
  Export("jsonl", "site.jsonl");
  ASSERT_THAT(Call({"merge", "site.jsonl", "--name", "copy"}), Exits(0));
  for (Json& cell : cells) {
    cell["campaign"] = "copy";
    // A merged campaign knows only the commands that were run.
    if (cell.at("attempts").empty()) cell["commands"] = Json::array();
  }
  const std::vector<Json> merged = Cells();
  ASSERT_EQ(merged.size(), cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i)
    EXPECT_THAT(Json::diff(cells[i], merged[i]), IsEmpty());
}

TEST_F(Merge, NamesTheFileAndLineOfACutOffExportAndStoresNothing) {
  ASSERT_THAT(RunAll(), Exits(1));
  Export("jsonl", "whole.jsonl");
  const std::string whole = Read("whole.jsonl");
  Write("cut.jsonl", whole.substr(0, whole.size() - 40));
  EXPECT_THAT(Call({"merge", "whole.jsonl", "cut.jsonl", "--name", "both"}),
              AllOf(Exits(2), Reports("cut.jsonl:2")));
  EXPECT_THAT(Call({"findings", "--name", "both"}), Exits(2));
}

}  // namespace
}  // namespace reprofarm::e2e
