#pragma once

#include "jobs/batch_commands.h"
#include "jobs/factory.h"

namespace reprofarm {

// Runs pilots as Flux jobs, with one task on each node and no nested instance.
class FluxLauncher : public Launcher {
 public:
  FluxLauncher(v1::Batch request, LauncherContext context);

  absl::Status Submit(const PilotJob& job) override;
  absl::StatusOr<JobStates> Poll() override;
  absl::Status Cancel(const Strings& tokens) override;
  absl::StatusOr<NodeSurvey> SurveyNodes() override;
  // Flux has no call for this, so it submits a held job and cancels it.
  absl::Status TestRequest() override;
  Strings SubmitCommand(const PilotJob& job) const override;

 private:
  Strings SubmitArguments(const PilotJob& job) const;
  absl::StatusOr<std::string> ListJobs();
  absl::StatusOr<std::string> QueueName();
  // The nodes in `state`, "up" or "all", that a pilot could get.
  absl::StatusOr<std::set<std::string>> FittingNodes(const std::string& state);
  void MarkShortOfNodes(JobStates& jobs);
  void LogWhyItEnded(const std::string& token);

  const v1::Batch request_;
  const LauncherContext context_;
  BatchCommands commands_;
  // The pilots that it has submitted, and not yet seen to have ended, each
  // with the nodes that it excludes.
  std::map<std::string, std::set<std::string>> submitted_;
};

}  // namespace reprofarm
