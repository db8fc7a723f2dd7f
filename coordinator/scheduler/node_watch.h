#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/scheduler/effects.h"

namespace reprofarm {

// Which nodes must be checked, and which are quarantined. After a hang or a GPU
// fault, a worker checks its GPUs and runs a canary on each. A good check
// vouches for the node's attempts so far, and a bad one quarantines the node.
class NodeWatch {
 public:
  // Each node comes with the reason for its quarantine.
  explicit NodeWatch(std::map<std::string, std::string> quarantined)
      : quarantined_(std::move(quarantined)) {}

  // True if these attempts are a reason to check their node.
  static bool IsAlarming(const Attempts& attempts);
  // True if they may also complete a finding on the word of that node alone.
  static bool IsUrgent(const Attempts& attempts);

  const std::map<std::string, std::string>& quarantined() const {
    return quarantined_;
  }
  // False if the node was quarantined already.
  bool Quarantine(const std::string& node, const std::string& why,
                  Effects& effects);
  void Release(const std::string& node) { quarantined_.erase(node); }

  struct Check {
    // One for each campaign whose attempts gave the reason. The first whose
    // campaign is still open is run.
    std::vector<v1::CanaryTask> canaries;
    // The campaigns that may not end before it has.
    std::set<CampaignId> awaited_by;
    // It is not to be put off for other work.
    bool urgent = false;
  };
  // One that has not begun yet is joined with this one.
  void WantCheck(const WorkerRef& worker, Check check);
  // The check to send now, if one is wanted and none is running. While `busy`,
  // that is only an urgent one. It is dropped if none of its canaries is of a
  // campaign that the worker has `open`.
  std::optional<v1::CanaryTask> BeginCheck(WorkerId worker,
                                           const std::set<CampaignId>& open,
                                           bool busy);
  // True from when a check is wanted until it has ended.
  bool OwesCheck(WorkerId worker) const { return checks_.contains(worker); }
  bool HoldsUp(CampaignId campaign) const;
  void OnChecked(WorkerId worker);

  // A check that a worker leaves undone passes to the next worker on its node.
  void OnWorkerLeft(const WorkerRef& worker);
  void OnWorkerReady(const WorkerRef& worker);
  // Forgets the checks that were left undone there. True if there were any.
  bool TakeUndoneChecks(const std::string& node);

  // True if any check of the node is still to come. Several pilots may share a
  // node, each with its own GPUs.
  bool AwaitsCheck(const std::string& node) const;

 private:
  // At least one of the two checks is set.
  struct Checks {
    std::string node;
    std::optional<Check> wanted;
    std::optional<Check> running;
  };

  std::map<std::string, std::string> quarantined_;
  std::map<WorkerId, Checks> checks_;
  // By node, and then by pool.
  std::map<std::string, std::map<std::string, Check>> undone_;
};

}  // namespace reprofarm
