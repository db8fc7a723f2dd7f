#include "base/environment.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/status.h"

namespace reprofarm {

Environment CurrentEnvironment() {
  Strings entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    entries.emplace_back(*entry);
  }
  return FromEntries(entries);
}

std::string GetEnv(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Strings ToEntries(const Environment& environment) {
  Strings entries;
  for (const auto& [name, value] : environment) {
    entries.push_back(absl::StrCat(name, "=", value));
  }
  return entries;
}

Environment FromEntries(const Strings& entries) {
  Environment environment;
  for (const std::string& entry : entries) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string::npos) continue;
    environment[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return environment;
}

bool IsVariableName(absl::string_view name) {
  static const RE2 kName(R"([A-Za-z_]\w*)", BytePatterns());
  return RE2::FullMatch(Piece(name), kName);
}

absl::StatusOr<std::pair<std::string, std::string>> ParseAssignment(
    absl::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == absl::string_view::npos ||
      !IsVariableName(text.substr(0, equals))) {
    return BadInput("\"", text, "\" is not of the form NAME=VALUE");
  }
  return std::pair(std::string(text.substr(0, equals)),
                   std::string(text.substr(equals + 1)));
}

absl::StatusOr<std::string> ExpandVariables(const std::string& text,
                                            const Environment& environment) {
  static const RE2 kVariable(R"(([^$]*)\$(?:(\w+)|\{(\w+)\}))", BytePatterns());
  std::string out;
  re2::StringPiece rest(text);
  for (std::string before, bare, braced;
       RE2::Consume(&rest, kVariable, &before, &bare, &braced);) {
    const auto found = environment.find(bare + braced);
    if (found == environment.end() || found->second.empty()) {
      return absl::NotFoundError(
          absl::StrCat("$", bare, braced, " is not set"));
    }
    absl::StrAppend(&out, before, found->second);
  }
  return out.append(rest.data(), rest.size());
}

bool MatchesAny(const Strings& globs, const std::string& name) {
  return std::ranges::any_of(
      globs, [&](const std::string& glob) { return GlobMatch(glob, name); });
}

std::string FindProgram(const std::string& name,
                        const Environment& environment) {
  if (name.find('/') != std::string::npos) return name;
  const auto path = environment.find("PATH");
  const std::string folders =
      path == environment.end() ? "/usr/bin:/bin" : path->second;
  for (const absl::string_view folder :
       absl::StrSplit(folders, ':', absl::SkipEmpty())) {
    const std::string file = absl::StrCat(folder, "/", name);
    if (access(file.c_str(), X_OK) == 0 && IsFile(file)) return Absolute(file);
  }
  return "";
}

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string NodeName() {
  const std::string slurm = GetEnv("SLURMD_NODENAME");
  return slurm.empty() ? HostName() : slurm;
}

int UsableCores() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) == 0) return CPU_COUNT(&set);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace reprofarm
