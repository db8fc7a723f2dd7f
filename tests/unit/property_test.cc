// Generated input must agree with a simple model. Damaged input must get an
// answer that is sound in itself, and no crash.
#include <gmock/gmock.h>

#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/plan/dejagnu.h"
#include "jobs/batch_commands.h"
#include "jobs/slurm_text.h"
#include "report/diff.h"
#include "tests/unit/one_program.h"

namespace reprofarm {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  // The standard fixes this sequence, but not those of its distributions.
  std::size_t Below(std::size_t limit) { return engine_() % limit; }
  bool Flip() { return Below(2) == 0; }
  std::string Pick(const Strings& choices) {
    return choices[Below(choices.size())];
  }

  std::string Mutate(std::string text) {
    for (std::size_t edits = 1 + Below(4); edits > 0; --edits) {
      const std::size_t at = Below(text.size() + 1);
      const std::size_t kind = Below(4);
      if (kind == 0) {
        text.erase(at, 1 + Below(8));
      } else if (kind == 1) {
        text.insert(at, 1, static_cast<char>(Below(256)));
      } else if (kind == 2) {
        text.insert(at, text.substr(Below(text.size() + 1), 12));
      } else {
        text.insert(at, Pick({"{", "}", "\"", "\\", "|", "!", "(", "\n", " ",
                              ":", "-", "99999999999999999999"}));
      }
    }
    return text;
  }

 private:
  std::mt19937 engine_;
};

void ForEachSeed(const std::function<void(Dice&)>& check) {
  for (unsigned seed = 1; seed <= 400 && !::testing::Test::HasFailure();
       ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    Dice dice(seed);
    check(dice);
  }
}

struct Expression {
  std::string text;
  bool value = false;
};

bool IsYes(const std::string& name) { return name == "yes"; }

Expression Selector(Dice& dice, int depth) {
  if (depth == 0 || dice.Below(4) == 0) {
    return dice.Flip() ? Expression{"yes", true} : Expression{"no", false};
  }
  const Expression a = Selector(dice, depth - 1);
  if (dice.Below(3) == 0) return {absl::StrCat("{ ! ", a.text, " }"), !a.value};
  const Expression b = Selector(dice, depth - 1);
  const bool both = dice.Flip();
  return {absl::StrCat("{ ", a.text, both ? " && " : " || ", b.text, " }"),
          both ? a.value && b.value : a.value || b.value};
}

TEST(Properties, QuotedTclWordsReadBackWhateverTheirBytes) {
  ForEachSeed([](Dice& dice) {
    Strings words(dice.Below(5));
    std::string text;
    for (std::string& word : words) {
      word = dice.Mutate("word");
      text += '"';
      for (const char c : word) {
        if (c == '"' || c == '\\') text += '\\';
        text += c;
      }
      text += "\" ";
    }
    EXPECT_EQ(TclWords(text).value_or(Strings{"error"}), words);
  });
}

TEST(Properties, ASelectorHasTheValueOfItsTree) {
  ForEachSeed([](Dice& dice) {
    const auto [text, value] = Selector(dice, 5);
    EXPECT_EQ(EvaluateSelector(text, IsYes).value_or(!value), value) << text;
  });
}

TEST(Properties, WhetherADamagedSelectorIsValidDoesNotDependOnTheTarget) {
  ForEachSeed([](Dice& dice) {
    const std::string text = dice.Mutate(Selector(dice, 4).text);
    EXPECT_EQ(EvaluateSelector(text, IsYes).ok(),
              EvaluateSelector(text, std::not_fn(IsYes)).ok())
        << text;
  });
}

