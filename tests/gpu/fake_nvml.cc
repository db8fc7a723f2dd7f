// A stand-in for libnvidia-ml.so.1.

#include <cstdio>

#include "tests/gpu/fake_gpu.h"

namespace reprofarm::fake_gpu {
namespace {

constexpr int kNvmlUninitialized = 1;
bool nvml_started = false;

}  // namespace

extern "C" {

int nvmlInit_v2() {
  nvml_started = true;
  return kSuccess;
}

int nvmlShutdown() {
  nvml_started = false;
  return kSuccess;
}

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  if (!nvml_started) return kNvmlUninitialized;
  std::snprintf(version, size, "%s", Text("FAKE_GPU_DRIVER", "550.54.15"));
  return kSuccess;
}

}  // extern "C"
}  // namespace reprofarm::fake_gpu
