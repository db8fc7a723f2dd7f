#include "worker/shell.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace reprofarm {
namespace {

constexpr Duration kSetupLimit = 5min;
constexpr char kOuter[] = "REPROFARM_OUTER_";

// Batch shells skip the profile, which is what defines `module`. The script
// stops at its first failing command, but not inside functions and files that
// it sources, which are seldom written for `set -e`.
constexpr char kScript[] = R"(
exec 9>&1 1>&2
reprofarm_path=$PATH
[ ! -r /etc/profile ] || . /etc/profile >/dev/null 2>&1
PATH=$reprofarm_path:$PATH
for reprofarm_outer in "${!REPROFARM_OUTER_@}"; do
  reprofarm_name=${reprofarm_outer#REPROFARM_OUTER_}
  [ -n "${!reprofarm_name+set}" ] || printf -v "$reprofarm_name" %s "${!reprofarm_outer}"
  unset "$reprofarm_outer"
done 2>/dev/null
reprofarm_setup=$1
shift
trap 'exit $?' ERR
eval "$reprofarm_setup"
/usr/bin/env -0 >&9
)";

}  // namespace

absl::StatusOr<Environment> RunSetup(const std::string& setup,
                                     const Strings& inherit, Runner& runner) {
  static const Strings kBasic = {"PATH", "HOME", "USER", "LOGNAME"};
  // Another release's libraries, and the record of the modules that set them.
  static const Strings kShellState = {
      "LD_LIBRARY_PATH", "LIBRARY_PATH",  "CPATH",          "C*_INCLUDE_PATH",
      "LOADEDMODULES",   "_LMFILES_",     "__LMOD*",        "_ModuleTable*",
      "__MODULES_*",     "LMOD_FAMILY_*", "MODULEPATH_ROOT"};
  Environment env;
  for (const auto& [name, value] : CurrentEnvironment()) {
    const bool shell_state = MatchesAny(kShellState, name);
    if (Contains(kBasic, name) || Contains(inherit, name) ||
        (shell_state ? setup.empty() : MatchesAny(inherit, name))) {
      env[name] = value;
    } else if (!setup.empty() && !shell_state && IsVariableName(name)) {
      env[kOuter + name] = value;
    }
  }
  if (!setup.empty()) {
    const Completed done =
        runner.Run({.argv = {"bash", "--noprofile", "--norc", "-c", kScript,
                             "setup", setup},
                    .env = env,
                    .limits = {.time_ms = kSetupLimit.count()}});
    if (!done.Succeeded() || done.out.empty()) {
      return absl::FailedPreconditionError(
          absl::StrCat("its setup ended early (", Describe(done.status), ")",
                       done.err.empty() ? "" : ":\n",
                       Abridge(absl::StripAsciiWhitespace(done.err), 1500)));
    }
    env = FromEntries(absl::StrSplit(done.out, '\0'));
    for (const char* name : {"_", "SHLVL", "PWD", "OLDPWD"}) env.erase(name);
  }
  // The message rules are in English.
  env["LC_ALL"] = "C";
  return env;
}

}  // namespace reprofarm
