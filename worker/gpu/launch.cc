#include "worker/gpu/launch.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "worker/gpu/cuda_driver.h"

namespace reprofarm {
namespace {

// Of CUjit_option.
constexpr int kErrorLogBuffer = 5;
constexpr int kErrorLogBytes = 6;
constexpr int kOptimizationLevel = 7;

struct Request {
  std::string file;
  std::string kernel;
  std::uintptr_t level = 4;
  unsigned grid = 1;
  unsigned block = 1;
  unsigned words = 1;
};

absl::StatusOr<Request> Parse(const std::vector<std::string>& arguments) {
  Request request;
  for (const std::string& argument : arguments) {
    absl::string_view rest = argument;
    bool good = true;
    if (absl::ConsumePrefix(&rest, "-O")) {
      good = absl::SimpleAtoi(rest, &request.level) && request.level <= 4;
    } else if (absl::ConsumePrefix(&rest, "--kernel=")) {
      request.kernel = std::string(rest);
    } else if (absl::ConsumePrefix(&rest, "--grid=")) {
      good = absl::SimpleAtoi(rest, &request.grid);
    } else if (absl::ConsumePrefix(&rest, "--block=")) {
      good = absl::SimpleAtoi(rest, &request.block);
    } else if (absl::ConsumePrefix(&rest, "--words=")) {
      good = absl::SimpleAtoi(rest, &request.words) && request.words > 0 &&
             request.words <= 1 << 20;
    } else if (!argument.starts_with('-')) {
      request.file = argument;
    } else {
      // A campaign's other flags are meant for its compilers.
      good = !argument.starts_with("--");
    }
    if (!good) return BadInput("cannot launch: bad option ", argument);
  }
  return request;
}

// Each kernel's name and number of parameters.
std::vector<std::pair<std::string, std::size_t>> Kernels(
    const std::string& ptx) {
  std::string code;
  for (const absl::string_view line : absl::StrSplit(ptx, '\n')) {
    absl::StrAppend(&code, line.substr(0, line.find("//")), " ");
  }
  std::vector<std::pair<std::string, std::size_t>> kernels;
  for (std::size_t at = code.find(".entry"); at != std::string::npos;
       at = code.find(".entry", at)) {
    at += 6;
    const std::string head = code.substr(at, code.find_first_of("{;", at) - at);
    const std::vector<std::string> words =
        absl::StrSplit(head, absl::ByAnyChar(" \t\r(),"), absl::SkipEmpty());
    if (!words.empty())
      kernels.emplace_back(words[0], std::ranges::count(words, ".param"));
  }
  return kernels;
}

// Only this command needs these, so a driver that lacks one can still be
// probed.
struct Launching {
  using Handle = void*;
  LibraryFunction<Handle*, const void*, unsigned, int*, void**> load{
      "cuModuleLoadDataEx"};
  LibraryFunction<Handle*, Handle, const char*> get_function{
      "cuModuleGetFunction"};
  LibraryFunction<Handle, unsigned, unsigned, unsigned, unsigned, unsigned,
                  unsigned, unsigned, Handle, void**, void**>
      launch{"cuLaunchKernel"};
  LibraryFunction<> synchronize{"cuCtxSynchronize"};
};

absl::StatusOr<CudaDriver> OpenContext(Launching& more) {
  ASSIGN_OR_RETURN(const CudaDriver cuda, CudaDriver::Load());
  ASSIGN_OR_RETURN(const Library library, Library::Open({"libcuda.so.1"}));
  RETURN_IF_ERROR(library.Require(more.load, more.get_function, more.launch,
                                  more.synchronize));
  CudaDriver::Device device = 0;
  CudaDriver::Context context = nullptr;
  RETURN_IF_ERROR(cuda.Call(cuda.init, 0U));
  RETURN_IF_ERROR(cuda.Call(cuda.get_device, &device, 0));
  RETURN_IF_ERROR(cuda.Call(cuda.retain_context, &context, device));
  RETURN_IF_ERROR(cuda.Call(cuda.set_context, context));
  return cuda;
}

absl::StatusOr<Launching::Handle> Compile(const CudaDriver& cuda,
                                          const Launching& more,
                                          const std::string& ptx,
                                          const Request& request) {
  std::array<char, 8192> log{};
  std::array<int, 3> options = {kErrorLogBuffer, kErrorLogBytes,
                                kOptimizationLevel};
  // NOLINTBEGIN(performance-no-int-to-ptr): the driver takes numbers as
  // pointers.
  std::array<void*, 3> values = {log.data(),
                                 reinterpret_cast<void*>(log.size() - 1),
                                 reinterpret_cast<void*>(request.level)};
  // NOLINTEND(performance-no-int-to-ptr)
  Launching::Handle module = nullptr;
  const absl::Status status = cuda.Call(more.load, &module, ptx.c_str(), 3U,
                                        options.data(), values.data());
  if (!status.ok()) {
    return absl::Status(status.code(),
                        absl::StrCat(status.message(), "\n", log.data()));
  }
  Launching::Handle function = nullptr;
  RETURN_IF_ERROR(
      cuda.Call(more.get_function, &function, module, request.kernel.c_str()));
  return function;
}

}  // namespace

absl::StatusOr<std::string> LaunchPtx(
    const std::vector<std::string>& arguments) {
  ASSIGN_OR_RETURN(Request request, Parse(arguments));
  std::stringstream text;
  if (!(text << std::ifstream(request.file).rdbuf())) {
    return BadInput("cannot launch: cannot read \"", request.file, "\"");
  }
  const std::string ptx(absl::StripPrefix(text.str(), "\xEF\xBB\xBF"));
  const auto kernels = Kernels(ptx);
  if (request.kernel.empty())
    request.kernel = kernels.size() == 1 ? kernels[0].first : "main";
  const auto kernel = std::ranges::find(
      kernels, request.kernel, [](const auto& one) { return one.first; });
  if (kernel == kernels.end()) {
    return BadInput("cannot launch: no kernel \"", request.kernel,
                    "\"; name one with --kernel=NAME");
  }

  Launching more;
  ASSIGN_OR_RETURN(const CudaDriver cuda,
                   At("cannot launch", OpenContext(more)));
  ASSIGN_OR_RETURN(Launching::Handle function,
                   Compile(cuda, more, ptx, request));
  std::vector<std::int32_t> words(request.words);
  const std::size_t bytes = words.size() * sizeof words[0];
  std::vector<CudaDriver::DevicePointer> buffers(kernel->second);
  std::vector<void*> parameters;
  for (CudaDriver::DevicePointer& buffer : buffers) {
    RETURN_IF_ERROR(cuda.Call(cuda.allocate, &buffer, bytes));
    RETURN_IF_ERROR(cuda.Call(cuda.copy_in, buffer, words.data(), bytes));
    parameters.push_back(&buffer);
  }
  RETURN_IF_ERROR(cuda.Call(more.launch, function, request.grid, 1U, 1U,
                            request.block, 1U, 1U, 0U, nullptr,
                            parameters.data(), nullptr));
  RETURN_IF_ERROR(cuda.Call(more.synchronize));
  if (buffers.empty()) return "";
  RETURN_IF_ERROR(cuda.Call(cuda.copy_out, words.data(), buffers[0], bytes));
  return "result= " + absl::StrJoin(words, " ");
}

}  // namespace reprofarm
