#include "coordinator/scheduler/scheduler.h"

#include "base/status.h"

namespace reprofarm {
namespace {

// A worker's idea of its deadline may differ from ours by this much.
constexpr Duration kClockSlack = 5s;
constexpr std::size_t kMostEndedKept = 16;

// True if the pool would have workers on fewer than `wanted` nodes without this
// one's pilot.
bool IsKept(const ConnectedWorker& worker, std::size_t wanted,
            const FarmState& farm) {
  if (wanted == 0) return false;
  NodeSet others;
  for (const auto& [id, other] : farm.workers) {
    if (other.ref.pool == worker.ref.pool && other.pilot != worker.pilot)
      others.insert(other.ref.node);
  }
  return others.size() < wanted && !others.contains(worker.ref.node);
}

}  // namespace

CampaignWork* Scheduler::Find(CampaignId id) {
  const auto found = farm_.campaigns.find(id);
  return found == farm_.campaigns.end() ? nullptr : &found->second;
}

void Scheduler::OnCampaign(CampaignId id, const v1::Campaign& campaign,
                           const CampaignTerms& terms) {
  std::map<std::string, std::string> pools = PoolsOf(campaign);
  for (const v1::Platform* platform : WorkerPlatforms(campaign)) {
    const std::string& pool = pools.at(platform->name());
    Fleet& fleet =
        farm_.fleets.try_emplace(pool, pool, *platform, options_.seed)
            .first->second;
    fleet.Reset(*platform);
    fleet.SetQuarantined(farm_.nodes.quarantined());
  }
  ended_.erase(id);
  farm_.campaigns.try_emplace(id, id, campaign, std::move(pools), terms,
                              options_.artifact_space);
  dispatcher_.OnCampaignStarted(id);
}

void Scheduler::OnCancel(CampaignId id) {
  farm_.campaigns.at(id).Abandon("the campaign was cancelled", effects_);
}

void Scheduler::OnLoaded(const Load& load, std::vector<LoadedCell> cells) {
  farm_.campaigns.at(load.campaign)
      .backlog()
      .OnLoaded(load, std::move(cells), effects_);
}

void Scheduler::OnReloaded(const Reload& reload, Attempts attempts) {
  farm_.campaigns.at(reload.campaign)
      .backlog()
      .OnReloaded(reload.cell, std::move(attempts), effects_);
}

void Scheduler::OnNodeReleased(const std::string& node) {
  farm_.nodes.Release(node);
  for (auto& [pool, fleet] : farm_.fleets)
    fleet.SetQuarantined(farm_.nodes.quarantined());
}

void Scheduler::OnInvestigationsWanted(CampaignId id) {
  CampaignWork& work = farm_.campaigns.at(id);
  // A new request gives a platform that has failed another chance.
  for (const v1::Platform* platform : WorkerPlatforms(work.campaign()))
    farm_.fleets.at(PoolOf(*platform)).Reset(*platform);
  work.BeginInvestigating(effects_);
}

void Scheduler::OnTrialWanted(CampaignId id, TrialOrder order) {
  farm_.campaigns.at(id).AddTrial(std::move(order), effects_);
}

void Scheduler::OnConcluded(CampaignId id, const std::string& investigation,
                            bool derived_programs) {
  CampaignWork& work = farm_.campaigns.at(id);
  work.RemoveTrials(investigation);
  if (!derived_programs) return;
  for (Lane& lane : work.backlog().lanes()) {
    if (!lane.built_in) lane.loader.OnProgramsDerived();
  }
}

void Scheduler::OnHello(WorkerId id, const v1::Hello& hello, Instant now) {
  const absl::StatusOr<std::string> pool = PoolFor(hello, farm_);
  if (!pool.ok()) {
    effects_.disconnects[id] = pool.status();
    return;
  }
  Fleet& fleet = farm_.fleets.at(*pool);
  fleet.OnWorkerJoined(hello.pilot(), id, hello.node(), now, effects_);
  if (farm_.nodes.quarantined().contains(hello.node())) {
    // Its pilot was submitted before the quarantine began.
    fleet.OnWorkerLeft(hello.pilot(), id, Parting::kReleased, now, effects_);
    fleet.SetQuarantined(farm_.nodes.quarantined());
    effects_.disconnects[id] = absl::FailedPreconditionError(
        hello.node() + " is quarantined; see `reprofarm nodes`");
    return;
  }
  const Instant deadline = hello.time_left_ms() > 0
                               ? now + Duration(hello.time_left_ms())
                               : Instant::max();
  farm_.workers.emplace(id, ConnectedWorker{.ref = {id, *pool, hello.node()},
                                            .pilot = hello.pilot(),
                                            .leases = Leases(now, deadline),
                                            .heard = now,
                                            .busy_at = now});
  *effects_.messages[id].mutable_welcome() = fleet.platform();
}

void Scheduler::OnReady(ConnectedWorker& worker, const v1::Ready& ready,
                        Instant now) {
  const WorkerRef& ref = worker.ref;
  worker.leases.OnReady(ready);
  worker.busy_at = now;
  farm_.nodes.OnWorkerReady(ref);
  Fleet& fleet = farm_.fleets.at(ref.pool);
  fleet.OnWorkerReady(absl::StrCat(ref.node, ": ", ready.hardware()));
  effects_.Notify(Notice::kInfo,
                  absl::StrCat(fleet.platform().name(), ": worker on ",
                               ref.node, " (", ready.hardware(), ")"));
}

void Scheduler::OnCanary(ConnectedWorker& worker,
                         const v1::CanaryResult& canary) {
  CampaignWork* work = Find({canary.campaign()});
  if (work == nullptr) return;
  work->OnCanary(worker.ref, canary, effects_);
  if (canary.problem().empty() && !std::exchange(worker.proven, true))
    Vouch(worker.ref.node);
}

void Scheduler::OnBuilderNews(WorkerId id, const v1::WorkerMessage& message) {
  for (const v1::BrokenBuilder& broken : message.broken_builders()) {
    if (CampaignWork* work = Find({broken.campaign()}))
      work->OnBrokenBuilder(broken, effects_);
  }
  for (const v1::Request& request : message.requests()) {
    if (!request.has_build()) continue;
    if (CampaignWork* work = Find({request.campaign()})) {
      work->OnBuildRequest({id, request.id()}, request.build(), effects_);
    } else {
      BuildRequests::Refuse({id, request.id()}, "the campaign has ended",
                            effects_);
    }
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the original is removed.
void Scheduler::OnUnfit(WorkerRef worker, const std::string& why, Instant now) {
  farm_.fleets.at(worker.pool).OnWorkerUnfit(worker.node, why, effects_);
  Remove(worker.id, Parting::kReleased, now);
  // This failure answers a check that an earlier worker there left undone.
  if (farm_.nodes.TakeUndoneChecks(worker.node))
    Quarantine(worker.node, why, now);
}

void Scheduler::OnMessage(WorkerId id, const v1::WorkerMessage& message,
                          Instant now) {
  if (message.has_hello() && !farm_.workers.contains(id))
    OnHello(id, message.hello(), now);
  const auto found = farm_.workers.find(id);
  if (found == farm_.workers.end()) return;
  ConnectedWorker& worker = found->second;
  Fleet& fleet = farm_.fleets.at(worker.ref.pool);
  worker.heard = now;
  // Even an empty answer shows the worker that its stream is alive.
  effects_.messages[id];
  if (message.has_ready()) OnReady(worker, message.ready(), now);
  for (const v1::Usage& usage : message.usage()) {
    MeasureUsage(fleet.platform().name(), usage, effects_);
    worker.running = usage.running();
  }
  OnBuilderNews(id, message);
  for (const v1::CanaryResult& canary : message.canaries())
    OnCanary(worker, canary);
  if (!message.canaries().empty() || !message.results().empty())
    fleet.OnWorkerDelivered(worker.pilot);
  if (message.has_checked()) {
    farm_.nodes.OnChecked(id);
    worker.checked_at = now;
    const std::string node = worker.ref.node;
    if (!message.checked().problem().empty())
      return Quarantine(node, message.checked().problem(), now);
    Vouch(node);
  }
  if (!message.unfit().empty()) {
    OnUnfit(worker.ref, message.unfit(), now);
  } else if (message.goodbye()) {
    const bool out_of_time = now + kClockSlack >= worker.leases.deadline();
    Remove(id, out_of_time ? Parting::kOutOfTime : Parting::kGoodbye, now);
  }
}

bool Scheduler::OnResult(WorkerId id, const v1::TaskResult& result,
                         bool is_new) {
  const auto found = farm_.workers.find(id);
  ConnectedWorker* worker =
      found == farm_.workers.end() ? nullptr : &found->second;
  std::optional<Lease> lease;
  if (worker != nullptr) {
    effects_.messages[id].add_acknowledged(result.lease());
    lease = worker->leases.Remove({result.lease()});
  }
  CampaignWork* work = Find({result.campaign()});
  const bool counts = work != nullptr && (is_new || lease);
  if (counts && result.has_trial())
    work->OnTrialDone({result.trial().investigation(), result.trial().key()});
  for (const v1::CellResult& cell : result.cells()) {
    if (work == nullptr || cell.attempts().empty()) continue;
    const CellKey key{result.program(), cell.variant()};
    if (is_new) OnAttempts(work->backlog(), key, cell.attempts());
    if (worker == nullptr || !NodeWatch::IsAlarming(cell.attempts())) continue;
    if (auto check = work->CheckFor(key))
      WantCheck(*worker, *std::move(check),
                NodeWatch::IsUrgent(cell.attempts()), farm_);
  }
  if (lease) {
    farm_.campaigns.at(lease->campaign)
        .OnLeaseEnded({result.lease()}, *lease,
                      {.build = result.has_build() ? &result.build() : nullptr},
                      effects_);
  }
  return counts;
}

void Scheduler::OnAttempts(Backlog& backlog, CellKey key,
                           const Attempts& attempts) {
  if (!farm_.nodes.quarantined().contains(attempts[0].setting().node()))
    return backlog.OnAttempts(key, attempts, effects_);
  // The store has done the same.
  Attempts set_aside = attempts;
  for (v1::Attempt& attempt : set_aside) attempt.set_set_aside(true);
  backlog.OnAttempts(key, set_aside, effects_);
}

void Scheduler::OnStreamEnded(WorkerId id, Instant now) {
  if (farm_.workers.contains(id)) Remove(id, Parting::kLost, now);
}

void Scheduler::Remove(WorkerId id, Parting parting, Instant now) {
  const ConnectedWorker worker = std::move(farm_.workers.extract(id).mapped());
  Fleet& fleet = farm_.fleets.at(worker.ref.pool);
  farm_.nodes.OnWorkerLeft(worker.ref);
  const bool lost = parting == Parting::kLost || parting == Parting::kSilent;
  if (lost) {
    effects_.Notify(
        Notice::kWarning,
        absl::StrCat("lost the worker on ", worker.ref.node,
                     parting == Parting::kSilent ? ", which fell silent" : "",
                     "; its work goes to others"));
    effects_.measures.push_back({Measure::kLeasesExpired,
                                 fleet.platform().name(),
                                 std::ssize(worker.leases.all())});
  } else if (parting == Parting::kGoodbye) {
    effects_.Notify(Notice::kInfo,
                    absl::StrCat("the worker on ", worker.ref.node,
                                 " has stopped; its work goes to others"));
  }
  for (auto& [campaign, work] : farm_.campaigns) work.OnWorkerLeft(worker.ref);
  for (const auto& [lease_id, lease] : worker.leases.all()) {
    const bool too_long = parting == Parting::kOutOfTime &&
                          worker.leases.TookMostOfTheLife(lease, now);
    farm_.campaigns.at(lease.campaign)
        .OnLeaseEnded(lease_id, lease, {.worker_died = lost || too_long},
                      effects_);
  }
  fleet.OnWorkerLeft(worker.pilot, id, parting, now, effects_);
  effects_.disconnects[id] =
      lost ? absl::UnavailableError("the leases have expired")
           : absl::OkStatus();
}

void Scheduler::Release(WorkerId id, Instant now) {
  effects_.messages[id].set_stop(true);
  Remove(id, Parting::kReleased, now);
}

void Scheduler::ExpireWorkers(Instant now, Duration elapsed) {
  // If the coordinator itself was held up, the workers are not to blame.
  const bool stalled = elapsed > options_.lease_timeout / 2;
  std::vector<WorkerId> silent;
  for (auto& [id, worker] : farm_.workers) {
    if (stalled) worker.heard = now;
    if (now - worker.heard > options_.lease_timeout) silent.push_back(id);
  }
  for (const WorkerId id : silent) Remove(id, Parting::kSilent, now);
}

void Scheduler::OnSubmitted(const PilotOrder& order, const absl::Status& status,
                            Instant now) {
  farm_.fleets.at(order.pool).OnSubmitted(order.token, status, now, effects_);
}

void Scheduler::OnPolled(const std::string& pool, const JobStates& jobs,
                         Instant now) {
  farm_.fleets.at(pool).OnPolled(jobs, now, effects_);
}

void Scheduler::OnCancelled(const PilotOrder& order) {
  farm_.fleets.at(order.pool).OnCancelled(order.token);
}

// After a good check, the node's attempts before it are safe from a quarantine,
// unless something still speaks against the node.
void Scheduler::Vouch(const std::string& node) {
  const bool doubted =
      std::ranges::any_of(farm_.campaigns, [&](const auto& entry) {
        return entry.second.backlog().health().Doubted(node);
      });
  if (!doubted && !farm_.nodes.AwaitsCheck(node))
    effects_.good_checks.insert(node);
}

void Scheduler::Quarantine(const std::string& node, const std::string& why,
                           Instant now) {
  if (!farm_.nodes.Quarantine(node, why, effects_)) return;
  evidence_withdrawn_ = true;
  std::vector<WorkerId> there;
  for (const auto& [id, worker] : farm_.workers) {
    if (worker.ref.node == node) there.push_back(id);
  }
  for (const WorkerId id : there) Release(id, now);
  for (auto& [pool, fleet] : farm_.fleets)
    fleet.SetQuarantined(farm_.nodes.quarantined());
}

// Quarantines the nodes that fail what their peers pass, and reads again the
// campaigns whose verdicts may rest on evidence that no longer counts.
void Scheduler::WatchEvidence(Instant now) {
  for (auto& [id, work] : farm_.campaigns) {
    const auto condemned = work.backlog().health().condemned();
    for (const auto& [node, why] : condemned) Quarantine(node, why, now);
  }
  const bool withdrawn = std::exchange(evidence_withdrawn_, false);
  for (auto& [id, work] : farm_.campaigns) {
    if (withdrawn || work.backlog().stale()) work.Reread(effects_);
  }
}

// Asks for the pilots that the pool's work needs, and releases idle ones.
void Scheduler::SizePool(const std::string& pool, Fleet& fleet, Instant now) {
  NodeSet live;
  Demand demand;
  for (const auto& [id, worker] : farm_.workers) {
    if (worker.ref.pool != pool) continue;
    live.insert(worker.ref.node);
    demand.unfinished |= !worker.leases.empty() || farm_.nodes.OwesCheck(id);
    if (worker.leases.ready() && worker.leases.empty() &&
        !RunsCanaryOrCheck(id, farm_))
      demand.idle.push_back(id);
  }
  for (auto& [id, work] : farm_.campaigns)
    work.Review({pool, live, fleet, now}, demand, effects_);
  for (const WorkerId id : fleet.Plan(demand, now, effects_)) Release(id, now);
  for (const WorkerId id : demand.idle) {
    const auto worker = farm_.workers.find(id);
    // A worker that the user started cannot be had again, so it is kept.
    if (worker == farm_.workers.end() || worker->second.pilot.empty()) continue;
    const auto rested = [&](WorkerId one) {
      return now - farm_.workers.at(one).busy_at > options_.idle_timeout;
    };
    if (!demand.unfinished) {
      Release(id, now);
    } else if (rested(id) &&
               !IsKept(worker->second, demand.kept_nodes, farm_)) {
      std::vector<WorkerId> together = fleet.WorkersOf(worker->second.pilot);
      if (!Contains(together, id)) together = {id};
      if (!demand.AllIdle(together) || !std::ranges::all_of(together, rested))
        continue;
      for (const WorkerId one : together) Release(one, now);
    }
  }
}

void Scheduler::EndCampaigns(bool abandoned_only) {
  if (effects_.ended.empty() && ended_.size() > kMostEndedKept)
    ended_.erase(ended_.begin());
  std::erase_if(farm_.campaigns, [&](const auto& entry) {
    const CampaignId id = entry.first;
    const CampaignWork& work = entry.second;
    const Backlog& backlog = work.backlog();
    if ((abandoned_only && !backlog.abandoned()) || !work.Ended()) return false;
    // A check that is still to end may yet withdraw evidence.
    if (!backlog.abandoned() && farm_.nodes.HoldsUp(id)) return false;
    effects_.spent[id] = work.budget().spent();
    effects_.ended.push_back(id);
    ended_[id] = {backlog.cells().progress(), backlog.lanes().Statuses()};
    dispatcher_.OnCampaignEnded(id);
    for (auto& [worker_id, worker] : farm_.workers) {
      worker.leases.RemoveAllOf(id);
      if (worker.campaigns_sent.erase(id) > 0)
        effects_.messages[worker_id].add_close(id.value);
    }
    return true;
  });
}

Effects Scheduler::Advance(Instant now) {
  const Duration elapsed =
      last_advance_ == Instant() ? 0ms : now - last_advance_;
  last_advance_ = now;
  WatchEvidence(now);
  ChargeBudgets(elapsed, farm_);
  for (auto& [id, work] : farm_.campaigns) work.EnforceBudget(effects_);
  ExpireWorkers(now, elapsed);
  for (auto& [id, work] : farm_.campaigns)
    work.backlog().RequestLoads(effects_);
  // The answers may bring work, so nothing is decided until they have come.
  if (effects_.Asks()) return std::exchange(effects_, {});

  // A cancelled campaign ends first, so that it gets no more leases.
  EndCampaigns(/*abandoned_only=*/true);
  for (auto& [id, worker] : farm_.workers) {
    if (worker.leases.ready()) dispatcher_.Feed(worker, farm_, now, effects_);
  }
  for (auto& [pool, fleet] : farm_.fleets) SizePool(pool, fleet, now);
  if (!effects_.Asks()) EndCampaigns(/*abandoned_only=*/false);
  return std::exchange(effects_, {});
}

const Progress& Scheduler::ProgressOf(CampaignId id) const {
  return farm_.campaigns.contains(id) ? WorkOf(id).backlog().cells().progress()
                                      : ended_.at(id).first;
}

std::vector<LaneStatus> Scheduler::LanesOf(CampaignId id) const {
  return farm_.campaigns.contains(id) ? WorkOf(id).backlog().lanes().Statuses()
                                      : ended_.at(id).second;
}

}  // namespace reprofarm
