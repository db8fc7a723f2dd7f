#pragma once

#include "base/child.h"
#include "jobs/launcher.h"

namespace reprofarm {

// Pilots as processes on this machine.
class LocalLauncher : public Launcher {
 public:
  explicit LocalLauncher(fs::path logs) : logs_(std::move(logs)) {}

  absl::Status Submit(const PilotJob& job) override;
  absl::StatusOr<JobStates> Poll() override;
  absl::Status Cancel(const Strings& tokens) override;

 private:
  const fs::path logs_;
  std::map<std::string, Child> children_;
};

}  // namespace reprofarm
