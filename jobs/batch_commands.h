// What the launchers of all batch systems share.
#pragma once

#include <optional>
#include <thread>

#include "base/runner.h"
#include "base/time.h"
#include "jobs/launcher.h"

namespace reprofarm {

// Runs a batch system's commands, behind the site's prefix such as "ssh
// login1".
class BatchCommands {
 public:
  // `advice` ends the error for a command that is not installed. `clean` makes
  // the commands' environment from this process's.
  BatchCommands(Strings prefix, const char* advice,
                Environment (*clean)(Environment))
      : prefix_(std::move(prefix)), advice_(advice), clean_(clean) {}

  Completed Run(Strings argv);

  // Returns the standard output. BadInput if the command is not installed, and
  // Unavailable if it fails.
  absl::StatusOr<std::string> Query(const Strings& argv);
  // The same, with a few tries.
  absl::StatusOr<std::string> QueryPatiently(const Strings& argv);

 private:
  const Strings prefix_;
  const char* const advice_;
  Environment (*const clean_)(Environment);
  Runner runner_;
  std::optional<bool> prefix_is_shell_;
};

// Returns the lines that start with `mark`, each split at "|" into `count`
// fields after the mark.
std::vector<Strings> Records(absl::string_view text, absl::string_view mark,
                             int count);

// Returns the number that a field holds, or 0 if it holds something else.
int CountIn(const std::string& field);

// Returns all that a command wrote on both streams, as one line for a message.
std::string OutputAsLine(const Completed& command);

// Returns a compact host list such as "n[01-03,07],x", so that thousands of
// names fit in one argument.
std::string HostList(const std::set<std::string>& nodes);

// BadInput means that the command is not installed, so a retry would not help.
inline bool IsFinalAnswer(const absl::Status& status) {
  return status.ok() || absl::IsInvalidArgument(status);
}

// Calls `ask` until `settled` accepts its answer, at most three times.
template <typename Ask, typename Settled>
auto Retry(const Ask& ask, const Settled& settled) {
  for (int tries = 1;; ++tries) {
    auto answer = ask();
    if (settled(answer) || tries == 3) return answer;
    std::this_thread::sleep_for(tries * 1s);
  }
}

// Polls until these pilots, which have been cancelled, are gone.
absl::Status AwaitEnd(Launcher& launcher, const Strings& tokens);

}  // namespace reprofarm
