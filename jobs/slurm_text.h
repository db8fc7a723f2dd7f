// Reading and writing Slurm's text. Nothing here runs a command.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "base/environment.h"
#include "base/runner.h"
#include "jobs/launcher.h"

namespace reprofarm {

// Output formats for squeue and sinfo. Each line starts with a marker, because
// sites wrap these commands in scripts that print banners.
inline constexpr char kQueueFormat[] = "job|%j|%D|%T|%r";
inline constexpr char kQueueByIdFormat[] = "job|%i|%D|%T|%r";
inline constexpr char kNodeFormat[] = "node|%N|%P|%c|%f|%G";
inline constexpr char kLimitFormat[] = "limit|%P|%l";

// Returns the unfinished jobs whose name starts with `prefix`. The keys are the
// rest of each name.
JobStates ParseQueue(absl::string_view text, const std::string& prefix);

struct SlurmNode {
  std::string name;
  std::string partition;
  int cpus = 0;
  int gpus = 0;
  Strings features;
};

// Returns one entry for each node in each of its partitions.
std::vector<SlurmNode> ParseNodes(absl::string_view text);

// Returns the longest time limit of these partitions, or that of the default
// partition if none is named. Returns nullopt if there is no limit, or if it is
// unknown.
std::optional<Duration> LongestTime(absl::string_view text,
                                    const Strings& partitions);

// Whether one node with these features meets a --constraint.
bool MeetsConstraint(const std::string& constraint, const Strings& features);

// Whose jobs count towards the submit limit that a refusal names.
enum class SubmitLimit : std::uint8_t { kNone, kOwn, kShared };
SubmitLimit SubmitLimitIn(absl::string_view message);

// Where `sbatch --test-only` says that a job would run; empty if it does not.
struct SlurmPlacement {
  std::string node;
  std::string partition;
};
SlurmPlacement ParsePlacement(const Completed& sbatch);

// Translates the result of sbatch into the error codes of Launcher::Submit.
absl::Status SubmitStatus(const Completed& sbatch);

// Drops the variables that change what Slurm's commands do or would leak from
// an outer job into a pilot, and keeps those that a site sets on purpose.
Environment ForSlurm(Environment environment);

}  // namespace reprofarm