// Directives in any letter case and line ending, and what they must come to.
std::string Directives(Dice& dice, Contribution& model) {
  std::string text = dice.Pick({"", "\xef\xbb\xbf", "// caf\xe9\n"});
  const std::string end = dice.Pick({" } */\n", " } */\r\n", "} */\n"});
  Strings additional;
  for (std::size_t left = 1 + dice.Below(6); left > 0; --left) {
    const std::string name =
        dice.Pick({"options", "additional-options", "output", "skip-if",
                   "shouldfail", "xfail-run-if"});
    const auto [selector, holds] = Selector(dice, 2);
    const std::string value = absl::StrCat("-DV", left);
    const bool qualified = name == "output" || name.ends_with("options");
    absl::StrAppend(
        &text, "/* { ",
        dice.Flip() ? absl::StrCat("dg-", name)
                    : absl::StrCat("DG-", absl::AsciiStrToUpper(name)),
        " \"", value, "\" { ", qualified ? "target " : "", selector, " }", end);
    if (!holds) continue;
    if (name == "options") model.flags = {value};
    if (name == "additional-options") additional.push_back(value);
    if (name == "output") model.oracle.mutable_pattern()->append(value);
    if (name == "skip-if") model.skip = value;
    if (name == "shouldfail") model.oracle.set_should_fail(true);
    if (name == "xfail-run-if") model.oracle.set_xfail_run(true);
  }
  Append(model.flags, additional);
  return text;
}

TEST(Properties, DirectivesComeToTheirModelInAnyCaseAndEncoding) {
  ForEachSeed([](Dice& dice) {
    Contribution model;
    const std::string text = Directives(dice, model);
    SCOPED_TRACE(text);
    const auto program = ReadProgram("a test.c", text + kEmptyMain);
    ASSERT_EQ(program.status(), absl::OkStatus());
    const Contribution plan =
        EvaluateDirectives(program->dejagnu(), {.keywords = {"yes"}});
    EXPECT_EQ(plan.flags, model.flags);
    EXPECT_EQ(plan.skip.empty(), model.skip.empty());
    EXPECT_EQ(plan.oracle.DebugString(), model.oracle.DebugString());
  });
}

TEST(Properties, DamagedDirectivesGiveAPlanOrAnErrorThatNamesTheFile) {
  ForEachSeed([](Dice& dice) {
    Contribution unused;
    const std::string text = dice.Mutate(Directives(dice, unused));
    const auto program = ReadProgram("t.c", text + kEmptyMain);
    if (program.ok()) {
      EvaluateDirectives(program->dejagnu(), {.keywords = {"yes"}});
    } else if (!absl::IsNotFound(program.status())) {
      EXPECT_THAT(program.status().ToString(), ::testing::HasSubstr("t.c"));
    }
  });
}

std::string Sum(Dice& dice, Strings& model) {
  std::string text;
  std::string target = "unix";
  for (std::size_t left = dice.Below(12); left > 0; --left) {
    if (dice.Below(4) == 0) {
      target = dice.Pick({"unix", "unix/-m32"});
      absl::StrAppend(&text, "Running target ", target, "\n");
    }
    const std::string state =
        dice.Pick({"PASS", "FAIL", "XPASS", "XFAIL", "KFAIL", "UNRESOLVED",
                   "UNSUPPORTED", "UNTESTED"});
    const std::string file = absl::StrCat("d/t", dice.Below(9), ".c");
    absl::StrAppend(&text, state, ": ", dice.Pick({"", "e/../"}), file);
    absl::StrAppend(&text, dice.Pick({" ", "   ", "\t"}), "execution test");
    text += dice.Pick({"\n", "\r\n", " \n\n", "\nERROR: tcl error\n"});
    model.push_back(
        absl::StrCat(target, "|", state, "|", file, " execution test"));
  }
  return text;
}

TEST(Properties, ASumFileReadsBackAsItsResults) {
  ForEachSeed([](Dice& dice) {
    Strings model;
    Strings read;
    for (const SumLine& line : ParseSum(Sum(dice, model))) {
      read.push_back(
          absl::StrCat(line.target, "|", line.state, "|", line.name));
    }
    EXPECT_EQ(read, model);
  });
}

TEST(Properties, ADamagedSumFileEqualsItselfAndLosingItFixesNothing) {
  ForEachSeed([](Dice& dice) {
    Strings unused;
    const Snapshot sum = TakeSnapshot(ParseSum(dice.Mutate(Sum(dice, unused))));
    // Two files without a result show nothing to be unchanged.
    EXPECT_EQ(Compare(sum, sum).entries.empty(), !sum.results.empty());
    if (sum.results.empty()) return;
    for (const auto& entry : Compare(sum, {}).entries) {
      EXPECT_EQ(entry.kind, "missing");
    }
  });
}

