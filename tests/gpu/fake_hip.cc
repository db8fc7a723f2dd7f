// The functions of a stand-in libamdhip64.so that every ROCm release shares.

#include "tests/gpu/fake_gpu.h"

namespace reprofarm::fake_gpu {
namespace {

int current = 0;

}  // namespace

extern "C" {

int hipInit(unsigned /*flags*/) {
  if (Count() == 0) return FAKE_HIP_MAJOR == 5 ? kInvalidDevice : kNoDevice;
  return Number("FAKE_GPU_INIT_ERROR", kSuccess);
}

const char* hipGetErrorName(int code) {
  switch (code) {
    case kOutOfMemory:
      return "hipErrorOutOfMemory";
    case kNotInitialized:
      return "hipErrorNotInitialized";
    case kNoDevice:
      return "hipErrorNoDevice";
    default:
      return "hipErrorUnknown";
  }
}

int hipDriverGetVersion(int* version) {
  *version = FAKE_HIP_MAJOR * 10'000'000 + 221'153;
  return kSuccess;
}

int hipGetDeviceCount(int* count) {
  *count = Count();
  return *count > 0 ? kSuccess : kNoDevice;
}

// Sixteen characters and no terminator; the last is the index.
int hipDeviceGetUuid(char* uuid, int device) {
  std::memset(uuid, 'a', 15);
  uuid[15] = "0123456789abcdef"[device % 16];
  return kSuccess;
}

int hipSetDevice(int device) {
  if (device < 0 || device >= Count()) return kInvalidDevice;
  current = device;
  return kSuccess;
}

int hipMalloc(void** memory, std::size_t size) {
  return Allocate(current, memory, size);
}

int hipFree(void* memory) {
  std::free(memory);
  return kSuccess;
}

int hipMemcpy(void* to, const void* from, std::size_t size, int kind) {
  switch (kind) {
    case 1:  // hipMemcpyHostToDevice
      std::memcpy(to, from, size);
      return kSuccess;
    case 2:  // hipMemcpyDeviceToHost
      CopyToHost(current, to, from, size);
      return kSuccess;
    default:
      return kInvalidValue;
  }
}

}  // extern "C"
}  // namespace reprofarm::fake_gpu
