#include "programs/dejagnu_reader.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/status.h"
#include "core/dejagnu.h"

namespace reprofarm {
namespace {

using v1::Directive;

// They check GCC's diagnostics and dumps, which say nothing of a run.
bool ChecksDiagnostics(const std::string& name) {
  return Contains(
      Strings{"note", "warning", "bogus", "message", "optimized", "missed",
              "final", "line", "prune-output", "excess-errors", "regexp",
              "allow-blank-lines-in-output", "begin-multiline-output",
              "end-multiline-output"},
      name);
}

// The words of the directive that starts at `text`, which is at its brace.
absl::StatusOr<Strings> DirectiveWords(absl::string_view text) {
  // What follows on the line may hold braces too, so the first end that fits
  // wins.
  for (std::size_t end = text.find('}'); end != absl::string_view::npos;
       end = text.find('}', end + 1)) {
    if (text[end - 1] == '\\') continue;
    absl::StatusOr<Strings> words = TclWords(text.substr(1, end - 1));
    if (words.ok()) return words;
  }
  return BadInput("a brace or quote of this directive is not closed");
}

absl::Status SetSelector(const std::string& selector, Directive& directive) {
  directive.set_selector(std::string(absl::StripAsciiWhitespace(selector)));
  return EvaluateSelector(selector, [](const std::string&) { return true; })
      .status();
}

// `{ target S }`, `{ xfail S }` or `{ target S xfail S }`.
struct Qualifier {
  std::string target;
  std::string xfail;
};

absl::StatusOr<Qualifier> ReadQualifier(const Strings& arguments,
                                        std::size_t index) {
  Qualifier qualifier;
  if (index >= arguments.size()) return qualifier;
  ASSIGN_OR_RETURN(const Strings words, TclWords(arguments[index]));
  std::string* part = nullptr;
  for (const std::string& word : words) {
    const std::string lower = absl::AsciiStrToLower(word);
    if (lower == "target" || lower == "xfail") {
      part = lower == "target" ? &qualifier.target : &qualifier.xfail;
    } else if (part == nullptr) {
      return BadInput("expected { target ... } or { xfail ... }, not {",
                      arguments[index], "}");
    } else {
      const bool plain = word.find_first_of(" \t{") == std::string::npos;
      absl::StrAppend(part, part->empty() ? "" : " ",
                      plain ? word : "{" + word + "}");
    }
  }
  return qualifier;
}

class Reader {
 public:
  Reader(SourceTree& tree, Draft& draft) : tree_(tree), draft_(draft) {}

  absl::Status Read(const std::string& name, const Strings& arguments) {
    if (ChecksDiagnostics(name)) {
      test().set_unchecked_diagnostics(true);
      return absl::OkStatus();
    }
    if (name.starts_with("require-") && name != "require-effective-target") {
      return SetSelector(name.substr(8), Add(Directive::REQUIRE));
    }
    // It adds flags that only some other processors need.
    if (name == "add-options") return absl::OkStatus();
    if (arguments.empty()) return BadInput("dg-", name, " needs an argument");
    if (name == "do") return Do(arguments);
    if (name == "require-effective-target") return Require(arguments);
    if (name == "options") return Options(Directive::OPTIONS, arguments);
    if (name == "additional-options")
      return Options(Directive::MORE_OPTIONS, arguments);
    if (name == "additional-sources") return Sources(arguments[0]);
    if (name == "skip-if") return Conditional(Directive::SKIP, arguments);
    if (name == "shouldfail")
      return Conditional(Directive::SHOULD_FAIL, arguments);
    if (name == "xfail-if")
      return Conditional(Directive::XFAIL_BUILD, arguments);
    if (name == "xfail-run-if")
      return Conditional(Directive::XFAIL_RUN, arguments);
    if (name == "output") return Output(arguments);
    if (name == "error") return Error(arguments);
    if (name == "set-target-env-var") return Variable(arguments);
    if (name == "timeout" || name == "timeout-factor")
      return Timeout(name, arguments[0]);
    return Unknown(
        "directive", "dg-" + name,
        {"dg-do", "dg-options", "dg-additional-options",
         "dg-additional-sources", "dg-require-effective-target", "dg-skip-if",
         "dg-shouldfail", "dg-xfail-if", "dg-xfail-run-if", "dg-output",
         "dg-set-target-env-var", "dg-timeout"});
  }

