#include "worker/gpu/cuda.h"

#include <array>
#include <sstream>
#include <string>

#include "absl/strings/str_cat.h"
#include "worker/gpu/cuda_driver.h"
#include "worker/gpu/library.h"

namespace reprofarm {
namespace {

// Empty if NVML is absent or fails.
std::string ReleaseFromNvml() {
  const absl::StatusOr<Library> nvml = Library::Open({"libnvidia-ml.so.1"});
  LibraryFunction<> init{"nvmlInit_v2"};
  LibraryFunction<> shutdown{"nvmlShutdown"};
  LibraryFunction<char*, unsigned> get_version{"nvmlSystemGetDriverVersion"};
  if (!nvml.ok() || !nvml->Require(init, shutdown, get_version).ok() ||
      init.address() != 0) {
    return "";
  }
  std::array<char, 80> release{};
  const int code = get_version.address(release.data(), release.size());
  shutdown.address();
  return code == 0 ? TextIn(release) : "";
}

// The words around the release differ between the open and the proprietary
// kernel module, so this takes the first word made of digits and dots.
std::string ReleaseFromProc() {
  std::istringstream words(FirstLineOf("/proc/driver/nvidia/version"));
  for (std::string word; words >> word;) {
    if (word.find('.') != std::string::npos &&
        word.find_first_not_of("0123456789.") == std::string::npos) {
      return word;
    }
  }
  return "";
}

class CudaApi final : public GpuApi {
 public:
  CudaApi(const CudaDriver& cuda, int count) : cuda_(cuda), count_(count) {}

  int DeviceCount() const override { return count_; }

  std::string DriverVersion() const override {
    std::string release = ReleaseFromNvml();
    if (release.empty()) release = FirstLineOf("/sys/module/nvidia/version");
    if (release.empty()) release = ReleaseFromProc();
    if (!release.empty()) return release;
    int version = 0;
    if (!cuda_.Call(cuda_.get_version, &version).ok()) return "unknown";
    return absl::StrCat("CUDA ", version / 1000, ".", version % 1000 / 10);
  }

  absl::Status Describe(int index, GpuDescription& description) const override {
    CudaDriver::Device device = 0;
    absl::Status status = cuda_.Call(cuda_.get_device, &device, index);
    if (!status.ok()) return status;

    std::array<char, 256> name{};
    status = cuda_.Call(cuda_.get_name, name.data(),
                        static_cast<int>(name.size()), device);
    if (!status.ok()) return status;
    description.name = TextIn(name);

    int major = 0;
    int minor = 0;
    status = cuda_.Call(cuda_.get_attribute, &major,
                        CudaDriver::kComputeCapabilityMajor, device);
    status.Update(cuda_.Call(cuda_.get_attribute, &minor,
                             CudaDriver::kComputeCapabilityMinor, device));
    if (!status.ok()) return status;
    description.arch = absl::StrCat("sm_", major, minor);

    int mode = 0;
    description.exclusive =
        !cuda_
             .Call(cuda_.get_attribute, &mode, CudaDriver::kComputeMode, device)
             .ok() ||
        mode != 0;

    GpuUuid uuid{};
    status = cuda_.Call(cuda_.get_uuid, &uuid, device);
    if (status.ok()) description.uuid = FormatGpuUuid(uuid);
    return status;
  }

  absl::Status RoundTrip(int index, std::span<const std::byte> sent,
                         std::span<std::byte> received) const override {
    return WithContext(index, [&] {
      CudaDriver::DevicePointer memory = 0;
      absl::Status status = cuda_.Call(cuda_.allocate, &memory, sent.size());
      if (!status.ok()) return status;
      status = cuda_.Call(cuda_.copy_in, memory, sent.data(), sent.size());
      if (status.ok()) {
        status = cuda_.Call(cuda_.copy_out, received.data(), memory,
                            received.size());
      }
      status.Update(cuda_.Call(cuda_.free, memory));
      return status;
    });
  }

 private:
  // Runs `work` with the device's primary context current.
  template <typename Work>
  absl::Status WithContext(int index, const Work& work) const {
    CudaDriver::Device device = 0;
    absl::Status status = cuda_.Call(cuda_.get_device, &device, index);
    if (!status.ok()) return status;
    CudaDriver::Context context = nullptr;
    status = cuda_.Call(cuda_.retain_context, &context, device);
    if (!status.ok()) return status;
    status = cuda_.Call(cuda_.set_context, context);
    if (status.ok()) status = work();
    status.Update(cuda_.Call(cuda_.set_context, nullptr));
    status.Update(cuda_.Call(cuda_.release_context, device));
    return status;
  }

  CudaDriver cuda_;
  int count_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GpuApi>> OpenCuda() {
  const absl::StatusOr<CudaDriver> cuda = CudaDriver::Load();
  if (!cuda.ok())
    return GpuUnavailable("cannot load the CUDA driver", cuda.status());

  if (const int code = cuda->init.address(0); code != 0) {
    return GpuUnavailable(code == CudaDriver::kErrorNoDevice
                              ? "the CUDA driver sees no GPU"
                              : "the CUDA driver does not start",
                          cuda->Check(cuda->init.name, code));
  }
  int count = 0;
  if (const absl::Status status = cuda->Call(cuda->get_count, &count);
      !status.ok()) {
    return GpuUnavailable("the CUDA driver cannot count its GPUs", status);
  }
  if (count <= 0) {
    return absl::UnavailableError(
        "the CUDA driver sees no GPU (cuDeviceGetCount: 0 devices)");
  }
  return std::make_unique<CudaApi>(*cuda, count);
}

}  // namespace reprofarm
