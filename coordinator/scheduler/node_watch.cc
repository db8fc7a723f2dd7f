#include "coordinator/scheduler/node_watch.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace reprofarm {
namespace {

// Makes `check` answer for `other` as well. Its own canaries stay in front.
void JoinChecks(NodeWatch::Check& check,
                const std::optional<NodeWatch::Check>& other) {
  if (!other) return;
  for (const v1::CanaryTask& canary : other->canaries) {
    if (std::ranges::count(check.canaries, canary.campaign(),
                           &v1::CanaryTask::campaign) == 0)
      check.canaries.push_back(canary);
  }
  check.awaited_by.insert(other->awaited_by.begin(), other->awaited_by.end());
  check.urgent |= other->urgent;
}

}  // namespace

bool NodeWatch::IsAlarming(const Attempts& attempts) {
  return std::ranges::any_of(attempts, [](const v1::Attempt& attempt) {
    return attempt.outcome() == v1::HANG ||
           attempt.outcome() == v1::GPU_FAULT ||
           attempt.outcome() == v1::HOST_FALLBACK;
  });
}

// The runs in a second build directory are a node's last step of confirmation.
bool NodeWatch::IsUrgent(const Attempts& attempts) {
  return attempts[0].purpose() == v1::CONFIRMATION &&
         attempts[0].shape() == v1::DEEP;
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

void NodeWatch::WantCheck(const WorkerRef& worker, Check check) {
  Checks& checks = checks_[worker.id];
  checks.node = worker.node;
  JoinChecks(check, checks.wanted);
  checks.wanted = std::move(check);
}

std::optional<v1::CanaryTask> NodeWatch::BeginCheck(
    WorkerId worker, const std::set<CampaignId>& open, bool busy) {
  const auto found = checks_.find(worker);
  if (found == checks_.end()) return std::nullopt;
  Checks& checks = found->second;
  // What goes wrong while one check runs is covered by the next.
  if (checks.running || (busy && !checks.wanted->urgent)) return std::nullopt;
  std::erase_if(checks.wanted->canaries, [&](const v1::CanaryTask& canary) {
    return !open.contains({canary.campaign()});
  });
  if (checks.wanted->canaries.empty()) {
    checks_.erase(found);
    return std::nullopt;
  }
  checks.running = std::exchange(checks.wanted, std::nullopt);
  return checks.running->canaries.front();
}

bool NodeWatch::HoldsUp(CampaignId campaign) const {
  const auto awaited = [&](const std::optional<Check>& check) {
    return check && check->awaited_by.contains(campaign);
  };
  return std::ranges::any_of(checks_, [&](const auto& entry) {
    return awaited(entry.second.wanted) || awaited(entry.second.running);
  });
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
  Check& undone = undone_[worker.node][worker.pool];
  undone = checks.running.value_or(Check());
  JoinChecks(undone, checks.wanted);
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