  absl::Status Finish() {
    if (action_ != "run")
      return absl::NotFoundError("not meant to run (dg-do " + action_ + ")");
    if (!run_.target.empty())
      RETURN_IF_ERROR(SetSelector(run_.target, Add(Directive::REQUIRE)));
    if (!run_.xfail.empty())
      RETURN_IF_ERROR(SetSelector(run_.xfail, Add(Directive::XFAIL_RUN)));
    return At("dg-output", CheckPattern(pattern_));
  }

  v1::DejaGnu& test() { return *draft_.program.mutable_dejagnu(); }

 private:
  Directive& Add(Directive::Action action, const Strings& values = {}) {
    Directive& directive = *test().add_directives();
    directive.set_action(action);
    directive.mutable_values()->Assign(values.begin(), values.end());
    return directive;
  }

  absl::Status AddFor(const std::string& target, Directive::Action action,
                      const Strings& values) {
    Directive& directive = Add(action, values);
    return target.empty() ? absl::OkStatus() : SetSelector(target, directive);
  }

  // The last dg-do decides.
  absl::Status Do(const Strings& arguments) {
    const Strings actions = {"run", "link", "assemble", "compile",
                             "preprocess"};
    action_ = absl::AsciiStrToLower(arguments[0]);
    if (!Contains(actions, action_)) return Unknown("action", action_, actions);
    ASSIGN_OR_RETURN(run_, ReadQualifier(arguments, 1));
    return absl::OkStatus();
  }

  absl::Status Require(const Strings& arguments) {
    ASSIGN_OR_RETURN(const Qualifier only, ReadQualifier(arguments, 1));
    return SetSelector(
        only.target.empty()
            ? arguments[0]
            : absl::StrCat("{ ! { ", only.target, " } } || ", arguments[0]),
        Add(Directive::REQUIRE));
  }

  absl::Status Options(Directive::Action action, const Strings& arguments) {
    ASSIGN_OR_RETURN(const Strings words, SplitWords(arguments[0]));
    ASSIGN_OR_RETURN(const Qualifier only, ReadQualifier(arguments, 1));
    return AddFor(
        only.target, action,
        AnchorFlags(words, draft_.main->path.parent_path(), draft_.search));
  }

  absl::Status Sources(const std::string& list) {
    ASSIGN_OR_RETURN(const Strings names, TclWords(list));
    for (const std::string& name : names)
      RETURN_IF_ERROR(AddSource(name, tree_, draft_));
    return absl::OkStatus();
  }

  // COMMENT [SELECTOR [WITH-OPTIONS [WITHOUT-OPTIONS]]]
  absl::Status Conditional(Directive::Action action, const Strings& arguments) {
    Directive& directive =
        Add(action,
            {"dg-skip-if" + (arguments[0].empty() ? "" : ": " + arguments[0])});
    if (arguments.size() > 1)
      RETURN_IF_ERROR(SetSelector(arguments[1], directive));
    for (std::size_t i = 2; i < std::min<std::size_t>(arguments.size(), 4);
         ++i) {
      ASSIGN_OR_RETURN(const Strings patterns, TclWords(arguments[i]));
      for (const std::string& pattern : patterns) {
        *(i == 2 ? directive.add_with() : directive.add_without()) = pattern;
      }
    }
    return absl::OkStatus();
  }

