#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "worker/gpu/api.h"
#include "worker/gpu/library.h"

namespace reprofarm {

// The part of the CUDA Driver API in use. To add a function, give it a member
// here and list it in Load(). Where cuda.h renames a function by macro, use the
// suffixed name: the plain symbol has an older ABI.
struct CudaDriver {
  using Device = int;
  using Context = void*;
  using DevicePointer = std::uint64_t;

  static constexpr int kErrorNoDevice = 100;
  static constexpr int kComputeCapabilityMajor = 75;
  static constexpr int kComputeCapabilityMinor = 76;
  // 0 is the default mode, in which processes share the GPU.
  static constexpr int kComputeMode = 20;

  // Opens libcuda.so.1 and finds the functions; calls none of them.
  static absl::StatusOr<CudaDriver> Load();

  // OK for a code of 0, otherwise an error that names the call and the code.
  absl::Status Check(const char* call, int code) const;

  template <typename Function, typename... Arguments>
  absl::Status Call(const Function& function, Arguments... arguments) const {
    return Check(function.name, function.address(arguments...));
  }

  LibraryFunction<unsigned> init{"cuInit"};
  LibraryFunction<int, const char**> get_error_name{"cuGetErrorName"};
  LibraryFunction<int*> get_version{"cuDriverGetVersion"};
  LibraryFunction<int*> get_count{"cuDeviceGetCount"};
  LibraryFunction<Device*, int> get_device{"cuDeviceGet"};
  LibraryFunction<char*, int, Device> get_name{"cuDeviceGetName"};
  LibraryFunction<int*, int, Device> get_attribute{"cuDeviceGetAttribute"};
  LibraryFunction<GpuUuid*, Device> get_uuid{"cuDeviceGetUuid_v2"};
  LibraryFunction<Context*, Device> retain_context{"cuDevicePrimaryCtxRetain"};
  LibraryFunction<Device> release_context{"cuDevicePrimaryCtxRelease_v2"};
  LibraryFunction<Context> set_context{"cuCtxSetCurrent"};
  LibraryFunction<DevicePointer*, std::size_t> allocate{"cuMemAlloc_v2"};
  LibraryFunction<DevicePointer> free{"cuMemFree_v2"};
  LibraryFunction<DevicePointer, const void*, std::size_t> copy_in{
      "cuMemcpyHtoD_v2"};
  LibraryFunction<void*, DevicePointer, std::size_t> copy_out{
      "cuMemcpyDtoH_v2"};
};

}  // namespace reprofarm
