#include "jobs/batch_commands.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace reprofarm {
namespace {

// sbatch retries for two minutes when the job table is full.
constexpr Duration kCommandLimit = 150s;
constexpr Duration kCancelPatience = 45s;
constexpr Duration kCleanUpPatience = 5s;

}  // namespace

Completed BatchCommands::Run(Strings argv) {
  const auto run = [&](const Strings& words) {
    Strings whole = prefix_;
    Append(whole, words);
    return runner_.Run({.argv = whole,
                        .env = clean_(CurrentEnvironment()),
                        .limits = {.time_ms = kCommandLimit.count()}});
  };
  if (!prefix_.empty() && !prefix_is_shell_) {
    // ssh passes its arguments through a shell, so they need quoting, while
    // sudo does not. A test command shows which kind this prefix is.
    Completed probe = run({"echo", "'word'"});
    if (!probe.Succeeded()) return probe;
    prefix_is_shell_ = probe.out.find("'word'") == std::string::npos;
  }
  if (prefix_is_shell_.value_or(false))
    std::ranges::transform(argv, argv.begin(), ShellQuote);
  return run(argv);
}

absl::StatusOr<std::string> BatchCommands::Query(const Strings& argv) {
  Completed done = Run(argv);
  if (done.Succeeded()) return std::move(done.out);
  const std::string cause = OutputAsLine(done);
  if (done.status.ending == Ending::kNotStarted) {
    return BadInput(cause, "; ",
                    prefix_.empty() ? advice_ : "check the key \"prefix\"");
  }
  return absl::UnavailableError(absl::StrCat(
      argv[0], " failed: ", cause.empty() ? Describe(done.status) : cause));
}

absl::StatusOr<std::string> BatchCommands::QueryPatiently(const Strings& argv) {
  return Retry(
      [&] { return Query(argv); },
      [](const auto& answer) { return IsFinalAnswer(answer.status()); });
}

std::vector<Strings> Records(absl::string_view text, absl::string_view mark,
                             int count) {
  std::vector<Strings> records;
  for (absl::string_view line : Lines(text)) {
    if (!absl::ConsumePrefix(&line, mark)) continue;
    Strings fields = absl::StrSplit(line, absl::MaxSplits('|', count - 1));
    if (std::ssize(fields) == count) records.push_back(std::move(fields));
  }
  return records;
}

int CountIn(const std::string& field) {
  int count = 0;
  return absl::SimpleAtoi(field, &count) ? count : 0;
}

std::string OutputAsLine(const Completed& command) {
  Strings lines;
  // Each stream is shortened separately, so that a long banner in one cannot
  // push out the other.
  for (const std::string* stream : {&command.err, &command.out}) {
    const std::string text = Abridge(Printable(*stream), 1000);
    for (absl::string_view line : Lines(text)) {
      line = absl::StripAsciiWhitespace(line);
      if (!line.empty()) lines.emplace_back(line);
    }
  }
  return absl::StrJoin(lines, "; ");
}

std::string HostList(const std::set<std::string>& nodes) {
  static const RE2 kNumbered(R"((.*?)(\d{1,9}))");
  // Groups the nodes by their prefix and their number of digits.
  std::map<std::pair<std::string, int>, std::vector<int>> groups;
  Strings parts;
  for (const std::string& node : nodes) {
    std::string prefix;
    std::string digits;
    if (RE2::FullMatch(node, kNumbered, &prefix, &digits)) {
      groups[{prefix, digits.size()}].push_back(std::stoi(digits));
    } else {
      parts.push_back(node);
    }
  }
  for (const auto& [key, numbers] : groups) {
    const auto& [prefix, width] = key;
    Strings ranges;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const std::size_t first = i;
      while (i + 1 < numbers.size() && numbers[i + 1] == numbers[i] + 1) ++i;
      ranges.push_back(absl::StrFormat("%0*d", width, numbers[first]));
      if (i > first)
        absl::StrAppendFormat(&ranges.back(), "-%0*d", width, numbers[i]);
    }
    parts.push_back(
        numbers.size() == 1
            ? prefix + ranges[0]
            : absl::StrCat(prefix, "[", absl::StrJoin(ranges, ","), "]"));
  }
  return absl::StrJoin(parts, ",");
}

absl::Status AwaitEnd(Launcher& launcher, const Strings& tokens) {
  const Instant began = Now();
  const Instant deadline = began + kCancelPatience;
  for (Duration nap = 100ms; Now() < deadline;
       nap = std::min<Duration>(2 * nap, 10s)) {
    std::this_thread::sleep_for(nap);
    ASSIGN_OR_RETURN(const JobStates left, launcher.Poll());
    if (std::ranges::none_of(tokens, [&](const std::string& token) {
          return left.contains(token) &&
                 !(left.at(token).ending && Now() - began > kCleanUpPatience);
        })) {
      return absl::OkStatus();
    }
  }
  return absl::DeadlineExceededError("the cancelled pilots have not ended yet");
}

}  // namespace reprofarm
