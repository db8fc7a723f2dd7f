#pragma once

#include <sys/types.h>

#include <optional>

#include "absl/status/statusor.h"
#include "base/environment.h"
#include "base/time.h"

namespace reprofarm {

// A long-lived child process of our own making, in its own session so that a
// terminal's Ctrl-C reaches only us. Untrusted commands go through Runner.
class Child {
 public:
  struct Options {
    // The first is a path.
    Strings argv;
    Environment env;
    // -1 stands for /dev/null.
    int in = -1;
    int out = -1;
    int err = -1;
  };

  static absl::StatusOr<Child> Start(const Options& options);

  Child(Child&& other) noexcept : pid_(std::exchange(other.pid_, 0)) {}
  Child& operator=(Child&& other) noexcept {
    std::swap(pid_, other.pid_);
    return *this;
  }
  // Stops the child unless it has ended or was detached.
  ~Child() { Stop(); }

  bool Running();
  pid_t pid() const { return pid_; }

  // Asks it to end, without waiting.
  void Terminate() const;

  // Terminates it, and kills it if it has not ended within `patience`.
  void Stop(Duration patience = 15s);

  // Lets it outlive this object.
  void Detach() { pid_ = 0; }

 private:
  explicit Child(pid_t pid) : pid_(pid) {}
  bool Await(Duration patience);

  pid_t pid_;
};

}  // namespace reprofarm
