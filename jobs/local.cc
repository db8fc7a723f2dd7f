#include "jobs/local.h"

#include <fcntl.h>

#include "base/status.h"

namespace reprofarm {

absl::Status LocalLauncher::Submit(const PilotJob& job) {
  const fs::path file = PilotLog(logs_, job.token);
  const Fd log(
      open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (log.get() < 0) return ErrnoError(file.string());
  ASSIGN_OR_RETURN(Child child, Child::Start({.argv = job.argv,
                                              .env = CurrentEnvironment(),
                                              .out = log.get(),
                                              .err = log.get()}));
  children_.emplace(job.token, std::move(child));
  return absl::OkStatus();
}

absl::StatusOr<JobStates> LocalLauncher::Poll() {
  JobStates states;
  for (auto it = children_.begin(); it != children_.end();) {
    if (it->second.Running()) {
      states[it++->first] = {};
    } else {
      it = children_.erase(it);
    }
  }
  return states;
}

absl::Status LocalLauncher::Cancel(const Strings& tokens) {
  for (const std::string& token : tokens) children_.erase(token);
  return absl::OkStatus();
}

}  // namespace reprofarm
