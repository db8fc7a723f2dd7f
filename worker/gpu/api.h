#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>

#include "absl/status/status.h"

namespace reprofarm {

struct GpuDescription {
  std::string name;  // As the driver gives it: not necessarily UTF-8.
  std::string arch;  // As compilers spell it: "sm_90", "gfx942".
  std::string uuid;
  // It takes one process at a time.
  bool exclusive = false;
};

// An initialised vendor driver that sees at least one GPU. Devices are numbered
// from 0 among the visible ones. Use it from one thread.
class GpuApi {
 public:
  virtual ~GpuApi() = default;

  virtual int DeviceCount() const = 0;

  // The kernel driver's release, or the API's version where that is unknown.
  virtual std::string DriverVersion() const = 0;

  // On failure `description` keeps the fields that were read before it.
  virtual absl::Status Describe(int index,
                                GpuDescription& description) const = 0;

  // Copies `sent` to a plain device allocation and from there to `received`,
  // which has the same size. Managed memory would not do: it can stay on the
  // host and never touch the GPU.
  virtual absl::Status RoundTrip(int index, std::span<const std::byte> sent,
                                 std::span<std::byte> received) const = 0;
};

using GpuUuid = std::array<char, 16>;

// "GPU-" and the bytes in groups of 8-4-4-4-12 hexadecimal digits.
std::string FormatGpuUuid(const GpuUuid& uuid);

// The text in a driver-filled buffer, which may lack a terminator.
std::string TextIn(std::span<const char> buffer);

// The first line of a file, trimmed; empty if the file cannot be read.
std::string FirstLineOf(const char* path);

// An error that reads "cuInit: CUDA_ERROR_NO_DEVICE, 100". `name` may be null.
absl::Status GpuCallError(const char* call, const char* name, int code);

// An error that reads "summary (cause)".
absl::Status GpuUnavailable(const std::string& summary,
                            const absl::Status& cause);

}  // namespace reprofarm
