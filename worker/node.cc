#include "worker/node.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>

#include "absl/strings/str_split.h"
#include "base/hash.h"
#include "base/status.h"
#include "core/site/pilot_spec.h"
#include "worker/shell.h"

namespace reprofarm {
namespace {

constexpr Duration kProbeLimit = 2min;

// Removes the scratch folders of this user's killed workers on this node. Each
// worker locks its folder before it makes "home" in it.
void SweepScratch(const fs::path& parent, const std::string& prefix) {
  std::error_code error;
  for (fs::directory_iterator it(parent, error), end; !error && it != end;
       it.increment(error)) {
    const fs::path& folder = it->path();
    if (folder.filename().native().starts_with(prefix) &&
        !it->is_symlink(error) && IsFolder(folder / "home") &&
        TryLock(folder / "lock").ok()) {
      RemoveTree(folder);
    }
  }
}

absl::StatusOr<TempFolder> MakeScratch(const v1::Platform& platform,
                                       const std::string& node) {
  Environment env = CurrentEnvironment();
  if (env["TMPDIR"].empty()) env["TMPDIR"] = "/tmp";
  ASSIGN_OR_RETURN(
      const std::string parent,
      ExpandVariables(
          platform.scratch().empty() ? "$TMPDIR" : platform.scratch(), env));
  const std::string prefix =
      absl::StrCat("reprofarm-",
                   HashParts({absl::StrCat(getuid()), node}).substr(0, 6), "-");
  SweepScratch(parent, prefix);
  return TempFolder::Make(parent, prefix);
}

}  // namespace

absl::StatusOr<GpuReport> ProbeGpus(const std::string& api,
                                    const Environment& env, Runner& runner) {
  const Completed done =
      runner.Run({.argv = {SiblingProgram("reprofarm-gpu"), "probe", api},
                  .env = env,
                  .limits = {.time_ms = kProbeLimit.count()}});
  if (!done.Succeeded() || done.out.empty()) {
    return absl::FailedPreconditionError(
        done.err.empty() ? "the GPU helper ended with " + Describe(done.status)
                         : Printable(Lines(done.err).back()));
  }
  try {
    // Vendor libraries may print lines of their own first.
    const auto json =
        nlohmann::json::parse(std::string(Lines(done.out).back()));
    GpuReport report{.driver = json.at("driver")};
    for (const auto& gpu : json.at("devices")) {
      report.gpus.push_back({gpu.at("name"), gpu.at("arch"), gpu.at("uuid"),
                             gpu.at("error"), gpu.at("exclusive")});
    }
    return report;
  } catch (const nlohmann::json::exception& error) {
    return absl::InternalError(
        absl::StrCat("cannot read the GPU helper's answer: ", error.what()));
  }
}

bool Fits(const Gpu& gpu, const v1::Platform& platform) {
  return gpu.arch == platform.arch() &&
         RE2::PartialMatch(gpu.name, RE2(platform.model(), BytePatterns()));
}

absl::StatusOr<std::unique_ptr<Node>> Node::Open(const v1::Platform& platform,
                                                 const std::string& name) {
  ASSIGN_OR_RETURN(TempFolder scratch,
                   At("no scratch folder", MakeScratch(platform, name)));
  std::unique_ptr<Node> node(new Node(platform, name, std::move(scratch)));
  // If this file system has no locks, no worker removes another's folder
  // either, so a failure here does no harm.
  if (auto lock = TryLock(node->scratch() / "lock"); lock.ok()) {
    node->scratch_lock_ = *std::move(lock);
  }
  RETURN_IF_ERROR(MakeFolders(node->scratch() / "home"));
  if (platform.api() != "none") RETURN_IF_ERROR(node->OpenGpus());
  return node;
}

absl::Status Node::OpenGpus() {
  Runner runner;
  ASSIGN_OR_RETURN(const Shell shell,
                   At("the platform", RunSetup(platform_.setup(), {}, runner)));
  Environment env = shell.tools;
  const Environment outer = CurrentEnvironment();
  for (const std::string& variable : platform_.visible_devices())
    env.erase(variable);
  for (const std::string& variable : platform_.visible_devices()) {
    if (!outer.contains(variable)) continue;
    env[platform_.visible_devices(0)] = outer.at(variable);
    device_names_ = absl::StrSplit(outer.at(variable), ',');
    break;
  }
  ASSIGN_OR_RETURN(report_, ProbeGpus(platform_.api(), env, runner));
  for (int gpu = 0; gpu < gpus(); ++gpu)
    RETURN_IF_ERROR(CheckGpu(gpu, report_.gpus[gpu]));
  helper_env_ = env;

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return ErrnoError("pipe");
  const Fd theirs(ends[0]);
  holder_input_ = Fd(ends[1]);
  ASSIGN_OR_RETURN(
      holder_, Child::Start({.argv = {SiblingProgram("reprofarm-gpu"), "hold",
                                      platform_.api()},
                             .env = env,
                             .in = theirs.get()}));
  return absl::OkStatus();
}

absl::Status Node::Recheck(int gpu, Runner& runner) const {
  Environment env = helper_env_;
  if (!platform_.visible_devices().empty())
    env[platform_.visible_devices(0)] = DeviceName(gpu);
  const std::string lost = absl::StrCat("GPU ", gpu, " no longer answers");
  ASSIGN_OR_RETURN(const GpuReport now,
                   At(lost, ProbeGpus(platform_.api(), env, runner)));
  const int place = platform_.visible_devices().empty() ? gpu : 0;
  if (place >= std::ssize(now.gpus)) return absl::FailedPreconditionError(lost);
  return CheckGpu(gpu, now.gpus[place]);
}

absl::Status Node::CheckGpu(int index, const Gpu& gpu) const {
  if (!gpu.error.empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "GPU ", index, " (", gpu.name, ") is broken: ", gpu.error));
  }
  if (!Fits(gpu, platform_)) {
    return absl::FailedPreconditionError(
        absl::StrCat("GPU ", index, " is ", gpu.name, " (", gpu.arch,
                     "), but the platform's is ", platform_.gpu(), " (",
                     platform_.arch(), ")"));
  }
  return absl::OkStatus();
}

