#include "coordinator/scheduler/node_watch.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace reprofarm {

bool NodeWatch::IsAlarming(const Attempts& attempts) {
  return std::ranges::any_of(attempts, [](const v1::Attempt& attempt) {
    return attempt.outcome() == v1::HANG ||
           attempt.outcome() == v1::GPU_FAULT ||
           attempt.outcome() == v1::HOST_FALLBACK;
  });
}

bool NodeWatch::Quarantine(const std::string& node, const std::string& why,
                           Effects& effects) {
  if (!quarantined_.emplace(node, why).second) return false;
  effects.quarantines.emplace(node, why);
  effects.good_checks.erase(node);
  effects.Notify(Notice::kWarning,
                 absl::StrCat(node,
                              " is quarantined, and what it did since its "
                              "last good check is run again: ",
                              why));
  return true;
}

void NodeWatch::WantCheck(const WorkerRef& worker, v1::CanaryTask check) {
  Checks& checks = checks_[worker.id];
  checks.node = worker.node;
  checks.wanted = std::move(check);
}

std::optional<v1::CanaryTask> NodeWatch::BeginCheck(
    WorkerId worker, const std::set<CampaignId>& open) {
  const auto found = checks_.find(worker);
  // What goes wrong while one check runs is covered by the next.
  if (found == checks_.end() || found->second.running) return std::nullopt;
  Checks& checks = found->second;
  if (!open.contains({checks.wanted->campaign()})) {
    checks_.erase(found);
    return std::nullopt;
  }
  return checks.running = std::exchange(checks.wanted, std::nullopt);
}

void NodeWatch::OnChecked(WorkerId worker) {
  const auto found = checks_.find(worker);
  if (found == checks_.end()) return;
  found->second.running.reset();
  if (!found->second.wanted) checks_.erase(found);
}

void NodeWatch::OnWorkerLeft(const WorkerRef& worker) {
  const auto left = checks_.extract(worker.id);
  if (!left) return;
  const Checks& checks = left.mapped();
  undone_[worker.node][worker.pool] =
      checks.running ? *checks.running : *checks.wanted;
}

void NodeWatch::OnWorkerReady(const WorkerRef& worker) {
  const auto node = undone_.find(worker.node);
  if (node == undone_.end()) return;
  if (const auto check = node->second.extract(worker.pool))
    WantCheck(worker, check.mapped());
  if (node->second.empty()) undone_.erase(node);
}

bool NodeWatch::TakeUndoneChecks(const std::string& node) {
  return undone_.erase(node) > 0;
}

bool NodeWatch::AwaitsCheck(const std::string& node) const {
  return undone_.contains(node) ||
         std::ranges::any_of(checks_, [&](const auto& entry) {
           return entry.second.node == node;
         });
}

}  // namespace reprofarm
