#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "worker/gpu/api.h"

namespace reprofarm {

// Loads and initialises the HIP runtime of ROCm 7, 6 or 5: from the loader's
// search path, else $ROCM_PATH/lib, else /opt/rocm/lib. Fails if it sees no
// GPU.
absl::StatusOr<std::unique_ptr<GpuApi>> OpenHip();

}  // namespace reprofarm