std::string Node::DeviceName(int gpu) const {
  return gpu < std::ssize(device_names_) ? device_names_[gpu]
                                         : absl::StrCat(gpu);
}

int Node::cores() const {
  if (platform_.jobs() > 0) return platform_.jobs();
  const PilotSpec pilot = PilotSpecOf(platform_);
  if (!pilot.batch) return UsableCores();
  if (pilot.cores > 0) return pilot.cores;
  // Not every site binds a job to the cores that it was given.
  int given = 0;
  return RE2::FullMatch(GetEnv(pilot.cores_variable), R"(([1-9]\d*))", &given)
             ? std::min(given, UsableCores())
             : UsableCores();
}

int Node::runs_per_gpu() const {
  return std::ranges::any_of(report_.gpus, &Gpu::exclusive)
             ? 1
             : std::max(platform_.runs_per_gpu(), 1);
}

std::string Node::Hardware() const {
  const std::string cpu = Count(cores(), "core");
  if (report_.gpus.empty()) return cpu;
  return absl::StrCat(cpu, ", ", gpus(), " x ", report_.gpus[0].name,
                      ", driver ", report_.driver);
}

v1::Setting Node::SettingOn(int gpu) const {
  v1::Setting setting;
  setting.set_node(name_);
  setting.set_driver(report_.driver);
  if (gpu != kNoGpu) {
    setting.set_gpu(report_.gpus[gpu].name);
    setting.set_gpu_uuid(report_.gpus[gpu].uuid);
  }
  return setting;
}

void Node::PrepareRun(int gpu, Command& command) const {
  Environment& env = command.env;
  env["REPROFARM_NODE"] = name_;
  // Drivers keep their JIT cache there: one for each worker, on local disk.
  env["HOME"] = scratch() / "home";
  if (gpu == kNoGpu || platform_.visible_devices().empty()) return;
  Append(command.unset, platform_.visible_devices());
  env[platform_.visible_devices(0)] = DeviceName(gpu);
}

}  // namespace reprofarm
