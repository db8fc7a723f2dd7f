#include "programs/offtarget.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace reprofarm {
namespace {

// Each bullet by its name in lower case, joined with its indented lines.
std::map<std::string, std::string> Bullets(const SourceText& text,
                                           v1::Program& program) {
  static const RE2 kTitle(R"((?i)[\s*]*#+\s*finding\s*:\s*(.*\S)\s*)",
                          BytePatterns());
  static const RE2 kBullet(
      R"((\s*(?:\* )?\s*)- \**([A-Za-z ]+?)\**\s*:\**\s*(.*))", BytePatterns());
  std::map<std::string, std::string> bullets;
  std::string* open = nullptr;
  std::size_t indent = 0;
  for (const SourceText::Comment& comment : text.comments) {
    if (comment.line >= text.first_statement) break;
    std::string lead;
    std::string name;
    std::string value;
    if (RE2::FullMatch(comment.text, kBullet, &lead, &name, &value)) {
      open = &(bullets[absl::AsciiStrToLower(name)] = value);
      indent = lead.size();
    } else if (const std::size_t start = comment.text.find_first_not_of(" \t*");
               open != nullptr && start != std::string::npos &&
               (start > indent || comment.text.starts_with('\t'))) {
      absl::StrAppend(open, " ",
                      absl::StripAsciiWhitespace(comment.text.substr(start)));
    } else {
      open = nullptr;
      if (RE2::FullMatch(comment.text, kTitle, &value) &&
          program.title().empty()) {
        program.set_title(value);
      }
    }
  }
  return bullets;
}

// The `name= value` pairs that open the text or stand in its first backquotes.
Strings ExpectedLines(const std::string& text) {
  const std::string number = R"([-+]?(?:\d+\.\d+|\.?\d+)(?:[eEdD][-+]?\d+)?)";
  const std::string pair =
      absl::StrCat(R"([A-Za-z_][\w%]*(?:\([\w,:]+\))?\s*=\s*(?:)", number,
                   R"(|[A-Za-z_]\w*)\b(?:\s+(?:)", number, R"(|[TF])\b)*)");
  const std::string pairs =
      absl::StrCat(R"((?:RESULT\s+)?)", pair, R"((?:,?\s+)", pair, ")*");
  static const RE2 kOpening("^(" + pairs + ")", BytePatterns());
  static const RE2 kQuoted("`\\s*((?:\\w+ )*" + pairs + ")\\s*`",
                           BytePatterns());
  static const RE2 kNext(
      "^(?:,|\\s|and|then)*`\\s*((?:\\w+ )*" + pairs + ")\\s*`",
      BytePatterns());
  std::string found;
  // A comma may be the prose's own, so the pairs around it are sought apart.
  if (RE2::PartialMatch(text, kOpening, &found))
    return absl::StrSplit(found, ", ");
  Strings lines;
  re2::StringPiece rest(text);
  for (bool more = RE2::FindAndConsume(&rest, kQuoted, &found); more;
       more = RE2::Consume(&rest, kNext, &found)) {
    lines.push_back(found);
  }
  return lines;
}

absl::StatusOr<Strings> BuildFlags(const std::string& text) {
  static const RE2 kQuoted("^\\s*`([^`]*)`", BytePatterns());
  if (std::string quoted; RE2::PartialMatch(text, kQuoted, &quoted))
    return SplitWords(quoted);
  Strings flags;
  for (absl::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" \t"), absl::SkipEmpty())) {
    if (word.size() < 2 || word[0] != '-') break;
    const bool last =
        absl::ConsumeSuffix(&word, ".") || absl::ConsumeSuffix(&word, ";");
    flags.emplace_back(absl::StripSuffix(word, ","));
    if (last) break;
  }
  return flags;
}

}  // namespace

absl::Status ReadOffTargetHeader(Draft& draft) {
  std::map<std::string, std::string> bullets =
      Bullets(draft.main->text, draft.program);
  for (const std::string& line : ExpectedLines(bullets["expected"])) {
    draft.program.mutable_oracle()->add_expect(line);
  }
  ASSIGN_OR_RETURN(const Strings flags, At(draft.main->path.string(),
                                           BuildFlags(bullets["build flags"])));
  if (!flags.empty()) AddFlags(flags, "", draft);
  return absl::OkStatus();
}

absl::Status SplitParts(Draft& draft) {
  static const RE2 kMarker(
      R"((?i)(?:\xef\xbb\xbf)?\s*(?:!|//)\s?@file\s+(.*\S)\s*)",
      BytePatterns());
  const Source& main = *draft.main;
  if (main.content.find('@') == std::string::npos) return absl::OkStatus();
  std::vector<std::pair<std::string, std::string>> parts = {
      {main.path.filename(), ""}};
  int number = 0;
  for (const absl::string_view line : Lines(main.content)) {
    ++number;
    std::string name;
    if (!RE2::FullMatch(Piece(line), kMarker, &name)) {
      absl::StrAppend(&parts.back().second, line, "\n");
      continue;
    }
    // What comes before the first marker is a file only if it holds code.
    if (number <= main.text.first_statement && parts.size() == 1 &&
        !draft.split)
      parts.clear();
    draft.split = true;
    if (!StaysInside(name) ||
        std::ranges::count(parts, name, [](const auto& p) { return p.first; }) >
            0) {
      return BadInput(main.path.string(), ":", number, ": the name \"", name,
                      "\" is used twice or leaves the program's folder");
    }
    parts.emplace_back(name, "");
  }
  if (!draft.split) return absl::OkStatus();
  draft.sources_named = true;
  std::erase(draft.compiled, draft.main);
  for (auto& [name, content] : parts) {
    const bool is_source = !LanguageOf(name).empty();
    draft.parts.push_back(MakeSource(Absolute(main.path.parent_path() / name),
                                     std::move(content),
                                     is_source ? name : main.path.string()));
    if (draft.parts.back()->outline.has_main && is_source) {
      draft.program.mutable_kind()->set_language(LanguageOf(name));
    }
  }
  for (const SourcePtr& part : draft.parts) {
    const bool included =
        std::ranges::any_of(draft.parts, [&](const SourcePtr& other) {
          return std::ranges::any_of(
              other->outline.includes, [&](const Outline::Include& include) {
                return Absolute(other->path.parent_path() / include.name) ==
                       part->path;
              });
        });
    if (!included && !LanguageOf(part->path).empty())
      draft.compiled.push_back(part);
  }
  return absl::OkStatus();
}

}  // namespace reprofarm
