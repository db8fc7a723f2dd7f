#include "core/difference.h"

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "core/oracle.h"

namespace reprofarm {
namespace {

constexpr char kDiffers[] = "the output differs from that of ";
constexpr char kEqualLines[] = " lines that both outputs begin with]";

using LineList = std::vector<absl::string_view>;

std::size_t EqualLines(const LineList& one, const LineList& other) {
  std::size_t count = 0;
  while (count < std::min(one.size(), other.size()) &&
         SameOutput(std::string(one[count]), std::string(other[count])))
    ++count;
  return count;
}

std::string After(std::size_t skipped, const std::string& text) {
  if (skipped == 0) return text;
  const LineList lines = Lines(text);
  return absl::StrCat("[", skipped, kEqualLines, "\n",
                      skipped < lines.size()
                          ? text.substr(lines[skipped].data() - text.data())
                          : "");
}

}  // namespace

void RecordDifference(const std::string& reference, const std::string& expected,
                      const std::string& output, std::size_t most_bytes,
                      v1::Attempt& attempt) {
  const std::size_t skipped =
      std::max(expected.size(), output.size()) > most_bytes
          ? EqualLines(Lines(expected), Lines(output))
          : 0;
  attempt.set_outcome(v1::WRONG_ANSWER);
  attempt.set_signature(kDiffers + reference);
  attempt.clear_exit_status_only();
  attempt.set_output(Abridge(After(skipped, output), most_bytes));
  attempt.set_reference_output(Abridge(After(skipped, expected), most_bytes));
}

std::optional<Difference> DifferenceIn(const v1::Attempt& attempt) {
  static const RE2 kSkipped(R"(\[(\d{1,18}))" + RE2::QuoteMeta(kEqualLines));
  if (!attempt.signature().starts_with(kDiffers)) return std::nullopt;
  const LineList expected = Lines(attempt.reference_output());
  const std::size_t equal = EqualLines(expected, Lines(attempt.output()));
  Difference difference{.line = equal + 1};
  if (std::size_t skipped = 0;
      equal > 0 && RE2::FullMatch(Piece(expected[0]), kSkipped, &skipped))
    difference.line += skipped - 1;
  if (equal < expected.size())
    difference.expected = std::string(expected[equal]);
  return difference;
}

}  // namespace reprofarm
