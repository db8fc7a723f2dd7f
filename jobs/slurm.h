#pragma once

#include "base/runner.h"
#include "base/time.h"
#include "jobs/launcher.h"

namespace reprofarm {

struct SlurmOptions {
  std::string partition;
  std::string constraint;
  std::string account;
  std::string qos;
  // A host list that confines pilots; empty for any node.
  std::string nodes;
  int gpus = 0;
  int cpus = 1;
  Duration time{};
  Strings sbatch_args;
  // Words that go before each command.
  Strings prefix;
  std::string cluster;
  // Starts the name of each of this farm's jobs; the token follows.
  std::string job_prefix;
  fs::path logs;
};

// Pilots as Slurm jobs.
class SlurmLauncher : public Launcher {
 public:
  explicit SlurmLauncher(SlurmOptions options) : options_(std::move(options)) {}

  absl::Status Submit(const PilotJob& job) override;
  absl::StatusOr<JobStates> Poll() override;
  absl::Status Cancel(const Strings& tokens) override;

  // The nodes that a pilot could get, whether or not they are up now. Bad
  // input if the options name something that Slurm does not have.
  absl::StatusOr<std::set<std::string>> Nodes();

  // Asks whether Slurm would accept a pilot, without submitting one.
  absl::Status TestRequest();

  // The sbatch command for people to read, before `nodes` is turned into
  // exclusions.
  Strings SubmitCommand(const PilotJob& job) const;

 private:
  Completed Run(Strings argv);
  absl::StatusOr<std::string> Query(const Strings& argv);
  Strings SbatchArguments(const PilotJob& job) const;
  absl::Status CheckTime(const Strings& partitions);
  absl::Status Sbatch(PilotJob job, const Strings& extra);

  const SlurmOptions options_;
  Runner runner_;
  std::optional<bool> prefix_is_shell_;
  // Set by Nodes: those that lie outside `nodes`.
  std::optional<std::set<std::string>> outside_;
};

}  // namespace reprofarm
