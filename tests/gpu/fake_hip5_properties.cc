// Device properties as ROCm 5 returns them, laid out by its own header.

#include <hip/hip_runtime_api.h>

#include <cstddef>
#include <cstdio>

#include "tests/gpu/fake_gpu.h"

static_assert(sizeof(hipDeviceProp_t) == 792);
static_assert(offsetof(hipDeviceProp_t, gcnArchName) == 396);

hipError_t hipGetDeviceProperties(hipDeviceProp_t* prop, int /*deviceId*/) {
  namespace fake = reprofarm::fake_gpu;
  std::memset(prop, '?', sizeof(*prop));
  std::snprintf(prop->name, sizeof(prop->name), "%s",
                fake::Text("FAKE_GPU_NAME", fake::kHipName));
  std::snprintf(prop->gcnArchName, sizeof(prop->gcnArchName), "%s",
                fake::kHipTarget);
  return hipSuccess;
}
