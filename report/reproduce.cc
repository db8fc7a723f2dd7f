#include "report/reproduce.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "configs/embedded.h"
#include "core/difference.h"
#include "core/outcome.h"
#include "report/cell_text.h"

namespace reprofarm {
namespace {

// A pattern for `grep -P` that holds `expected` as whole tokens of one line.
std::string TokenPattern(const std::string& expected, bool offloading) {
  const Strings tokens = Tokens(expected);
  const auto is_word = [](const std::string& token) {
    return absl::ascii_isalnum(token.back()) || token.back() == '_';
  };
  std::string pattern;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string& token = tokens[i];
    if (i > 0) pattern += "[ \\t]*";
    const bool location =
        !offloading && i >= 2 && tokens[i - 1] == "=" &&
        (tokens[i - 2] == "dev" || tokens[i - 2] == "ran_on_host");
    const bool unsigned_number = absl::ascii_isdigit(token[0]);
    if (is_word(token))
      pattern += unsigned_number ? R"((?<![\w.+-]))" : R"((?<![\w.]))";
    pattern += location ? "[01]" : RE2::QuoteMeta(token);
    if (is_word(token)) pattern += R"((?!\w|\.\w))";
  }
  return pattern;
}

std::string Check(bool must_match, const std::string& options,
                  const std::string& pattern, const std::string& why) {
  return absl::StrCat("  if ", must_match ? "! " : "", "grep -aq", options,
                      " -e ", ShellQuote(pattern), " run.log; then fail ",
                      ShellQuote(why), "; fi\n");
}

std::string CheckLine(const Difference& difference) {
  if (!difference.expected) {
    return absl::StrCat(
        "  if [ -n \"$(sed -n ", difference.line,
        "= run.log)\" ]; then fail 'it prints more than the reference'; fi\n");
  }
  return absl::StrCat(
      "  if ! sed -n ", difference.line, "p run.log | grep -aqFx -e ",
      ShellQuote(*difference.expected), "; then fail ",
      ShellQuote(absl::StrCat("expected as line ", difference.line, ": ",
                              *difference.expected)),
      "; fi\n");
}

std::string Checks(const VariantView& view, const v1::Program& program) {
  const v1::Oracle oracle = view.OracleFor(program);
  const bool offloading = view.Offloads(program);
  std::string text =
      Check(false, "P",
            R"(_RESULT:? .*\] Test failed|^\s*RESULT\b.*\bcheck\s*=\s*fail)",
            "its result line says failed");
  for (const int code : oracle.skip_exits()) {
    absl::StrAppend(&text, "  if [ $status = ", code,
                    " ]; then unsure 'the program skipped itself'; fi\n");
  }
  absl::StrAppend(&text, "  if [ $status ", oracle.should_fail() ? "=" : "!=",
                  " 0 ]; then fail \"exit status $status\"; fi\n");
  if (offloading) {
    text += Check(
        false, "P",
        absl::StrCat(
            R"(\bran_on_host\s*=\s*1\b)",
            oracle.ignore_location() ? "" : R"(|\] Test \w+ on the host)"),
        "it ran on the host");
  }
  for (const std::string& expected : oracle.expect()) {
    text += Check(true, "P", TokenPattern(expected, offloading),
                  "expected: " + expected);
  }
  for (const std::string& pattern : oracle.reject())
    text += Check(false, "P", pattern, "the output matches " + pattern);
  if (!oracle.pattern().empty()) {
    text += Check(true, "zP",
                  "(?s)" + absl::StrReplaceAll(oracle.pattern(),
                                               {{"\n", "\\n"}, {"\r", "\\r"}}),
                  "the output does not match its dg-output pattern");
  }
  return text;
}

std::string Exports(const Environment& env) {
  std::string text;
  for (const auto& [name, value] : env)
    absl::StrAppend(&text, "export ", name, "=", ShellQuote(value), "\n");
  return text;
}

std::int64_t Seconds(Duration limit) {
  return std::chrono::ceil<std::chrono::seconds>(limit).count();
}

}  // namespace

std::string ReproduceScript(const VariantView& view, const Judged& judged,
                            const Cell& cell, const std::string& sources) {
  const v1::Program& program = judged.record.program();
  const Assessment& assessment = cell.assessment;
  const v1::Attempt& typical =
      *TypicalAttempt(AttemptsOf(judged.record, cell.variant), assessment);
  const std::string compiler = view.CompilerFor(program.kind()).command();
  const std::size_t words = SplitWords(compiler).value_or(Strings{}).size();
  Strings build = view.BuildCommand(program, "@RUNTIME@");
  Strings run = view.RunCommand(program);
  if (view.toolchain.runs_source()) {
    const auto launcher = run.begin() + view.toolchain.launcher_size();
    run.insert(
        run.erase(launcher, launcher + static_cast<std::ptrdiff_t>(words)),
        "./a.out");
    build = {"@HERE@/" + std::string(kPtxLauncher), "-o", "a.out", "-ldl"};
  } else {
    build.erase(build.begin(),
                build.begin() + static_cast<std::ptrdiff_t>(words));
  }
  const std::string& library = view.toolchain.runtime_library();
  Environment build_env;
  Apply(view.toolchain.env(), build_env);
  const int factor = view.campaign.confirm().hang_factor();
  const bool steady = assessment.failures == assessment.evidence;
  const std::optional<Difference> difference = DifferenceIn(typical);
  const std::string_view skeleton =
      EmbeddedFiles().at("bundle/reproduce.sh.in");
  return absl::StrReplaceAll(
      absl::string_view(skeleton.data(), skeleton.size()),
      {{"@SETUP@", view.toolchain.setup() + "\n" + Exports(build_env)},
       {"@COMPILER@", view.toolchain.runs_source() ? "cc" : compiler},
       {"@FIND_RUNTIME@",
        library.empty()
            ? ""
            : absl::StrCat(
                  "runtime=$(dirname \"$(\"${compiler[@]}\" -print-file-name=",
                  ShellQuote(library), ")\")")},
       {"@SOURCES@", ShellQuote(sources)},
       {"@FOLDER@", typical.shape() == v1::DEEP ? kDeepPath : "."},
       {"@BUILD@",
        absl::StrReplaceAll(ShellJoin(build), {{"@RUNTIME@", "\"$runtime\""},
                                               {"@HERE@", "\"$here\""}})},
       {"@BUILD_SECONDS@",
        absl::StrCat(Seconds(Duration(view.campaign.limits().build_ms())))},
       {"@BUILD_FAILS@", IsBuildFailure(assessment.outcome) ? "yes" : "no"},
       {"@ENVIRONMENT@", Exports(view.RunEnvironment(program))},
       {"@RUN@", ShellJoin(run)},
       {"@RUN_SECONDS@",
        absl::StrCat(Seconds(view.RunLimit(program) * factor))},
       {"@TRIES@",
        absl::StrCat(steady ? 1 : 2 * view.campaign.confirm().max_attempts())},
       // A reference's output is compared with standard output alone.
       {"@ERRORS@", difference ? "run-errors.log" : "&1"},
       {"@CHECKS@",
        Checks(view, program) + (difference ? CheckLine(*difference) : "")}});
}

}  // namespace reprofarm
