// A stand-in for libcuda.so.1. Where cuda.h renames a function it exports only
// the new name. Like the driver, it wants cuInit first and a current context
// for memory. Its JIT knows one kernel a module, which stores the sum of the
// constants of its `mov.u32` and `add.u32` lines through its first parameter.

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "tests/gpu/fake_gpu.h"

namespace reprofarm::fake_gpu {
namespace {

constexpr int kDeviceUnavailable = 46;
constexpr int kInvalidContext = 201;
constexpr int kNotFound = 500;
constexpr int kUnknown = 999;
constexpr int kJitOptimizationLevel = 7;

// The physical index of each visible device. A context points at an element.
std::vector<int> visible;
const int* current = nullptr;

// As in the driver, the list ends at its first invalid entry.
std::vector<int> VisibleDevices() {
  std::vector<int> devices;
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) {
    devices.resize(std::max(Count(), 0));
    std::iota(devices.begin(), devices.end(), 0);
    return devices;
  }
  std::istringstream entries(list);
  for (int index = 0; entries >> index && index >= 0 && index < Count();
       entries.ignore()) {
    devices.push_back(index);
  }
  return devices;
}

struct Kernel {
  std::string name;
  std::int32_t result = 0;
};

Kernel loaded;

Kernel Compile(const char* ptx, bool drop_additions) {
  Kernel kernel;
  std::istringstream words(ptx);
  for (std::string word; words >> word;) {
    if (word == ".entry") {
      std::getline(words >> std::ws, kernel.name, '(');
    } else if (word == "mov.u32" || (word == "add.u32" && !drop_additions)) {
      std::string operands;
      std::getline(words, operands, ';');
      kernel.result += std::stoi(operands.substr(operands.rfind(',') + 1));
    }
  }
  return kernel;
}

}  // namespace

extern "C" {

int cuInit(unsigned /*flags*/) {
  if (const int code = Number("FAKE_GPU_INIT_ERROR", 0); code != 0) return code;
  // Lets a GPU fail in the middle of a campaign, once this file is there.
  if (access(Text("FAKE_GPU_LOST_IF", ""), F_OK) == 0) return kUnknown;
  if (visible.empty()) visible = VisibleDevices();
  return visible.empty() ? kNoDevice : kSuccess;
}

int cuGetErrorName(int code, const char** name) {
  switch (code) {
    case kOutOfMemory:
      *name = "CUDA_ERROR_OUT_OF_MEMORY";
      return kSuccess;
    case kDeviceUnavailable:
      *name = "CUDA_ERROR_DEVICE_UNAVAILABLE";
      return kSuccess;
    case kNoDevice:
      *name = "CUDA_ERROR_NO_DEVICE";
      return kSuccess;
    case 803:
      *name = "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH";
      return kSuccess;
    case kUnknown:
      *name = "CUDA_ERROR_UNKNOWN";
      return kSuccess;
    default:
      *name = nullptr;
      return kInvalidValue;
  }
}

int cuDriverGetVersion(int* version) {
  *version = 12040;
  return kSuccess;
}

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(visible.size());
  return visible.empty() ? kNotInitialized : kSuccess;
}

int cuDeviceGet(int* device, int ordinal) {
  if (ordinal < 0 || ordinal >= std::ssize(visible)) return kInvalidDevice;
  *device = ordinal;
  return kSuccess;
}

int cuDeviceGetName(char* name, int size, int /*device*/) {
  std::snprintf(name, size, "%s",
                Text("FAKE_GPU_NAME", "NVIDIA A100-SXM4-40GB"));
  return kSuccess;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  if (attribute == 20) {
    *value = Number("FAKE_GPU_COMPUTE_MODE", 0);
    return kSuccess;
  }
  if (attribute != 75 && attribute != 76) return kInvalidValue;
  const int arch = Number("FAKE_GPU_ARCH", 80);
  *value = attribute == 75 ? arch / 10 : arch % 10;
  return kSuccess;
}

// The last byte is the physical index.
int cuDeviceGetUuid_v2(unsigned char* uuid, int device) {
  std::iota(uuid, uuid + 15, 0xf0);
  uuid[15] = static_cast<unsigned char>(visible.at(device));
  return kSuccess;
}

int cuDevicePrimaryCtxRetain(const int** context, int device) {
  if (visible.at(device) == Number("FAKE_GPU_BUSY", -1))
    return kDeviceUnavailable;
  *context = &visible.at(device);
  return kSuccess;
}

int cuDevicePrimaryCtxRelease_v2(int /*device*/) { return kSuccess; }

int cuCtxSetCurrent(const int* context) {
  current = context;
  return kSuccess;
}

// CUdeviceptr is a 64-bit integer, which is passed as a pointer is.
int cuMemAlloc_v2(void** memory, std::size_t size) {
  return current != nullptr ? Allocate(*current, memory, size)
                            : kInvalidContext;
}

#ifndef FAKE_GPU_OMIT_FREE
int cuMemFree_v2(void* memory) {
  if (current == nullptr) return kInvalidContext;
  std::free(memory);
  return kSuccess;
}
#endif

int cuMemcpyHtoD_v2(void* to, const void* from, std::size_t size) {
  if (current == nullptr) return kInvalidContext;
  std::memcpy(to, from, size);
  return kSuccess;
}

int cuMemcpyDtoH_v2(void* to, const void* from, std::size_t size) {
  if (current == nullptr) return kInvalidContext;
  CopyToHost(*current, to, from, size);
  return kSuccess;
}

int cuModuleLoadDataEx(const Kernel** module, const char* ptx, unsigned count,
                       const int* options, void* const* values) {
  if (current == nullptr) return kInvalidContext;
  std::intptr_t level = 4;
  for (unsigned i = 0; i < count; ++i) {
    if (options[i] == kJitOptimizationLevel)
      level = reinterpret_cast<std::intptr_t>(values[i]);
  }
  loaded = Compile(ptx, level >= Number("FAKE_GPU_BAD_JIT", 5));
  *module = &loaded;
  return kSuccess;
}

int cuModuleGetFunction(const Kernel** function, const Kernel* module,
                        const char* name) {
  *function = module;
  return module->name == name ? kSuccess : kNotFound;
}

int cuLaunchKernel(const Kernel* function, unsigned /*grid_x*/,
                   unsigned /*grid_y*/, unsigned /*grid_z*/,
                   unsigned /*block_x*/, unsigned /*block_y*/,
                   unsigned /*block_z*/, unsigned /*shared_bytes*/,
                   void* /*stream*/, void** parameters, void** /*extra*/) {
  if (current == nullptr) return kInvalidContext;
  if (parameters == nullptr) return kInvalidValue;
  **static_cast<std::int32_t**>(parameters[0]) = function->result;
  return kSuccess;
}

int cuCtxSynchronize() {
  return current != nullptr ? kSuccess : kInvalidContext;
}

}  // extern "C"
}  // namespace reprofarm::fake_gpu
