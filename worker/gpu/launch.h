#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace reprofarm {

// Has the CUDA driver compile a PTX file, launches its kernel and waits for it.
// Returns the line to print, which is empty for a kernel without parameters.
//
// `arguments` are the file and any of -O0 to -O4 (the driver's JIT level),
// --kernel=NAME, --grid=N, --block=N and --words=N. Each parameter of the
// kernel points to its own N zeroed 32-bit words, and the first's are the
// result.
absl::StatusOr<std::string> LaunchPtx(
    const std::vector<std::string>& arguments);

}  // namespace reprofarm
