#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <ostream>
#include <string>

#include "base/environment.h"
#include "base/files.h"

namespace reprofarm::e2e {

// Polls `condition`. False if it does not hold before a generous deadline.
[[nodiscard]] bool Eventually(const std::function<bool()>& condition);

struct Result {
  // As a shell reports it: 128 + N after signal N.
  int status = -1;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Result& result);

// A command that a test can watch and signal. Unlike Runner, it leaves the
// command's descendants alone, so that a test can see any that are left over.
class Process {
 public:
  // Its output goes to `log` with ".out" and ".err" added.
  Process(const Strings& argv, const Environment& env, const fs::path& folder,
          const fs::path& log);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { Stop(); }

  bool Running();
  void Signal(int signal);

  // The output so far.
  Result Peek() const;

  // Waits for `text` on either stream. False if the command ends without it.
  [[nodiscard]] bool Says(const std::string& text);

  // Fails the test, and stops the command, if it does not end by itself.
  Result Wait();

 private:
  void Stop();

  std::string out_;
  std::string err_;
  pid_t pid_ = -1;
  std::optional<int> status_;
};

}  // namespace reprofarm::e2e
