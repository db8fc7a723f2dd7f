#pragma once

#include "base/child.h"
#include "jobs/launcher.h"

namespace reprofarm {

// Pilots as processes on this machine.
class LocalLauncher : public Launcher {
 public:
  // Adopts the pilots that an earlier coordinator left running.
  explicit LocalLauncher(fs::path logs);

  absl::Status Submit(const PilotJob& job) override;
  absl::StatusOr<JobStates> Poll() override;
  absl::Status Cancel(const Strings& tokens) override;

 private:
  const fs::path logs_;
  std::map<std::string, Child> children_;
  // They are not ours to signal: they end when their stream tells them to.
  std::set<std::string> adopted_;
};

}  // namespace reprofarm
