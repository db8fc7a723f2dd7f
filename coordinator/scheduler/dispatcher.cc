#include "coordinator/scheduler/dispatcher.h"

#include <algorithm>

namespace reprofarm {
namespace {

// A check costs each GPU about as much as two runs, and in a campaign full of
// GPU faults nearly every result asks for one. One check answers for all that
// came before it, so a worker that has other work makes them this far apart.
constexpr Duration kBetweenChecks = 10s;

bool PutsOffChecks(const ConnectedWorker& worker, Instant now) {
  // A check that is put off until the pilot ends may never be made.
  return !worker.leases.empty() && now - worker.checked_at < kBetweenChecks &&
         worker.leases.deadline() - now >= 2 * kBetweenChecks;
}

}  // namespace

void Dispatcher::OnCampaignStarted(CampaignId id) {
  // A newcomer gets its share from now on, and does not catch up.
  Duration least = served_.empty() ? 0ms : Duration::max();
  for (const auto& [other, served] : served_) least = std::min(least, served);
  served_[id] = least;
}

void Dispatcher::Feed(ConnectedWorker& worker, FarmState& farm, Instant now,
                      Effects& effects) {
  const WorkerId id = worker.ref.id;
  for (auto& [campaign_id, work] : farm.campaigns) {
    if (!worker.campaigns_sent.contains(campaign_id)) {
      if (!work.Uses(worker.ref.pool)) continue;
      worker.campaigns_sent.insert(campaign_id);
      v1::OpenCampaign& open = *effects.messages[id].add_open();
      open.set_id(campaign_id.value);
      *open.mutable_campaign() = work.campaign();
      open.mutable_campaign()->clear_passed_over();
    }
    for (v1::CanaryTask& canary : work.CanariesFor(worker.ref))
      *effects.messages[id].add_canaries() = std::move(canary);
  }
  while (worker.leases.WantsMore(now) && LeaseOne(worker, farm, now, effects)) {
  }
  if (auto check = farm.nodes.BeginCheck(id, worker.campaigns_sent,
                                         PutsOffChecks(worker, now))) {
    *effects.messages[id].mutable_check() = *std::move(check);
    effects.begun_checks.insert(worker.ref.node);
  }
  if (!worker.leases.empty() || RunsCanaryOrCheck(id, farm))
    worker.busy_at = now;
}

bool Dispatcher::LeaseOne(ConnectedWorker& worker, FarmState& farm, Instant now,
                          Effects& effects) {
  std::vector<CampaignId> order(worker.campaigns_sent.begin(),
                                worker.campaigns_sent.end());
  std::ranges::sort(
      order, {}, [&](CampaignId id) { return std::pair(served_.at(id), id); });
  for (const CampaignId id : order) {
    auto assignment =
        farm.campaigns.at(id).Assign(worker.ref, worker.leases, now, effects);
    if (!assignment) continue;
    auto& [task, lease] = *assignment;
    const LeaseId lease_id{next_lease_++};
    served_.at(id) += lease.cost;
    lease.since = now;
    worker.leases.Add(lease_id, std::move(lease));
    task.set_lease(lease_id.value);
    task.set_campaign(id.value);
    *effects.messages[worker.ref.id].add_tasks() = std::move(task);
    return true;
  }
  return false;
}

bool RunsCanaryOrCheck(WorkerId worker, const FarmState& farm) {
  return farm.nodes.OwesCheck(worker) ||
         std::ranges::any_of(farm.campaigns, [&](const auto& entry) {
           return entry.second.backlog().lanes().AwaitsCanary(worker);
         });
}

void WantCheck(const ConnectedWorker& worker, v1::CanaryTask canary,
               bool urgent, FarmState& farm) {
  // A campaign whose work is done does not wait, or else another that keeps
  // faulting would hold it up for as long as it runs.
  std::set<CampaignId> awaited_by = {{canary.campaign()}};
  for (const CampaignId id : worker.campaigns_sent) {
    if (!farm.campaigns.at(id).Ended()) awaited_by.insert(id);
  }
  farm.nodes.WantCheck(worker.ref,
                       {{std::move(canary)}, std::move(awaited_by), urgent});
}

void ChargeBudgets(Duration elapsed, FarmState& farm) {
  if (elapsed == 0ms) return;
  std::set<std::pair<CampaignId, absl::string_view>> working;
  std::vector<Budget*> payers;
  for (const auto& [worker_id, worker] : farm.workers) {
    payers.clear();
    for (auto& [id, work] : farm.campaigns) {
      const bool works = worker.leases.HoldsWorkOf(id);
      if (works) working.emplace(id, worker.ref.pool);
      // An idle worker is paid for by all the campaigns that could use it.
      if (works || (worker.leases.empty() && work.Uses(worker.ref.pool)))
        payers.push_back(&work.budget());
    }
    const Duration cost =
        farm.fleets.at(worker.ref.pool).NodeTime(worker.pilot, elapsed);
    for (Budget* payer : payers) payer->ChargeNodes(cost / std::ssize(payers));
  }
  for (const auto& [id, pool] : working)
    farm.campaigns.at(id).budget().ChargeWork(std::string(pool), elapsed);
}

}  // namespace reprofarm
