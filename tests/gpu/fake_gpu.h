// The environment variables that drive the fake vendor libraries. Device
// indices are physical ones, counted before CUDA_VISIBLE_DEVICES is applied.
//
//   FAKE_GPU_COUNT       number of devices (1)
//   FAKE_GPU_NAME        their name (an A100 for CUDA, an MI300A for HIP)
//   FAKE_GPU_ARCH        CUDA compute capability (80)
//   FAKE_GPU_DRIVER      release that NVML reports (550.54.15)
//   FAKE_GPU_INIT_ERROR  code that cuInit or hipInit returns (0)
//   FAKE_GPU_CORRUPT     device whose copies to the host have a wrong last byte
//   FAKE_GPU_SILENT      device whose copies to the host succeed but do nothing
//   FAKE_GPU_FULL        device whose allocations fail
//   FAKE_GPU_CROWDED     folder in which a file named by a device's index makes
//                        its allocations fail; a failure leaves `refused` there
//   FAKE_GPU_BUSY        CUDA device that refuses a context
//   FAKE_GPU_BAD_JIT     lowest JIT level at which additions are dropped

#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>

namespace reprofarm::fake_gpu {

// CUDA and HIP agree on these numbers.
constexpr int kSuccess = 0;
constexpr int kInvalidValue = 1;
constexpr int kOutOfMemory = 2;
constexpr int kNotInitialized = 3;
constexpr int kNoDevice = 100;
constexpr int kInvalidDevice = 101;

constexpr const char* kHipName = "AMD Instinct MI300A";
constexpr const char* kHipTarget = "gfx942:sramecc+:xnack-";

inline const char* Text(const char* variable, const char* fallback) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : fallback;
}

inline int Number(const char* variable, int fallback) {
  const char* value = Text(variable, "");
  return *value != '\0' ? static_cast<int>(std::strtol(value, nullptr, 10))
                        : fallback;
}

inline int Count() { return Number("FAKE_GPU_COUNT", 1); }

inline int Allocate(int device, void** memory, std::size_t size) {
  if (device == Number("FAKE_GPU_FULL", -1)) return kOutOfMemory;
  const std::filesystem::path notes = Text("FAKE_GPU_CROWDED", "");
  if (!notes.empty() && exists(notes / std::to_string(device))) {
    std::ofstream(notes / "refused") << device;
    return kOutOfMemory;
  }
  *memory = std::calloc(size, 1);
  return *memory != nullptr ? kSuccess : kOutOfMemory;
}

inline void CopyToHost(int device, void* to, const void* from,
                       std::size_t size) {
  if (size == 0 || device == Number("FAKE_GPU_SILENT", -1)) return;
  std::memcpy(to, from, size);
  if (device == Number("FAKE_GPU_CORRUPT", -1)) {
    static_cast<std::byte*>(to)[size - 1] ^= std::byte{1};
  }
}

}  // namespace reprofarm::fake_gpu
