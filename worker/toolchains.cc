#include "worker/toolchains.h"

#include "base/status.h"
#include "core/commands.h"
#include "worker/shell.h"

namespace reprofarm {

std::string BannerLine(const std::string& answer, const std::string& pattern) {
  const RE2 compiled(pattern, BytePatterns());
  for (const absl::string_view line : Lines(answer)) {
    const std::string text = FirstLine(line);
    if (!text.empty() && RE2::PartialMatch(text, compiled))
      return Printable(text);
  }
  return "";
}

absl::StatusOr<CompilerInfo> InstalledToolchain::Prepare(
    const v1::Compiler& compiler, Runner& runner) {
  const std::lock_guard lock(mutex_);
  if (!setup_) {
    auto env =
        RunSetup(toolchain_.setup(), ToStrings(toolchain_.inherit()), runner);
    setup_ = env.status();
    if (env.ok()) environment_ = *std::move(env);
    Apply(toolchain_.env(), environment_);
    // The GPU helper is such a command.
    if (toolchain_.runs_source())
      absl::StrAppend(&environment_["PATH"], ":", SiblingProgram("").string());
  }
  RETURN_IF_ERROR(*setup_);
  const auto [entry, is_new] = compilers_.try_emplace(compiler.language());
  if (is_new) entry->second = Question(compiler, runner);
  return entry->second;
}

absl::StatusOr<CompilerInfo> InstalledToolchain::Question(
    const v1::Compiler& compiler, Runner& runner) const {
  ASSIGN_OR_RETURN(const Strings command, SplitWords(compiler.command()));
  const auto ask = [&](const std::string& flag) {
    Strings argv = command;
    argv.push_back(flag);
    return runner.Run({.argv = argv,
                       .env = environment_,
                       .folder = "/",
                       .limits = {.time_ms = Duration(2min).count()}});
  };
  const Completed version = ask(toolchain_.version_flag());
  if (version.status.ending == Ending::kNotStarted) {
    return absl::NotFoundError(version.err);
  }
  // Whether the compiler works is for the canary to say.
  CompilerInfo info{.banner =
                        BannerLine(version.Output(), toolchain_.banner())};
  if (info.banner.empty()) info.banner = BannerLine(version.Output(), "");
  if (toolchain_.runtime_library().empty()) return info;
  const fs::path library =
      FirstLine(ask("-print-file-name=" + toolchain_.runtime_library()).out);
  if (std::error_code error; library.is_absolute() && IsFile(library)) {
    info.runtime_dir = fs::canonical(library.parent_path(), error);
  }
  return info;
}

OpenCampaign::OpenCampaign(std::uint64_t id, v1::Campaign spec)
    : id(id), campaign(std::move(spec)) {
  for (const v1::Toolchain& toolchain : campaign.toolchains()) {
    toolchains.push_back(std::make_unique<InstalledToolchain>(toolchain));
  }
  if (campaign.has_reference())
    reference = std::make_shared<OpenCampaign>(id, campaign.reference());
  if (campaign.has_sanitizers())
    sanitizers = std::make_shared<OpenCampaign>(id, campaign.sanitizers());
}

}  // namespace reprofarm
