#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "re2/re2.h"

namespace reprofarm {

using Strings = std::vector<std::string>;

template <typename Range, typename Value>
bool Contains(const Range& range, const Value& value) {
  for (const auto& element : range) {
    if (element == value) return true;
  }
  return false;
}

template <typename Range>
Strings ToStrings(const Range& range) {
  return {range.begin(), range.end()};
}

template <typename Range>
void Append(Strings& to, const Range& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// Splits at LF or CRLF. A final line break does not add an empty line.
std::vector<absl::string_view> Lines(absl::string_view text);

// Replaces Unicode's special spaces and hyphens by the ASCII ones. They come
// with text that was pasted from a browser or a word processor.
std::string PlainSpacing(std::string text);

// The first line that is not blank, trimmed.
std::string FirstLine(absl::string_view text);

// Splits flags as a shell would, honouring quotes and expanding nothing.
absl::StatusOr<Strings> SplitWords(absl::string_view text);

// Text that a POSIX shell reads back as exactly these words.
std::string ShellQuote(absl::string_view word);
std::string ShellJoin(const Strings& words);

// The valid name that `name` may be a slip for; empty if none is near it.
std::string NearName(absl::string_view name, const Strings& valid);

// Returns "did you mean ...?" if a valid name is similar, and otherwise a list
// of the valid names.
std::string Suggest(absl::string_view name, const Strings& valid);

// Returns the BadInput error that `name` is not a valid `what`, with a
// suggestion from `valid`.
absl::Status Unknown(absl::string_view what, absl::string_view name,
                     const Strings& valid);

// "a, b and c".
std::string Listed(const Strings& items);

// "1 cell", "2 cells".
std::string Count(std::uint64_t number, absl::string_view noun);

// Escapes invalid UTF-8 and control characters as \xNN, so that a program's
// output cannot control a terminal. Line feeds and tabs are kept.
std::string Printable(absl::string_view text);

// Shortens text to about `limit` bytes. It keeps the start and the end, and
// marks the cut between them.
std::string Abridge(absl::string_view text, std::size_t limit);

// True if the text holds such a mark.
bool IsAbridged(absl::string_view text);

std::string Indent(absl::string_view text, absl::string_view prefix);

bool GlobMatch(const std::string& glob, const std::string& text);

// RE2 options for text of any encoding. Each byte counts as one character.
RE2::Options BytePatterns();

// Bad input unless `pattern` is a valid RE2 expression.
absl::Status CheckPattern(const std::string& pattern);

// RE2 has its own view type in older releases.
inline re2::StringPiece Piece(absl::string_view text) {
  return {text.data(), text.size()};
}

// Rounded for people: "1.5 MB".
std::string BytesText(std::uint64_t bytes);

}  // namespace reprofarm
