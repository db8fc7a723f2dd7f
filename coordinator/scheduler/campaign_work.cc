#include "coordinator/scheduler/campaign_work.h"

#include "absl/strings/str_cat.h"
#include "coordinator/scheduler/placement.h"
#include "core/site/role.h"
#include "core/triage/outcome.h"

namespace reprofarm {
namespace {

// A trial in a host toolchain's matrix has a platform of its own.
bool NeedsOnlyBuilders(const v1::Trial& trial) {
  return IsBuildFailure(trial.wanted()) ||
         trial.role() ==
             static_cast<std::uint32_t>(ToolchainRole::kSanitizer) ||
         (trial.has_matrix() && !trial.matrix().platforms(0).has_builders());
}

std::vector<CellKey> KeysOf(const v1::Task& task) {
  std::vector<CellKey> keys;
  for (const std::uint32_t variant : task.variants())
    keys.push_back({task.program_index(), variant});
  return keys;
}

}  // namespace

CampaignWork::CampaignWork(CampaignId id, v1::Campaign campaign,
                           std::map<std::string, std::string> pools,
                           const CampaignTerms& terms,
                           std::int64_t artifact_space)
    : id_(id),
      campaign_(std::move(campaign)),
      pools_(std::move(pools)),
      extent_(terms.extent),
      investigates_(terms.investigates),
      artifact_space_(artifact_space),
      backlog_(std::in_place, id_, campaign_, pools_, extent_, investigates_),
      relay_(std::in_place, id_, *backlog_, artifact_space_),
      budget_(campaign_, pools_, terms.spent) {}

bool CampaignWork::HasWork(const Lane& lane) const {
  if (backlog_->abandoned()) return false;
  if (extent_ == Extent::kCanaries)
    return !lane.gate.ever_passed() && !lane.given_up;
  return !lane.queue.empty() || trials_.WaitsIn(lane.index) ||
         relay_->WaitsIn(lane);
}

bool CampaignWork::NeedsWorkers(const Lane& lane) const {
  const Lanes& lanes = backlog_->lanes();
  if (!lane.runs_in) return HasWork(lane) && lanes.HasBuilder(lane, "");
  return HasWork(lane) || HasWork(lanes[*lane.runs_in]) ||
         requests_.WaitsIn(lane.index);
}

bool CampaignWork::Ended() const {
  return backlog_->cells().Idle() && trials_.empty() &&
         std::ranges::all_of(backlog_->lanes(), [&](const Lane& lane) {
           return lane.loader.Done() && !HasWork(lane);
         });
}

void CampaignWork::Reread(Effects& effects) {
  const auto is_ours = [&](const auto& one) { return one.campaign == id_; };
  std::erase_if(effects.reloads, is_ours);
  std::erase_if(effects.failing, is_ours);
  const bool abandoned = backlog_->abandoned();
  relay_->Discard(effects);
  backlog_.emplace(id_, campaign_, pools_, extent_, investigates_);
  relay_.emplace(id_, *backlog_, artifact_space_);
  ++epoch_;
  trials_.RemoveWaiting();
  effects.reread.push_back(id_);
  // The user has had these warnings, and the store has these holds.
  Effects ignored;
  for (const v1::BrokenBuilder& broken : broken_builders_)
    backlog_->lanes().OnBrokenBuilder(broken, ignored);
  if (abandoned) backlog_->Abandon("", ignored);
}

void CampaignWork::BeginInvestigating(Effects& effects) {
  investigates_ = true;
  // The cells that are confirmed already have left memory.
  Reread(effects);
}

void CampaignWork::AddTrial(TrialOrder order, Effects& effects) {
  if (backlog_->abandoned()) return;
  const Lanes& lanes = backlog_->lanes();
  std::size_t lane = lanes.Find(order.cell.variant, order.kind).value();
  if (!NeedsOnlyBuilders(order.trial))
    lane = lanes[lane].runs_in.value_or(lane);
  trials_.Add(lane, std::move(order));
  OnLanesLost(effects);
}

void CampaignWork::GiveUpTrials(const std::string& investigation,
                                const std::string& reason, Effects& effects) {
  trials_.Remove(investigation);
  effects.blocked.push_back({id_, investigation, reason});
}

void CampaignWork::OnLanesLost(Effects& effects) {
  for (const Lane& lane : backlog_->lanes()) {
    if (!lane.given_up) continue;
    for (const std::string& name : trials_.InvestigationsWaitingIn(lane.index))
      GiveUpTrials(name, lane.given_up->reason(), effects);
  }
}

std::vector<v1::CanaryTask> CampaignWork::CanariesFor(const WorkerRef& worker) {
  std::vector<v1::CanaryTask> tasks;
  for (const Lane& lane : backlog_->lanes()) {
    if (lane.pool != worker.pool || lane.gate.HasBegun(worker.id) ||
        !NeedsWorkers(lane))
      continue;
    tasks.push_back(backlog_->lanes().BeginCanary(lane, worker.id));
    tasks.back().set_campaign(id_.value);
  }
  return tasks;
}

void CampaignWork::OnCanary(const WorkerRef& worker,
                            const v1::CanaryResult& result, Effects& effects) {
  if (backlog_->abandoned()) return;
  Lane* broken = backlog_->lanes().OnCanary(worker, result, effects);
  if (broken == nullptr) return;
  backlog_->GiveUpLane(*broken, broken->gate.problem(), /*resumable=*/false,
                       effects);
  OnLanesLost(effects);
  relay_->DropUnusable(effects);
}

void CampaignWork::OnBrokenBuilder(const v1::BrokenBuilder& broken,
                                   Effects& effects) {
  if (!backlog_->lanes().OnBrokenBuilder(broken, effects)) return;
  broken_builders_.push_back(broken);
  relay_->DropUnusable(effects);
}

void CampaignWork::OnBuildRequest(BuildRequests::Id id,
                                  const v1::BuildRequest& request,
                                  Effects& effects) {
  const auto lane =
      backlog_->lanes().Find(request.variant(), request.program().kind());
  if (!lane)
    return BuildRequests::Refuse(id, "no builder has its recipe", effects);
  requests_.Add(id, *lane, request);
}

void CampaignWork::OnWorkerLeft(const WorkerRef& worker) {
  backlog_->lanes().OnWorkerLeft(worker);
  requests_.OnWorkerLeft(worker.id);
}

std::optional<v1::CanaryTask> CampaignWork::CheckFor(CellKey key) const {
  const std::optional<std::size_t> lane = backlog_->LaneOf(key);
  if (!lane) return std::nullopt;
  v1::CanaryTask task;
  task.set_campaign(id_.value);
  task.add_variants(key.variant);
  *task.mutable_kind() = backlog_->lanes()[*lane].kind;
  return task;
}

std::optional<CampaignWork::Assignment> CampaignWork::AssignCells(
    std::optional<Backlog::Pick> pick, bool follow_up) {
  if (!pick) return std::nullopt;
  LeasedCells cells{.keys = KeysOf(pick->task), .epoch = epoch_};
  relay_->OnLeased(pick->task, cells);
  return Assignment{std::move(pick->task),
                    {.campaign = id_,
                     .work = std::move(cells),
                     .cost = std::max(pick->cost, 1ms),
                     .follow_up = follow_up,
                     .alone = pick->alone}};
}

std::optional<CampaignWork::Assignment> CampaignWork::AssignBuilt(
    const WorkerRef& worker, Effects& effects) {
  std::optional<BuiltQueue::Entry> entry = relay_->Take(worker, effects);
  if (!entry) return std::nullopt;
  LeasedCells cells{.keys = KeysOf(entry->task),
                    .epoch = epoch_,
                    .artifact = LeaseId{entry->task.build().lease()}};
  return Assignment{std::move(entry->task),
                    {.campaign = id_,
                     .work = std::move(cells),
                     .cost = std::max(entry->run_cost, 1ms)}};
}

std::optional<CampaignWork::Assignment> CampaignWork::AssignRequest(
    const WorkerRef& worker) {
  const Lanes& lanes = backlog_->lanes();
  const auto leased = requests_.Lease(worker, lanes);
  if (!leased) return std::nullopt;
  const v1::BuildRequest& request = *leased->second;
  v1::Task task;
  *task.mutable_request() = request;
  const Lane& lane =
      lanes[lanes.Find(request.variant(), request.program().kind()).value()];
  return Assignment{std::move(task),
                    {.campaign = id_,
                     .work = leased->first,
                     .cost = std::max(lane.cost, 1ms)}};
}

// Cells that were tried before go ahead of trials.
std::optional<CampaignWork::Assignment> CampaignWork::AssignFollowUp(
    const WorkerRef& worker, const Leases& leases, Instant now) {
  if (auto pick = backlog_->PickOpen(worker, leases.empty()))
    return AssignCells(std::move(pick), /*follow_up=*/true);
  if (trials_.empty() || !leases.HasRoomForTrial()) return std::nullopt;
  const Lanes& lanes = backlog_->lanes();
  const auto time_for = [&](const v1::Trial& trial) {
    return leases.TimeFor(Duration(trial.time_ms()), now);
  };
  const TrialOrder* order =
      trials_.Lease([&](std::size_t lane, const TrialOrder& waiting) {
        const CanaryGate& gate = lanes[lane].gate;
        return gate.HasPassed(worker.id) && lanes.HasBuilder(lanes[lane], "") &&
               gate.Suits({.shun = waiting.shun}, worker.node) &&
               time_for(waiting.trial);
      });
  if (order == nullptr) return std::nullopt;
  const Lane& lane =
      lanes[lanes.Find(order->cell.variant, order->kind).value()];
  v1::Task task;
  task.set_program_index(order->cell.program);
  task.add_variants(order->cell.variant);
  task.set_purpose(v1::TRIAL);
  *task.mutable_trial() = order->trial;
  task.mutable_trial()->set_time_ms(time_for(order->trial).value().count());
  return Assignment{std::move(task),
                    {.campaign = id_,
                     .work = TrialQueue::IdOf(order->trial),
                     .cost = std::max(lane.cost, 1ms),
                     .follow_up = true}};
}

std::optional<CampaignWork::Assignment> CampaignWork::Assign(
    const WorkerRef& worker, const Leases& leases, Instant now,
    Effects& effects) {
  if (auto assignment = AssignRequest(worker)) return assignment;
  const bool follow_ups_first = leases.PrefersFollowUps();
  if (follow_ups_first) {
    if (auto assignment = AssignFollowUp(worker, leases, now))
      return assignment;
  }
  if (auto assignment = AssignBuilt(worker, effects)) return assignment;
  if (auto pick = backlog_->PickFresh(
          worker, [&](const Lane& lane) { return relay_->MayBegin(lane); }))
    return AssignCells(std::move(pick), /*follow_up=*/false);
  if (follow_ups_first) return std::nullopt;
  return AssignFollowUp(worker, leases, now);
}

void CampaignWork::OnLeaseEnded(LeaseId id, const Lease& lease, LeaseEnd end,
                                Effects& effects) {
  const bool worker_died = end.worker_died;
  if (const auto* cells = std::get_if<LeasedCells>(&lease.work)) {
    const bool current = cells->epoch == epoch_;
    if (cells->onward && current && relay_->OnBuildEnded(*cells, end.build))
      return;
    if (cells->onward || cells->artifact)
      effects.discards.emplace_back(id_, cells->artifact.value_or(id));
    for (const CellKey key : cells->keys) {
      if (current) backlog_->OnLeaseEnded(key, worker_died, effects);
    }
    return;
  }
  if (const auto* request = std::get_if<BuildRequests::Id>(&lease.work)) {
    if (!requests_.OnLeaseEnded(*request, end.build, worker_died, effects))
      effects.discards.emplace_back(id_, id);
    return;
  }
  const auto& trial = std::get<TrialQueue::Id>(lease.work);
  if (trials_.OnReturned(trial, worker_died) >= kMostWorkersLost) {
    GiveUpTrials(
        trial.first,
        absl::StrCat(kMostWorkersLost, " workers died while they held it"),
        effects);
  }
  OnLanesLost(effects);
}

// A builder is kept while anything may still be run, so that no GPU waits for a
// builder's job to start. So is a second, for confirmations.
void CampaignWork::ReviewBuilders(Lane& lane, const PoolView& pool,
                                  Demand& demand, Effects& effects) {
  Lanes& lanes = backlog_->lanes();
  Lane& runs = lanes[lane.runs_in.value()];
  requests_.Review(lane, pool, demand, effects);
  if (lane.given_up) return;
  if (NeedsWorkers(lane) || !backlog_->cells().Idle() || !trials_.empty()) {
    demand.unfinished = true;
    demand.kept_nodes = 2;
  }
  demand.relied_on |=
      (lanes.HasBuilder(runs, "") &&
       (relay_->WaitsIn(runs) || trials_.WaitsIn(runs.index))) ||
      std::ranges::any_of(runs.queue.placed(), [&](const auto& group) {
        return lanes.HasBuilder(runs, group.first.avoid_builder);
      });
  const auto avoided = [&](const Placement& placement) {
    const std::string& builder = placement.avoid_builder;
    return builder.empty() || lanes.HasBuilder(runs, builder)
               ? std::nullopt
               : std::optional(NodeSet{builder});
  };
  const Duration patience(campaign_.confirm().second_node_wait_ms());
  for (const auto& [program, why] :
       AskForOtherNodes(runs.queue, lane.gate, avoided, pool, patience, demand))
    backlog_->AllowAnyBuilder({program, lane.variant}, effects);
}

void CampaignWork::ReviewLane(Lane& lane, const PoolView& pool, bool built,
                              Demand& demand, Effects& effects) {
  // A pilot of several nodes starts its workers in another way, and two nodes
  // are enough to test that.
  if (extent_ == Extent::kCanaries) demand.nodes_without_backlog = 2;
  const Lanes& lanes = backlog_->lanes();
  const std::string& problem = lane.gate.problem();
  bool needs_any_node = extent_ == Extent::kCanaries
                            ? HasWork(lane)
                            : !lane.queue.fresh().empty() ||
                                  trials_.WaitsIn(lane.index) ||
                                  (built && relay_->WaitsIn(lane));
  if (lane.runs_in) needs_any_node |= HasWork(lanes[*lane.runs_in]);
  // No GPU is asked for while it would have to wait for a builder.
  needs_any_node &= lanes.HasBuilder(lane, "");
  if (const auto why =
          needs_any_node ? AskForAnyNode(lane, pool, demand) : std::nullopt) {
    // A failed canary is to blame, unless the platform can get no pilot at all.
    const bool broken = !problem.empty() && !pool.fleet.Hopeless({});
    backlog_->GiveUpLane(lane, broken ? problem : *why, /*resumable=*/!broken,
                         effects);
    OnLanesLost(effects);
    relay_->DropUnusable(effects);
  }
  const auto avoided = [&](const Placement& placement) {
    return lanes.HasBuilder(lane, placement.avoid_builder)
               ? std::optional(placement.avoid)
               : std::nullopt;
  };
  const Duration patience(campaign_.confirm().second_node_wait_ms());
  for (const auto& [program, why] : AskForOtherNodes(
           lane.queue, lane.gate, avoided, pool, patience, demand)) {
    const CellKey key{program, lane.variant};
    const OpenCell& cell = backlog_->cells().open().at(key);
    const std::string& error = cell.last_error;
    backlog_->GiveUpCell(key,
                         absl::StrCat("waits for ", Describe(cell.stage), ": ",
                                      why, problem.empty() ? "" : "; ", problem,
                                      error.empty() ? "" : "; ", error),
                         /*resumable=*/problem.empty() && error.empty(),
                         effects);
  }
}

void CampaignWork::Review(const PoolView& pool, Demand& demand,
                          Effects& effects) {
  if (backlog_->abandoned()) return;
  const bool built = relay_->WantsWorker(pool, demand);
  for (Lane& lane : backlog_->lanes()) {
    if (lane.pool != pool.name) continue;
    if (lane.runs_in) ReviewBuilders(lane, pool, demand, effects);
    ReviewLane(lane, pool, built, demand, effects);
    demand.unfinished |= relay_->WaitsIn(lane) ? built || !lane.queue.empty() ||
                                                     trials_.WaitsIn(lane.index)
                                               : HasWork(lane);
    demand.unfinished |= !lane.loader.Done();
    demand.backlog += trials_.WorkIn(lane.index);
    // A builder runs nothing, and builds only while there is room.
    if (relay_->MayBegin(lane))
      demand.backlog +=
          WorkIn(lane, lane.runs_in ? 0 : campaign_.confirm().samples());
  }
}

void CampaignWork::EnforceBudget(Effects& effects) {
  if (budget_.TakeUnrecorded()) effects.spent[id_] = budget_.spent();
  for (const std::string& pool : budget_.PoolsOutOfTime())
    backlog_->EndGeneration(pool, effects);
  if (budget_.allowance() == Budget::Allowance::kNothing) {
    Abandon("the budget of node-hours is spent; a larger --node-hours goes on",
            effects);
  } else if (budget_.allowance() == Budget::Allowance::kNoFirstRuns) {
    backlog_->StopFirstRuns(
        "the rest of the budget of node-hours was kept for confirming; a "
        "larger --node-hours goes on",
        effects);
  }
}

void CampaignWork::Abandon(const std::string& reason, Effects& effects) {
  // When the campaign resumes, its investigations ask for these again.
  trials_ = {};
  relay_->Discard(effects);
  backlog_->Abandon(reason, effects);
}

}  // namespace reprofarm
