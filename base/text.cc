#include "base/text.h"

#include <fnmatch.h>

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace reprofarm {
namespace {

// Swapping two adjacent characters counts as one edit.
std::size_t EditDistance(absl::string_view a, absl::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return absl::ascii_tolower(a[i]) == absl::ascii_tolower(b[j]);
  };
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < b.size(); ++j) {
      row[j + 1] =
          std::min({row[j] + 1, old[j + 1] + 1, old[j] + (same(i, j) ? 0 : 1)});
      if (i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j))
        row[j + 1] = std::min(row[j + 1], older[j - 1] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::vector<absl::string_view> Lines(absl::string_view text) {
  if (text.empty()) return {};
  std::vector<absl::string_view> lines =
      absl::StrSplit(absl::StripSuffix(text, "\n"), '\n');
  for (absl::string_view& line : lines) absl::ConsumeSuffix(&line, "\r");
  return lines;
}

std::string PlainSpacing(std::string text) {
  // The last alternative matches the no-break space of Latin-1.
  static const RE2 kSpace(
      R"(\xc2\xa0|\xe2\x80[\x80-\x8a\xaf]|\xe2\x81\x9f|\xe3\x80\x80|(^|[\x00-\x7f])\xa0+)",
      BytePatterns());
  static const RE2 kInvisible(
      R"(\xc2\xad|\xe2\x80[\x8b-\x8f]|\xe2\x81\xa0|\xef\xbb\xbf)",
      BytePatterns());
  static const RE2 kHyphen(R"(\xe2\x80[\x90\x91])", BytePatterns());
  if (std::ranges::all_of(text, absl::ascii_isascii)) return text;
  RE2::GlobalReplace(&text, kInvisible, "");
  RE2::GlobalReplace(&text, kSpace, R"(\1 )");
  RE2::GlobalReplace(&text, kHyphen, "-");
  return text;
}

std::string FirstLine(absl::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  return std::string(
      absl::StripAsciiWhitespace(text.substr(0, text.find('\n'))));
}

absl::StatusOr<Strings> SplitWords(absl::string_view text) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && absl::ascii_isspace(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes =
        c == '\\' && i + 1 < text.size() &&
        (quote == 0 ||
         (quote == '"' && absl::StrContains("\"\\", text[i + 1])));
    if (escapes) {
      words.back() += text[++i];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return BadInput("a quote is not closed in: ", text);
  return words;
}

std::string ShellQuote(absl::string_view word) {
  static const RE2 kPlain(R"([\w@%+=:,./-]+)", BytePatterns());
  if (RE2::FullMatch(Piece(word), kPlain)) return std::string(word);
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

std::string ShellJoin(const Strings& words) {
  return absl::StrJoin(words, " ", [](std::string* out, const std::string& w) {
    *out += ShellQuote(w);
  });
}

std::string NearName(absl::string_view name, const Strings& valid) {
  if (valid.empty()) return "";
  const auto distance = [&](const std::string& other) {
    return EditDistance(name, other);
  };
  const std::string& nearest = *std::ranges::min_element(valid, {}, distance);
  // Two edits turn a name of three letters into almost any other.
  if (distance(nearest) <= std::clamp<std::size_t>(
                               name.size() / 3, name.size() > 3 ? 2 : 1, 3) ||
      (name.size() > 2 && absl::StrContains(nearest, name))) {
    return nearest;
  }
  return "";
}

std::string Suggest(absl::string_view name, const Strings& valid) {
  if (valid.empty()) return "there is none";
  if (const std::string near = NearName(name, valid); !near.empty())
    return absl::StrCat("did you mean \"", near, "\"?");
  if (valid.size() > 30) return "none has a name like it";
  return absl::StrCat("choose from: ", absl::StrJoin(valid, ", "));
}

absl::Status Unknown(absl::string_view what, absl::string_view name,
                     const Strings& valid) {
  return BadInput("unknown ", what, " \"", name, "\"; ", Suggest(name, valid));
}

std::string Listed(const Strings& items) {
  if (items.size() < 2) return absl::StrJoin(items, "");
  return absl::StrCat(absl::StrJoin(items.begin(), items.end() - 1, ", "),
                      " and ", items.back());
}

std::string Count(std::uint64_t number, absl::string_view noun) {
  return absl::StrCat(number, " ", noun, number == 1 ? "" : "s");
}

std::string Printable(absl::string_view text) {
  // Matches well-formed UTF-8, except the C0 and C1 control characters and the
  // invisible ones that reverse or break a line: U+061C, U+200E, U+200F, U+2028
  // to U+202E, and U+2066 to U+2069.
  static const RE2 kGood(
      R"(((?:[\t\n\x20-\x7e]|\xc2[\xa0-\xbf]|[\xc3-\xd7\xd9-\xdf][\x80-\xbf])"
      R"(|\xd8[\x80-\x9b\x9d-\xbf]|\xe2\x80[\x80-\x8d\x90-\xa7\xaf-\xbf])"
      R"(|\xe2\x81[\x80-\xa5\xaa-\xbf]|\xe2[\x82-\xbf][\x80-\xbf])"
      R"(|\xe0[\xa0-\xbf][\x80-\xbf]|[\xe1\xe3-\xec\xee][\x80-\xbf]{2})"
      R"(|\xed[\x80-\x9f][\x80-\xbf]|\xef[\x80-\xbe][\x80-\xbf]|\xef\xbf[\x80-\xbd])"
      R"(|\xf0[\x90-\xbf][\x80-\xbf]{2}|[\xf1-\xf3][\x80-\xbf]{3})"
      R"(|\xf4[\x80-\x8f][\x80-\xbf]{2})+))",
      BytePatterns());
  // Most text is plain ASCII, and the pattern is slow on a long report.
  if (std::ranges::all_of(
          text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }))
    return std::string(text);
  std::string out;
  for (re2::StringPiece rest = Piece(text), good; !rest.empty();) {
    if (RE2::Consume(&rest, kGood, &good)) {
      out.append(good.data(), good.size());
      continue;
    }
    if (rest.substr(0, 2) != "\r\n") {
      absl::StrAppend(
          &out, "\\x",
          absl::Hex(static_cast<unsigned char>(rest[0]), absl::kZeroPad2));
    }
    rest.remove_prefix(1);
  }
  return out;
}

std::string Abridge(absl::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  return absl::StrCat(text.substr(0, limit / 2), "\n[... ", text.size() - limit,
                      " bytes cut ...]\n",
                      text.substr(text.size() - limit / 2));
}

bool IsAbridged(absl::string_view text) {
  return text.find(" bytes cut ...]\n") != absl::string_view::npos;
}

std::string Indent(absl::string_view text, absl::string_view prefix) {
  std::string out;
  for (const absl::string_view line : Lines(text)) {
    absl::StrAppend(&out, line.empty() ? "" : prefix, line, "\n");
  }
  return out;
}

bool GlobMatch(const std::string& glob, const std::string& text) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

RE2::Options BytePatterns() {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  return options;
}

absl::Status CheckPattern(const std::string& pattern) {
  const RE2 compiled(pattern, BytePatterns());
  if (compiled.ok()) return absl::OkStatus();
  return BadInput("bad pattern \"", pattern, "\": ", compiled.error());
}

std::string BytesText(std::uint64_t bytes) {
  if (bytes < 1000) return absl::StrCat(bytes, " B");
  double size = static_cast<double>(bytes) / 1e3;
  for (const char* unit : {"kB", "MB"}) {
    if (size < 999.5) return absl::StrFormat("%.3g %s", size, unit);
    size /= 1e3;
  }
  return absl::StrFormat("%.1f GB", size);
}

}  // namespace reprofarm
