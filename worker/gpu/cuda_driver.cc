#include "worker/gpu/cuda_driver.h"

namespace reprofarm {

absl::StatusOr<CudaDriver> CudaDriver::Load() {
  const absl::StatusOr<Library> library = Library::Open({"libcuda.so.1"});
  if (!library.ok()) return library.status();
  CudaDriver cuda;
  absl::Status status = library->Require(
      cuda.init, cuda.get_error_name, cuda.get_version, cuda.get_count,
      cuda.get_device, cuda.get_name, cuda.get_attribute, cuda.get_uuid,
      cuda.retain_context, cuda.release_context, cuda.set_context,
      cuda.allocate, cuda.free, cuda.copy_in, cuda.copy_out);
  if (!status.ok()) return status;
  return cuda;
}

absl::Status CudaDriver::Check(const char* call, int code) const {
  if (code == 0) return absl::OkStatus();
  const char* name = nullptr;
  get_error_name.address(code, &name);
  return GpuCallError(call, name, code);
}

}  // namespace reprofarm
