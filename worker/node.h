#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/runner.h"
#include "base/text.h"
#include "proto/model.pb.h"

namespace reprofarm {

// In place of the index of a GPU, for work that uses none.
inline constexpr int kNoGpu = -1;

struct Gpu {
  std::string name;
  std::string arch;
  std::string uuid;
  // Why it failed the helper's check; empty if it passed.
  std::string error;
  bool exclusive = false;
};

struct GpuReport {
  std::string driver;
  std::vector<Gpu> gpus;
};

// Asks the GPU helper about every GPU that `env` makes visible through `api`.
absl::StatusOr<GpuReport> ProbeGpus(const std::string& api,
                                    const Environment& env, Runner& runner);

// True if `gpu` is of the kind that `platform` names.
bool Fits(const Gpu& gpu, const v1::Platform& platform);

// The machine that a worker runs on: its scratch folder and its checked GPUs.
// The const methods are safe from several threads.
class Node {
 public:
  // Fails, saying why, if this machine cannot serve `platform`.
  static absl::StatusOr<std::unique_ptr<Node>> Open(
      const v1::Platform& platform, const std::string& name);

  const std::string& name() const { return name_; }
  const v1::Platform& platform() const { return platform_; }
  // True if other nodes make its builds.
  bool OnlyRuns() const { return platform_.has_builders(); }
  // True if it makes the builds of that platform, and runs none of them.
  bool BuildsFor(const v1::Platform& platform) const {
    return platform.has_builders() && !OnlyRuns();
  }
  const fs::path& scratch() const { return scratch_.path(); }
  int cores() const;
  int gpus() const { return static_cast<int>(report_.gpus.size()); }
  std::string Hardware() const;
  // 1 if its GPUs take one process at a time, whatever the platform says.
  int runs_per_gpu() const;

  // Matches the text of the programs that must run without fast start.
  const RE2& fast_start_unless() const { return fast_start_unless_; }

  // Asks the helper again whether that GPU is there and sound. The others are
  // not touched.
  absl::Status Recheck(int gpu, Runner& runner) const;

  // `gpu` is an index, or kNoGpu.
  v1::Setting SettingOn(int gpu) const;
  // Lets a run see just that GPU, and tells it the node's name.
  void PrepareRun(int gpu, Command& command) const;

 private:
  Node(v1::Platform platform, std::string name, TempFolder scratch)
      : platform_(std::move(platform)),
        fast_start_unless_(platform_.fast_start_unless(), BytePatterns()),
        name_(std::move(name)),
        scratch_(std::move(scratch)) {}

  absl::Status OpenGpus();
  absl::Status CheckGpu(int index, const Gpu& gpu) const;
  // The value of the platform's variable that shows just this GPU.
  std::string DeviceName(int gpu) const;

  const v1::Platform platform_;
  const RE2 fast_start_unless_;
  const std::string name_;
  Fd scratch_lock_;
  TempFolder scratch_;
  GpuReport report_;
  Environment helper_env_;
  // The batch system's name for each GPU; empty if it did not choose the GPUs.
  Strings device_names_;
  // While one process holds the driver open, the others start faster.
  std::optional<Child> holder_;
  Fd holder_input_;
};

}  // namespace reprofarm
