// Device properties as ROCm 6 and 7 return them: a new layout under a new
// symbol, and the old layout under the plain one.

#include <cstdio>

#include "tests/gpu/fake_gpu.h"

namespace reprofarm::fake_gpu {
namespace {

// Writes every byte, so that a short buffer or a wrong offset shows.
int Fill(char* properties, std::size_t size, std::size_t arch_offset,
         const char* target) {
  std::memset(properties, '?', size);
  std::snprintf(properties, 256, "%s", Text("FAKE_GPU_NAME", kHipName));
  std::snprintf(properties + arch_offset, 256, "%s", target);
  return kSuccess;
}

}  // namespace

extern "C" {

int hipGetDevicePropertiesR0600(char* properties, int /*device*/) {
  return Fill(properties, 1472, 1160, kHipTarget);
}

// Its target differs so that a test can tell which symbol was called.
int hipGetDeviceProperties(char* properties, int /*device*/) {
  return Fill(properties, 792, 396, "gfx000");
}

}  // extern "C"
}  // namespace reprofarm::fake_gpu
