// Completion, by pressing Tab in real shells.

#include "absl/strings/str_cat.h"
#include "tests/e2e/farm.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;

class Completion : public Farm,
                   public testing::WithParamInterface<std::string> {
 protected:
  // Types each line after "reprofarm ", and returns the arguments that the
  // shell then had.
  Strings Type(const Strings& lines) {
    const bool bash = GetParam() == "bash";
    Write("functions/_reprofarm", Call({"completion", GetParam()}).out);
    WriteScript("bin/reprofarm", R"(echo "$*" >>typed)");
    Write(".bashrc", "source functions/_reprofarm\n");
    Write(".zshrc",
          "fpath=(~/functions $fpath); autoload compinit; compinit -u\n");
    std::string keys;
    for (const std::string& line : lines)
      absl::StrAppend(&keys, "reprofarm ", line, "\n");
    Write("keys", keys + "exit 0\n");
    env()["PATH"] = Path("bin").string() + ":" + env()["PATH"];
    env()["TERM"] = "vt100";
    EXPECT_THAT(Execute({"sh", "-c", R"(script -qec "$0" /dev/null <keys)",
                         bash ? "bash -i" : "zsh -d -i"}),
                Exits(0));
    const std::string typed = Read("typed");
    Strings result;
    for (const absl::string_view line : Lines(typed)) result.emplace_back(line);
    return result;
  }

  Strings Matches(const Strings& arguments, const char* pattern) {
    const std::string help = Call(arguments).out;
    re2::StringPiece text(help);
    Strings found;
    for (std::string word; RE2::FindAndConsume(&text, pattern, &word);)
      found.push_back(word);
    return found;
  }
};

TEST_P(Completion, TabCompletesCommandsFlagsAndValues) {
  Write("my programs/a.c", "");
  Write("results/old.jsonl", "");
  Write("results.txt", "");
  EXPECT_THAT(
      Type({"doc\t", "--vers\t", "run --dry\t", "run --site si\t",
            "run --site=si\t", "run --fresh my\ta\t", "run --mode uni\t",
            "export --format=ju\t", "status --state res\tx", "completion z\t",
            "run --name si\t", "worker --pil\t", "serve --dry\t"}),
      testing::ElementsAre("doctor", "--version", "run --dry-run",
                           "run --site site.toml", "run --site=site.toml",
                           "run --fresh my programs/a.c", "run --mode unified",
                           "export --format=junit", "status --state results/x",
                           "completion zsh", "run --name si", "worker --pil",
                           "serve --dry"));
}

TEST_P(Completion, ScriptHasEveryCommandAndFlagOfTheHelp) {
  const std::string script = Call({"completion", GetParam()}).out;
  const Strings commands = Matches({"--help"}, R"(\n  ([a-z]+)  )");
  EXPECT_THAT(commands, testing::IsSupersetOf({"run", "completion"}));
  for (const std::string& command : commands) {
    const std::size_t start = script.find("    " + command + ")\n");
    ASSERT_NE(start, std::string::npos) << command;
    const std::string branch =
        script.substr(start, script.find(";;", start) - start);
    for (const std::string& flag :
         Matches({command, "--help"}, R"(\n +(--[a-z-]+))")) {
      EXPECT_THAT(branch, testing::HasSubstr(flag)) << command;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Shells, Completion, testing::Values("bash", "zsh"),
                         [](const auto& shell) { return shell.param; });

using CompletionInput = Farm;

TEST_F(CompletionInput, AnotherShellIsBadInput) {
  EXPECT_THAT(Call({"completion", "tcsh"}),
              AllOf(Exits(2), Reports("unknown shell")));
  EXPECT_THAT(Call({"completion"}), Exits(2));
}

}  // namespace
}  // namespace reprofarm::e2e
