#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/runner.h"
#include "core/triage.h"
#include "proto/model.pb.h"

namespace reprofarm {

struct CompilerInfo {
  // The line that names its release.
  std::string banner;
  std::string runtime_dir;
};

// The first line of `answer` that holds `pattern`; empty if none does.
std::string BannerLine(const std::string& answer, const std::string& pattern);

// A toolchain on this machine. Safe from several threads.
class InstalledToolchain {
 public:
  // `toolchain` must outlive this object.
  explicit InstalledToolchain(const v1::Toolchain& toolchain)
      : toolchain_(toolchain), triage_(toolchain) {}

  // The first call runs the setup, and the first for a compiler questions it.
  absl::StatusOr<CompilerInfo> Prepare(const v1::Compiler& compiler,
                                       Runner& runner);

  // For builds and runs. Valid once Prepare has succeeded.
  const Environment& environment() const { return environment_; }
  const Triage& triage() const { return triage_; }

 private:
  absl::StatusOr<CompilerInfo> Question(const v1::Compiler& compiler,
                                        Runner& runner) const;

  const v1::Toolchain& toolchain_;
  const Triage triage_;
  std::mutex mutex_;
  std::optional<absl::Status> setup_;
  Environment environment_;
  std::map<std::string, absl::StatusOr<CompilerInfo>> compilers_;
};

// What a worker keeps of a campaign while it is open.
struct OpenCampaign {
  OpenCampaign(std::uint64_t id, v1::Campaign spec);

  const std::uint64_t id;
  const v1::Campaign campaign;
  std::vector<std::unique_ptr<InstalledToolchain>> toolchains;
  // Null if it has none.
  std::shared_ptr<const OpenCampaign> reference;
  std::shared_ptr<const OpenCampaign> sanitizers;
  // It has ended, so its jobs that have not begun are dropped.
  mutable std::atomic<bool> closed = false;
};

}  // namespace reprofarm
