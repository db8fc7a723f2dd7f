// Suites that others wrote, run with the real GCC, and campaign files.
#include <map>

#include "absl/strings/str_replace.h"
#include "tests/e2e/stand_ins.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::SizeIs;

using Results = std::map<std::string, std::string>;

enum class Saved : std::uint8_t { kClean, kMessy };

class Suite : public Farm, public testing::WithParamInterface<Saved> {
 protected:
  // A messy file has a BOM, CRLF, a Latin-1 comment, upper-case directives, and
  // spaces in its name.
  void Save(const std::string& name, const std::string& text) const {
    if (GetParam() == Saved::kClean) return Write("programs/" + name, text);
    const std::string messy =
        absl::StrReplaceAll(text, {{"\n", "\r\n"},
                                   {"Jose", "Jos\xe9"},
                                   {"dg-do run", "DG-DO RUN"},
                                   {"dg-", "DG-"},
                                   {"!$omp target", "!$OMP TARGET"},
                                   {"!$omp end target", "!$OMP END TARGET"},
                                   {"@file", "@FILE"},
                                   {"- expected", "- Expected"},
                                   {"- build flags", "- BUILD FLAGS"}});
    Write("programs/" + absl::StrReplaceAll(name, {{"_", " "}}),
          "\xef\xbb\xbf" + messy);
  }

  // Each program's outcome if it failed, or else its verdict.
  Results Outcomes() {
    Results results;
    for (const Json& cell : Cells()) {
      const std::string program = cell.at("program");
      results[absl::StrReplaceAll(program, {{" ", "_"}})] =
          cell.at(cell.at("finding").is_null() ? "verdict" : "outcome");
    }
    return results;
  }
};

TEST_P(Suite, DejaGnuDirectivesDecideHowEachTestRuns) {
  Save("c_tests/with_options.c", R"(/* { dg-do run } */
/* By Jose */
/* { dg-additional-options "-DN=3" { target { lp64 && { ! offload_device } } } } */
/* { dg-additional-options "-DWRONG" { target offload_target_nvptx } } */
/* { dg-additional-sources "part.c" } */
/* { dg-set-target-env-var COLOUR "deep red" } */
#include <stdio.h>
#include <stdlib.h>
int twice(int);
int main(void) {
#ifndef WRONG
#pragma omp target
  printf("%d %s\n", twice(N), getenv("COLOUR"));
#endif
}
/* { dg-output "6 deep" } */
/* { dg-output " r\[aeiou\]d" } */
/* { dg-final { scan-tree-dump "twice" "original" } } */
)");
  Save("c_tests/part.c", "int twice(int n) { return 2 * n; }\n");
  Save("c_tests/wrong_output.c", R"(/* { dg-output "expected" } */
int main(void) { __builtin_puts("other"); }
)");
  Save("c_tests/should_fail.c", R"(/* { dg-shouldfail "aborts" } */
int main(void) { __builtin_abort(); }
)");
  Save("c_tests/needs_device.c",
       R"(/* { dg-require-effective-target offload_device } */
int main(void) { return 1; }
)");
  Save("c_tests/only_compiled.c", R"(/* { dg-do compile } */
int main(void) { return 1; }
)");
  Save("fortran/fixed_form.f", R"(! { dg-do run }
C     By Jose
      N = 1
!$omp target map(tofrom: N)
      N = N +
     &    1
!$omp end target
      IF (N .NE. 2) STOP 1
      END
)");

  EXPECT_THAT(RunAll(),
              AllOf(Exits(1), Prints("not meant to run (dg-do compile)"),
                    Prints("diagnostics and dumps were passed over in 1")));
  EXPECT_EQ(Outcomes(), (Results{{"c_tests/with_options.c", "correct"},
                                 {"c_tests/wrong_output.c", "wrong_answer"},
                                 {"c_tests/should_fail.c", "correct"},
                                 {"c_tests/needs_device.c", "skipped"},
                                 {"fortran/fixed_form.f", "correct"}}));
}