  absl::Status Output(const Strings& arguments) {
    ASSIGN_OR_RETURN(const Qualifier only, ReadQualifier(arguments, 1));
    // Where a piece is known not to match, the rest is still checked.
    const std::string target =
        only.xfail.empty()
            ? only.target
            : absl::StrCat(
                  only.target.empty() ? "" : "{ " + only.target + " } && ",
                  "{ ! { ", only.xfail, " } }");
    pattern_ += arguments[0];
    return AddFor(target, Directive::OUTPUT, {arguments[0]});
  }

  // PATTERN [COMMENT [QUALIFIER]]: where it applies, there is nothing to run.
  absl::Status Error(const Strings& arguments) {
    test().set_unchecked_diagnostics(true);
    ASSIGN_OR_RETURN(const Qualifier only, ReadQualifier(arguments, 2));
    if (!only.xfail.empty()) return absl::OkStatus();
    return AddFor(only.target, Directive::SKIP,
                  {"it expects an error (dg-error)"});
  }

  absl::Status Variable(const Strings& arguments) {
    if (arguments.size() != 2 || !IsVariableName(arguments[0])) {
      return BadInput("dg-set-target-env-var takes a name and a value");
    }
    Add(Directive::ENV, arguments);
    return absl::OkStatus();
  }

  absl::Status Timeout(const std::string& name, const std::string& text) {
    double number = 0;
    if (!absl::SimpleAtod(text, &number) || !(number > 0 && number < 1e6)) {
      return BadInput("dg-", name, " takes a positive number, not \"", text,
                      "\"");
    }
    if (name == "timeout") {
      draft_.program.set_timeout_ms(static_cast<std::int64_t>(number * 1000));
    } else {
      test().set_timeout_factor(number);
    }
    return absl::OkStatus();
  }

  SourceTree& tree_;
  Draft& draft_;
  std::string action_ = "run";
  Qualifier run_;
  std::string pattern_;
};

// The nearest folder called "testsuite" above `file` that holds DejaGnu's
// drivers.
std::optional<fs::path> SuiteOf(const fs::path& file) {
  for (fs::path folder = file.parent_path(); folder != folder.root_path();
       folder = folder.parent_path()) {
    if (folder.filename() == "testsuite" && IsFolder(folder / "lib"))
      return folder;
  }
  return std::nullopt;
}

}  // namespace

absl::Status ReadDejaGnu(SourceTree& tree, Draft& draft) {
  static const RE2 kStart(R"((?i)(\{[ \t]*dg-[a-z]))", BytePatterns());
  const Source& main = *draft.main;
  const std::optional<fs::path> suite = SuiteOf(main.path);
  if (!suite && !RE2::PartialMatch(main.content, kStart))
    return absl::OkStatus();
  Reader reader(tree, draft);
  reader.test();
  // DejaGnu builds just what a test names, and adds these two folders.
  draft.sources_named = true;
  if (suite) {
    draft.fallback = {suite->parent_path(),
                      suite->parent_path().parent_path() / "include"};
    if (main.path.lexically_relative(*suite).parent_path().native().find(
            "oacc") != std::string::npos) {
      draft.program.mutable_kind()->set_model("openacc");
    }
  }
  int number = 0;
  for (const absl::string_view line : Lines(main.content)) {
    ++number;
    re2::StringPiece start;
    if (!RE2::PartialMatch(Piece(line), kStart, &start)) continue;
    const std::string where = absl::StrCat(main.path.string(), ":", number);
    ASSIGN_OR_RETURN(
        const Strings words,
        At(where, DirectiveWords(line.substr(start.data() - line.data()))));
    const absl::Status status =
        reader.Read(absl::AsciiStrToLower(words[0].substr(3)),
                    {words.begin() + 1, words.end()});
    RETURN_IF_ERROR(At(where, status));
  }
  const absl::Status status = reader.Finish();
  return absl::IsNotFound(status) ? status : At(main.path.string(), status);
}

}  // namespace reprofarm
