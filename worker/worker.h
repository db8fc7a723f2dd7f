#pragma once

#include <string>

#include "absl/status/status.h"
#include "base/files.h"
#include "base/time.h"

namespace reprofarm {

struct WorkerOptions {
  fs::path credentials;
  // May be empty if the coordinator has only one.
  std::string platform;
  std::string node;
  // Empty for a worker started by hand.
  std::string pilot;
  // It returns its work and ends just before this has passed; 0 for never.
  Duration time_limit{};
  // It ends when the coordinator has been away this long.
  Duration patience = 10min;
};

// Serves a coordinator until it is released or told to stop. Logs to stderr.
absl::Status RunWorker(const WorkerOptions& options);

}  // namespace reprofarm
