#pragma once

#include <functional>

#include "base/runner.h"
#include "base/time.h"

namespace reprofarm {

struct CviseJob {
  // The file's name, which gives its language, and its text.
  std::string name;
  std::string text;
  // With cvise on its PATH.
  Environment env;
  fs::path scratch;
  // Both are called in the calling thread.
  std::function<bool(const std::string& candidate)> interesting;
  std::function<bool()> stop;
};

// Has C-Vise shrink the text until it can do no more or is told to stop.
// Returns the shortest interesting candidate.
absl::StatusOr<std::string> RunCvise(const CviseJob& job);

}  // namespace reprofarm
