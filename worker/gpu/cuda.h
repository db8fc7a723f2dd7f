#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "worker/gpu/api.h"

namespace reprofarm {

// Loads and initialises the CUDA driver without creating a context. Fails if it
// sees no GPU.
absl::StatusOr<std::unique_ptr<GpuApi>> OpenCuda();

}  // namespace reprofarm
