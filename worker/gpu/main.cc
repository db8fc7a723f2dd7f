// reprofarm-gpu is the only part of a worker that loads a vendor's driver. It
// is a process of its own so that a driver that crashes or hangs cannot take
// the worker with it.

#include <iostream>
#include <limits>
#include <string_view>

#include "worker/gpu/cuda.h"
#include "worker/gpu/hip.h"
#include "worker/gpu/launch.h"
#include "worker/gpu/probe.h"

namespace reprofarm {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

int Usage() {
  std::cerr
      << "usage: reprofarm-gpu probe|hold cuda|hip\n"
         "       reprofarm-gpu launch [-ON] [--kernel=NAME] [--grid=N] "
         "[--block=N] [--words=N] FILE.ptx\n"
         "  probe  check every visible GPU and print a line of JSON\n"
         "  hold   keep the driver initialised until standard input ends\n";
  return kExitUsage;
}

int PrintLine(std::string_view line) {
  if (std::cout << line << '\n' << std::flush) return 0;
  std::cerr << "cannot write to standard output\n";
  return kExitFailure;
}

// While one process keeps the driver initialised, others start faster. Waiting
// on standard input ends the hold even when the parent is killed.
int Hold() {
  if (const int code = PrintLine("holding"); code != 0) return code;
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
  return 0;
}

int Launch(const std::vector<std::string>& arguments) {
  // The driver is the compiler here, and each attempt records its release.
  if (arguments == std::vector<std::string>{"--version"})
    return PrintLine("the CUDA driver's PTX compiler");
  const absl::StatusOr<std::string> result = LaunchPtx(arguments);
  if (result.ok()) return result->empty() ? 0 : PrintLine(*result);
  std::cerr << "reprofarm-gpu: " << result.status().message() << '\n';
  return kExitFailure;
}

int Run(std::string_view command, std::string_view vendor) {
  if (command != "probe" && command != "hold") return Usage();
  if (vendor != "cuda" && vendor != "hip") return Usage();
  const auto api = vendor == "cuda" ? OpenCuda() : OpenHip();
  if (!api.ok()) {
    std::cerr << api.status().message() << '\n';
    return kExitFailure;
  }
  return command == "probe" ? PrintLine(ProbeGpus(**api)) : Hold();
}

}  // namespace
}  // namespace reprofarm

int main(int argc, char** argv) {
  if (argc > 2 && std::string_view(argv[1]) == "launch")
    return reprofarm::Launch({argv + 2, argv + argc});
  return argc == 3 ? reprofarm::Run(argv[1], argv[2]) : reprofarm::Usage();
}
