#include "programs/markup.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/environment.h"
#include "base/status.h"
#include "base/time.h"

namespace reprofarm {
namespace {

const Strings& MarkupKeys() {
  static const Strings kKeys = {"farm-expect", "farm-reject",    "farm-flags",
                                "farm-env",    "farm-sources",   "farm-timeout",
                                "farm-needs",  "farm-skip-exit", "farm-control",
                                "farm-title",  "farm-spec"};
  return kKeys;
}

Strings Items(const std::string& value) {
  return absl::StrSplit(absl::AsciiStrToLower(value), absl::ByAnyChar(", \t"),
                        absl::SkipEmpty());
}

absl::Status AddNeeds(const std::string& value, v1::Oracle& oracle) {
  const Strings valid = {"device", "separate-memory", "unified-memory"};
  for (const std::string& need : Items(value)) {
    if (!Contains(valid, need)) return Unknown("need", need, valid);
    oracle.add_needs(need);
  }
  return absl::OkStatus();
}

absl::Status AddSkipExits(const std::string& value, v1::Oracle& oracle) {
  for (const std::string& item : Items(value)) {
    int code = 0;
    if (!absl::SimpleAtoi(item, &code) || code < 1 || code > 255) {
      return BadInput("\"", item, "\" is not an exit status from 1 to 255");
    }
    oracle.add_skip_exits(code);
  }
  return absl::OkStatus();
}

// The keys whose value is a list of words.
absl::Status ApplyWord(const std::string& key, const std::string& word,
                       SourceTree& tree, Draft& draft) {
  if (key == "sources") return AddSource(word, tree, draft);
  if (key == "env") {
    ASSIGN_OR_RETURN(const auto variable, ParseAssignment(word));
    SetVariable(variable.first, variable.second, draft.program);
    return absl::OkStatus();
  }
  const fs::path control = Absolute(draft.main->path.parent_path() / word);
  if (!IsFile(control)) return NoSuchPath(control);
  draft.controls.push_back(control);
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplyMarkup(const std::string& key, const std::string& value,
                         const Strings& families, SourceTree& tree,
                         Draft& draft) {
  v1::Program& program = draft.program;
  v1::Oracle& oracle = *program.mutable_oracle();
  std::string family;
  const bool is_flags =
      RE2::FullMatch(key, R"(flags(?:\[\s*(.+?)\s*\])?)", &family);
  if (!is_flags && !Contains(MarkupKeys(), "farm-" + key)) {
    return Unknown("key", "farm-" + key, MarkupKeys());
  }
  if (value.empty()) return BadInput("farm-", key, " has no value");

  if (key == "expect") {
    oracle.add_expect(value);
  } else if (key == "reject") {
    RETURN_IF_ERROR(CheckPattern(value));
    oracle.add_reject(value);
  } else if (key == "title") {
    program.set_title(value);
  } else if (key == "spec") {
    program.add_spec(value);
  } else if (key == "needs") {
    return AddNeeds(value, oracle);
  } else if (key == "skip-exit") {
    return AddSkipExits(value, oracle);
  } else if (key == "timeout") {
    ASSIGN_OR_RETURN(const Duration limit, ParseDuration(value));
    program.set_timeout_ms(limit.count());
  } else {
    ASSIGN_OR_RETURN(const Strings words, SplitWords(value));
    if (!is_flags) {
      for (const std::string& word : words) {
        RETURN_IF_ERROR(ApplyWord(key, word, tree, draft));
      }
    } else if (family.empty() || Contains(families, family)) {
      AddFlags(words, family, draft);
    } else {
      return Unknown("family", family, families);
    }
  }
  return absl::OkStatus();
}

absl::Status ReadMarkup(const Strings& families, SourceTree& tree,
                        Draft& draft) {
  static const RE2 kComment(
      R"((?i)[\s/*!<>]*farm[-_]([\w-]+(?:\[[^\]]*\])?)\s*(:?)\s*(.*?)\s*)",
      BytePatterns());
  for (const SourceText::Comment& comment : draft.main->text.comments) {
    std::string key;
    std::string colon;
    std::string value;
    if (!RE2::FullMatch(comment.text, kComment, &key, &colon, &value)) continue;
    absl::AsciiStrToLower(&key);
    const std::string where =
        absl::StrCat(draft.main->path.string(), ":", comment.line);
    if (!colon.empty()) {
      RETURN_IF_ERROR(
          At(where, ApplyMarkup(key, value, families, tree, draft)));
    } else if (Contains(MarkupKeys(), "farm-" + key.substr(0, key.find('[')))) {
      // Passing over it would leave the program unchecked, and unnoticed.
      return BadInput(where, ": farm-", key, " needs a colon after it");
    }
  }
  return absl::OkStatus();
}

}  // namespace reprofarm
