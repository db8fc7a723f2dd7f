// --reference: another toolchain's output as the expected one.

#include "tests/e2e/stand_ins.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Not;
using testing::SizeIs;

class Reference : public StandIns {
 protected:
  Reference() {
    AddToolchain("tested", "gcc");
    AddToolchain("trusted", "gcc");
    AddCpu("cpu");
    Write("programs/plain.c", "int main(void) { return 0; }\n");
  }

  // The commands of each compiler's programs.
  void SetPrograms(const std::string& tested,
                   const std::string& trusted) const {
    WriteCompiler("tested", "gcc (GCC) 13.1.0", "run=" + ShellQuote(tested));
    WriteCompiler("trusted", "gcc (GCC) 12.2.0", "run=" + ShellQuote(trusted));
  }

  Result Compare(const Strings& more = {}) {
    Strings flags = {"--toolchain", "tested", "--reference", "trusted"};
    Append(flags, more);
    return RunAll(flags);
  }
};

TEST_F(Reference, TheSameOutputIsMoreThanAnExitStatus) {
  SetPrograms("echo checksum = 1", "echo checksum = 1");
  EXPECT_THAT(Compare(), AllOf(Exits(0), Not(Prints("exit status alone"))));
  EXPECT_THAT(RunAll({"--toolchain", "tested"}),
              AllOf(Exits(0), Prints("exit status alone")));
}

TEST_F(Reference, ADifferenceIsAFindingThatCanBeRunAgainAndSentOff) {
  SetPrograms("echo begin; echo checksum = 2", "echo begin; echo checksum = 1");
  ASSERT_THAT(Compare(),
              AllOf(Exits(1), Prints("differs from that of trusted")));
  EXPECT_THAT(Cells(),
              ElementsAre(Has(
                  R"({"verdict": "confirmed", "outcome": "wrong_answer"})")));
  const std::string id = OnlyFinding();
  EXPECT_THAT(Call({"show", id}),
              AllOf(Prints("checksum = 1"), Prints("checksum = 2")));
  ASSERT_THAT(Call({"bundle", id, "--out", "vendor"}), Exits(0));
  const Strings again = {"run", "--finding", id, "--toolchain", "tested"};
  EXPECT_THAT(Call(again), AllOf(Exits(1), Prints(id)));
  EXPECT_THAT(Execute({"vendor/reproduce.sh"}), Exits(1));

  SetPrograms("echo begin; echo checksum = 1", "echo begin; echo checksum = 1");
  EXPECT_THAT(Call(again), Exits(0));
  EXPECT_THAT(Execute({"vendor/reproduce.sh"}), Exits(0));
}

TEST_F(Reference, ABundleSeesEveryKindOfDifference) {
  const std::pair<std::string, std::string> cases[] = {
      {"echo a; echo b", "echo a"},
      {"echo a", "true"},
      {"echo b; echo a", "echo a; echo b"},
      {"echo sum 1 2", "echo sum 1"},
      {"seq 30000 | sed s/^15000/0/", "seq 30000"},
      {"echo b", "echo note >&2; echo a"}};
  for (const auto& [tested, trusted] : cases) {
    SCOPED_TRACE(tested);
    SetPrograms(tested, trusted);
    ASSERT_THAT(Compare(), Exits(1));
    fs::remove_all(Path("vendor"));
    ASSERT_THAT(Call({"bundle", OnlyFinding(), "--out", "vendor"}), Exits(0));
    EXPECT_THAT(Execute({"vendor/reproduce.sh"}), Exits(1));
    SetPrograms(trusted, trusted);
    EXPECT_THAT(Execute({"vendor/reproduce.sh"}), Exits(0));
  }
}

TEST_F(Reference, OutputThatHoldsTheTimeOrTheFolderIsNoFinding) {
  // A clock that has ticked by the time that the tested program reads it.
  const std::string clock = Path("notes/clock");
  Write("notes/clock", "12:00\n");
  const std::pair<std::string, std::string> cases[] = {
      {"date +%s%N", "date +%s%N"},
      {"pwd", "pwd"},
      {"echo 12:01 | tee " + clock, "cat " + clock}};
  for (const auto& [tested, trusted] : cases) {
    SetPrograms(tested, trusted);
    EXPECT_THAT(Compare(), AllOf(Exits(0), Prints("exit status alone")))
        << tested;
  }
}

TEST_F(Reference, RunsInEachVariantsEnvironment) {
  SetPrograms("echo teams $TEAMS", "echo teams $TEAMS");
  EXPECT_THAT(Compare({"--env", "TEAMS=2", "--env", "TEAMS=8"}),
              AllOf(Exits(0), Not(Prints("exit status alone"))));
}

TEST_F(Reference, StillJudgesAProgramWithAPatternToReject) {
  SetPrograms("echo checksum = 2", "echo checksum = 1");
  EXPECT_THAT(Compare({"--reject", "nan"}),
              AllOf(Exits(1), Prints("differs from that of trusted")));
}

TEST_F(Reference, AProgramsOwnExpectationComesFirst) {
  WriteSource("plain.c");
  SetPrograms("echo sum= 42", "echo sum= 41");
  EXPECT_THAT(Compare(), Exits(0));
}

TEST_F(Reference, AProgramThatDoesNotEndWithItIsSkipped) {
  SetPrograms("exec sleep 600", "exec sleep 600");
  EXPECT_THAT(Compare({"--timeout", "2s"}), Exits(0));
  EXPECT_THAT(
      Cells(),
      ElementsAre(Has(
          R"({"verdict": "skipped", "signature": "it does not end with the reference trusted"})")));
}

TEST_F(Reference, ThatIsBrokenLetsNothingPass) {
  SetPrograms("echo 1", "echo 1");
  fs::remove(Path("bin/trusted"));
  EXPECT_THAT(
      Compare(),
      AllOf(Exits(3), Prints("the reference trusted fails its canary")));
}

using Csmith = Farm;

TEST_F(Csmith, ItsChecksumsAreComparedWithTheReferences) {
  // GCC, but its programs print another checksum.
  WriteScript("unsound", R"sh(for word; do
  case $word in program.c) sed -i 's/crc32_context ^ 0xFFFFFFFFUL/crc32_context/' program.c ;; esac
done
exec gcc "$@")sh");
  WriteSite(absl::StrCat(
      kGcc, "[[toolchain]]\nname = 'unsound'\nfamily = 'gcc'\nc = '",
      Path("unsound").string(),
      "'\n[[platform]]\nname = 'cpu'\ngpu = 'none'\njobs = 2\n"));
  const auto run = [&](const std::string& toolchain, const std::string& seeds) {
    return Call({"run", "--site", "site.toml", "--generate", "csmith",
                 "--seeds", seeds, "--reference", "gcc", "--toolchain",
                 toolchain});
  };
  EXPECT_THAT(run("gcc", "4..6"),
              AllOf(Exits(0), Not(Prints("exit status alone"))));
  EXPECT_THAT(Cells(),
              AllOf(SizeIs(3), Each(Has(R"({"verdict": "correct"})"))));
  EXPECT_THAT(run("unsound", "5"),
              AllOf(Exits(1), Prints("differs from that of gcc")));
}

}  // namespace
}  // namespace reprofarm::e2e