// What squeue and sinfo print, in one text, and what it means.
struct Cluster {
  std::string text = "Welcome | to the cluster\n";
  std::map<std::string, bool> pending;
  std::vector<int> gpus;
  Duration longest{};
};

Cluster MakeCluster(Dice& dice) {
  Cluster cluster;
  for (std::size_t i = 1 + dice.Below(8); i > 0; --i) {
    const std::string state =
        dice.Pick({"PENDING", "RUNNING", "NEW_STATE", "COMPLETED", "TIMEOUT"});
    const std::string prefix = dice.Pick({"ours-", "theirs-"});
    absl::StrAppend(&cluster.text, "job|", prefix, i, "|1|", state, "|None\n");
    if (prefix == "ours-" && state != "COMPLETED" && state != "TIMEOUT") {
      cluster.pending[absl::StrCat(i)] = state == "PENDING";
    }

    const int typed = static_cast<int>(dice.Below(9));
    const int plain = static_cast<int>(dice.Below(9));
    absl::StrAppendFormat(
        &cluster.text, "node|n%d|p*|64|a,b|gpu:a100:%d(S:0-1),nic:2,gpu:%d\n",
        i, typed, plain);
    cluster.gpus.push_back(typed + plain);

    const int minutes = static_cast<int>(1 + dice.Below(4000));
    absl::StrAppend(&cluster.text, "limit|p*|",
                    minutes < 1440 ? "" : absl::StrCat(minutes / 1440, "-"));
    absl::StrAppendFormat(&cluster.text, "%02d:%02d:00\n", minutes / 60 % 24,
                          minutes % 60);
    cluster.longest = std::max<Duration>(cluster.longest, minutes * 1min);
  }
  return cluster;
}

TEST(Properties, SlurmsOutputReadsBackAsItsJobsNodesAndLimits) {
  ForEachSeed([](Dice& dice) {
    const Cluster cluster = MakeCluster(dice);
    Cluster read;
    for (const auto& [name, job] : ParseQueue(cluster.text, "ours-")) {
      read.pending[name] = job.pending;
    }
    for (const SlurmNode& node : ParseNodes(cluster.text)) {
      read.gpus.push_back(node.gpus);
    }
    EXPECT_EQ(read.pending, cluster.pending);
    EXPECT_EQ(read.gpus, cluster.gpus);
    EXPECT_EQ(LongestTime(cluster.text, {}), cluster.longest);
  });
}

TEST(Properties, DamagedSlurmOutputGivesNoNegativeCountOrTime) {
  ForEachSeed([](Dice& dice) {
    const std::string text = dice.Mutate(MakeCluster(dice).text);
    EXPECT_LE(ParseQueue(text, "ours-").size(), Lines(text).size());
    for (const SlurmNode& node : ParseNodes(text)) {
      EXPECT_GE(std::min(node.cpus, node.gpus), 0);
    }
    EXPECT_GE(LongestTime(text, {}).value_or(Duration()).count(), 0);
    MeetsConstraint(dice.Mutate("[a*2&(b|c)],d"), {"a", "c"});
  });
}

TEST(Properties, AHostListExpandsToItsNodes) {
  ForEachSeed([](Dice& dice) {
    std::set<std::string> nodes;
    for (std::size_t left = dice.Below(40); left > 0; --left) {
      const std::string prefix = dice.Pick({"n", "n0", "r1-gpu"});
      nodes.insert(absl::StrCat(prefix, dice.Below(15)));
    }
    const std::string list = HostList(nodes);
    std::set<std::string> expanded;
    re2::StringPiece rest(list);
    for (std::string name, ranges; RE2::Consume(
             &rest, R"(([\w-]+)(?:\[([\d,-]+)\])?,?)", &name, &ranges);) {
      if (ranges.empty()) expanded.insert(name);
      for (const auto range : absl::StrSplit(ranges, ',', absl::SkipEmpty())) {
        const Strings ends = absl::StrSplit(range, '-');
        const int width = static_cast<int>(ends[0].size());
        for (int i = std::stoi(ends[0]); i <= std::stoi(ends.back()); ++i) {
          expanded.insert(absl::StrFormat("%s%0*d", name, width, i));
        }
      }
    }
    EXPECT_EQ(expanded, nodes) << list;
  });
}

}  // namespace
}  // namespace reprofarm