TEST_P(Suite, OffTargetTextIsSplitIntoFilesAndJudgedByItsHeader) {
  const std::string text = R"(! # Finding: A module variable loses a write
! - found by: Jose
! - expected: g= VALUE dev= 1. g appears in a declare target
!   directive.
! - build flags: -cpp -DSTEP=3
!@file data.f90
module data
  integer :: g = 200
end module
!@file main.f90
program main
  use data
  use omp_lib
  integer :: dev
  !$omp target map(tofrom: g) map(from: dev)
  g = g + STEP
  dev = merge(0, 1, omp_is_initial_device())
  !$omp end target
  print *, 'g=', g, 'dev=', dev
end program
)";
  Save("right_sum.f90", absl::StrReplaceAll(text, {{"VALUE", "203"}}));
  Save("wrong_sum.f90", absl::StrReplaceAll(text, {{"VALUE", "20"}}));

  EXPECT_THAT(RunAll(),
              AllOf(Exits(1), Prints("A module variable loses a write\n")));
  EXPECT_EQ(Outcomes(), (Results{{"right_sum.f90", "correct"},
                                 {"wrong_sum.f90", "wrong_answer"}}));
}

INSTANTIATE_TEST_SUITE_P(Files, Suite,
                         testing::Values(Saved::kClean, Saved::kMessy),
                         [](const testing::TestParamInfo<Saved>& saved) {
                           return saved.param == Saved::kClean ? "Clean"
                                                               : "Messy";
                         });

class Inputs : public StandIns {
 protected:
  Inputs() {
    AddToolchain("gcc", "gcc");
    WriteCompiler("gcc", "gcc (GCC) 12.2.0");
    AddCpu("cpu");
    WriteSource("a.c");
  }
};

TEST_F(Inputs, FileThatCannotBeUnderstoodIsNamedAndTheRestRun) {
  WriteSource("open.c", "\n/* { dg-options \"-O1 } */");
  WriteSource("typo.c", "/* { dg-optoins \"-O1\" } */");
  EXPECT_THAT(RunAll(), AllOf(Prints("open.c:2"), Prints("not closed"),
                              Prints("typo.c:1"), Prints("dg-optoins"),
                              Prints("2 files could not be understood")));
  EXPECT_THAT(Cells(),
              ElementsAre(Has(R"({"program": "a.c", "verdict": "correct"})")));
}

TEST_F(Inputs, CampaignFileHoldsTheFlagsAndYieldsToTheCommandLine) {
  WriteSource("b.c");
  WriteSource("slow.c");
  Write("ci/nightly.toml", R"(site = "../site.toml"
paths = ["../programs"]
opt = ["-O0", "-O3"]
exclude = ["slow.c"]
name = "nightly"
[[program]]
glob = "b.c"
expect = "total= 7"
)");
  ASSERT_THAT(Call({"run", "ci/nightly.toml"}),
              AllOf(Exits(1), Prints("Campaign nightly")));
  EXPECT_THAT(Cells(), SizeIs(4));
  EXPECT_EQ(Values(Cells(), "opt"), (Names{"-O0", "-O3"}));
  EXPECT_THAT(Findings(), ElementsAre(Has(R"({"programs": ["b.c"]})")));

  ASSERT_THAT(Call({"run", "ci/nightly.toml", "--opt", "-O1"}), Exits(1));
  EXPECT_EQ(Values(Cells(), "opt"), Names{"-O1"});
}

TEST_F(Inputs, EachModeOfADejaGnuTestIsConfirmedWithItsOwnBuild) {
  WriteSite(R"([family.two]
c = "gcc"
modes = { none = ["copy", "unified"] }
recipe.all = { model = "openmp", flags = "-fopenmp -foffload=disable", canary = "canary", env = { OMP_TARGET_OFFLOAD = "default" } }
[[toolchain]]
name = "two"
family = "two"
[[platform]]
name = "cpu"
gpu = "none"
jobs = 2
)");
  Write(
      "programs/modes.c",
      R"(// { dg-additional-options "-DSHARED" { target offload_device_shared_as } }
int main(void) {
#ifdef SHARED
  __builtin_abort();
#endif
  return 1;
}
)");
  ASSERT_THAT(RunAll(), Exits(1));
  EXPECT_THAT(
      CellsOf("modes.c"),
      ElementsAre(
          Has(R"({"mode": "copy", "verdict": "confirmed", "outcome": "wrong_answer"})"),
          Has(R"({"mode": "unified", "verdict": "confirmed", "outcome": "crash"})")));
}

TEST_F(Inputs, CampaignFileWithAnUnknownKeyIsRefusedAtItsLine) {
  Write("nightly.toml", "paths = [\"programs\"]\nopts = [\"-O0\"]\n");
  EXPECT_THAT(Call({"run", "nightly.toml"}),
              AllOf(Exits(2), Reports("nightly.toml:2"), Reports("opts")));
}

}  // namespace
}  // namespace reprofarm::e2e
