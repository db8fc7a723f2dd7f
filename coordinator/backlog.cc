#include "coordinator/backlog.h"

#include "absl/strings/str_cat.h"
#include "core/matrix.h"
#include "core/outcome.h"

namespace reprofarm {
namespace {

constexpr std::size_t kLoadSize = 512;
constexpr int kMostWorkersLost = 3;
// Infrastructure failures of one cell on one node, before it is tried no more
// there, and the nodes where that may happen before the cell is given up.
constexpr int kMostMishaps = 3;
constexpr std::size_t kMostMishapNodes = 2;

bool AnyOutside(const NodeSet& live, const NodeSet& avoid) {
  return !std::ranges::includes(avoid, live);
}

}  // namespace

Backlog::Backlog(CampaignId id, v1::Campaign campaign,
                 const std::map<std::string, std::string>& pools,
                 bool canaries_only)
    : id_(id),
      campaign_(std::move(campaign)),
      canaries_only_(canaries_only),
      marks_(campaign_.variants_size()),
      precedents_(campaign_.confirm().infer_after()) {
  std::map<std::string, std::vector<std::size_t>> by_build;
  for (int variant = 0; variant < campaign_.variants_size(); ++variant) {
    const VariantView view(campaign_, variant);
    rules_.emplace_back(campaign_.confirm(), view.platform);
    for (const v1::KindCount& count : campaign_.kinds()) {
      if (view.RecipeFor(count.kind()) == nullptr) continue;
      by_build[view.BuildKey(count.kind())].push_back(lanes_.size());
      lanes_.push_back({.variant = static_cast<std::uint32_t>(variant),
                        .kind = count.kind(),
                        .pool = pools.at(view.platform.name()),
                        .cost = Duration(view.toolchain.build_ms()),
                        .unread = count.programs()});
    }
  }
  for (const auto& [key, siblings] : by_build) {
    for (const std::size_t lane : siblings) lanes_[lane].siblings = siblings;
  }
  progress_.total = CountCells(campaign_);
}

std::vector<LaneStatus> Backlog::Lanes() const {
  std::vector<LaneStatus> lanes;
  for (const Lane& lane : lanes_) {
    LaneStatus& status = lanes.emplace_back(LaneStatus{
        .variant = lane.variant, .kind = lane.kind, .hold = lane.hold});
    if (lane.ever_passed) {
      status.works =
          banners_.at({ToolchainOf(lane.variant), lane.kind.language()});
    }
  }
  return lanes;
}

bool Backlog::Uses(const std::string& pool) const {
  return std::ranges::find(lanes_, pool, &Lane::pool) != lanes_.end();
}

bool Backlog::HasWork(const Lane& lane) const {
  if (canaries_only_) return !lane.ever_passed && !lane.hold;
  return !lane.fresh.empty() || !lane.queues.empty();
}

bool Backlog::Ended() const {
  return active_.empty() && reloading_ == 0 &&
         std::ranges::none_of(lanes_, [&](const Lane& lane) {
           return lane.unread > 0 || HasWork(lane);
         });
}

std::uint8_t& Backlog::MarkOf(CellKey key) {
  std::vector<std::uint8_t>& marks = marks_[key.variant];
  if (key.program >= marks.size()) marks.resize(key.program + 1, kUnread);
  return marks[key.program];
}

std::optional<std::size_t> Backlog::LaneOf(std::uint32_t variant,
                                           const v1::Kind& kind) const {
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    if (lanes_[i].variant == variant && SameKind(lanes_[i].kind, kind))
      return i;
  }
  return std::nullopt;
}

std::uint32_t Backlog::ToolchainOf(std::uint32_t variant) const {
  return campaign_.variants(static_cast<int>(variant)).toolchain();
}

void Backlog::RequestLoads(Effects& effects) {
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    Lane& lane = lanes_[i];
    if (lane.loading || lane.unread == 0 || lane.fresh.size() >= kLoadSize)
      continue;
    lane.loading = true;
    effects.loads.push_back(
        {id_, i, lane.variant, lane.kind, lane.cursor, kLoadSize});
  }
}

void Backlog::OnLoaded(const Load& load, std::vector<LoadedCell> cells,
                       Effects& effects) {
  Lane& lane = lanes_[load.lane];
  lane.loading = false;
  lane.unread =
      cells.size() < load.count
          ? 0
          : lane.unread - std::min<std::uint64_t>(lane.unread, cells.size());
  const auto kind = std::ranges::find_if(
      campaign_.kinds(),
      [&](const auto& count) { return SameKind(count.kind(), lane.kind); });
  for (LoadedCell& cell : cells) {
    lane.cursor = cell.program + 1;
    if (kinds_.size() < lane.cursor) {
      kinds_.resize(lane.cursor);
      builds_by_mode_.resize(lane.cursor);
    }
    kinds_[cell.program] = kind - campaign_.kinds().begin();
    const CellKey key{cell.program, lane.variant};
    if (cell.builds_by_mode) builds_by_mode_[cell.program] = true;
    if (cell.exempt) {
      Settle(key, *cell.exempt);
    } else if (cell.attempts.empty() && !lane.hold) {
      MarkOf(key) = kFresh;
      lane.fresh.push_back(cell.program);
    } else {
      Activate(load.lane, cell.program, std::move(cell.attempts), effects);
    }
  }
}

void Backlog::OnReloaded(CellKey key, Attempts attempts, Effects& effects) {
  --reloading_;
  const std::size_t lane =
      LaneOf(key.variant, campaign_.kinds(kinds_[key.program]).kind())
          .value_or(0);
  Activate(lane, key.program, std::move(attempts), effects);
  SkipStale(lanes_[lane]);
}

void Backlog::Activate(std::size_t lane, std::uint64_t program,
                       Attempts attempts, Effects& effects) {
  const CellKey key{program, lanes_[lane].variant};
  for (v1::Attempt& attempt : attempts) {
    attempt.clear_output();
    if (attempt.outcome() == v1::INFRASTRUCTURE) continue;
    banners_.try_emplace(
        {ToolchainOf(key.variant), lanes_[lane].kind.language()},
        attempt.setting().banner());
  }
  MarkOf(key) = kActive;
  active_[key] = {.lane = lane, .attempts = std::move(attempts)};
  Reconsider(key, effects);
}

void Backlog::OnAttempts(CellKey key, const Attempts& attempts,
                         Effects& effects) {
  const auto found = active_.find(key);
  if (found == active_.end()) {
    // A late result. Reading the cell will show it.
    if (MarkOf(key) == kUnread || MarkOf(key) == kReloading) return;
    Unsettle(key);
    MarkOf(key) = kReloading;
    ++reloading_;
    effects.reloads.push_back({id_, key});
    return;
  }
  ActiveCell& cell = found->second;
  Lane& lane = lanes_[cell.lane];
  for (const v1::Attempt& attempt : attempts) {
    if (attempt.outcome() == v1::INFRASTRUCTURE) {
      cell.last_mishap = attempt.signature();
      cell.last_mishap_node = attempt.setting().node();
      ++cell.mishaps[cell.last_mishap_node];
      continue;
    }
    if (cell.attempts.empty()) {
      lane.cost =
          (7 * lane.cost + Duration(attempt.build_ms() + attempt.run_ms())) / 8;
    }
    v1::Attempt& kept = *cell.attempts.Add();
    kept = attempt;
    std::string().swap(*kept.mutable_output());
  }
  if (!cell.leased) Reconsider(key, effects);
}

void Backlog::OnLeaseEnded(CellKey key, bool blame, Effects& effects) {
  ActiveCell& cell = active_.at(key);
  cell.leased = false;
  cell.workers_lost += blame ? 1 : 0;
  Reconsider(key, effects);
}

void Backlog::Reconsider(CellKey key, Effects& effects) {
  ActiveCell& cell = active_.at(key);
  Lane& lane = lanes_[cell.lane];
  Dequeue(key, cell);
  const std::uint32_t toolchain = ToolchainOf(key.variant);
  Assessment assessment = Assess(cell.attempts, rules_[key.variant]);
  precedents_.Apply(toolchain, assessment);
  if (assessment.stage == Stage::kDone) {
    Settle(key, assessment.verdict);
    if (!precedents_.Add(toolchain, assessment)) return;
    std::vector<CellKey> waiting;
    for (const auto& [other, state] : active_) {
      if (!state.leased && ToolchainOf(other.variant) == toolchain) {
        waiting.push_back(other);
      }
    }
    for (const CellKey other : waiting) Reconsider(other, effects);
    return;
  }
  if (lane.hold) return Settle(key, Verdict::kIncomplete);
  if (cell.workers_lost >= kMostWorkersLost) {
    return GiveUp(key,
                  absl::StrCat("set aside: ", cell.workers_lost,
                               " workers died or reached their pilot's time "
                               "limit while they held it"),
                  effects);
  }

  Placement placement{.prefer = assessment.prefer,
                      .shun = cell.last_mishap_node,
                      .avoid = assessment.avoid,
                      .alone = cell.workers_lost == kMostWorkersLost - 1};
  std::size_t barred = 0;
  for (const auto& [node, count] : cell.mishaps) {
    if (count < kMostMishaps) continue;
    ++barred;
    placement.avoid.insert(node);
  }
  if (barred > 0 &&
      barred >=
          std::min(kMostMishapNodes,
                   NodeCount(VariantView(campaign_, key.variant).platform))) {
    return GiveUp(key, "infrastructure: " + cell.last_mishap, effects);
  }
  if (cell.mishaps.contains(placement.prefer)) placement.prefer.clear();
  cell.stage = assessment.stage;
  if (cell.stage != Stage::kFirstRun && !std::exchange(cell.suspect, true)) {
    ++progress_.confirming;
  }
  lane.queues[placement].programs.insert(key.program);
  cell.queued = std::move(placement);
}

void Backlog::Dequeue(CellKey key, ActiveCell& cell) {
  if (!cell.queued) return;
  auto& queues = lanes_[cell.lane].queues;
  const auto queue = queues.find(*cell.queued);
  queue->second.programs.erase(key.program);
  if (queue->second.programs.empty()) queues.erase(queue);
  cell.queued.reset();
}

void Backlog::Settle(CellKey key, Verdict verdict) {
  bool dropped = false;
  if (const auto found = active_.find(key); found != active_.end()) {
    ActiveCell& cell = found->second;
    const std::optional<v1::Hold>& hold = lanes_[cell.lane].hold;
    dropped = hold && hold->dropped() && cell.attempts.empty();
    progress_.confirming -= cell.suspect ? 1 : 0;
    Dequeue(key, cell);
    active_.erase(found);
  }
  if (dropped) {
    MarkOf(key) = kDropped;
    --progress_.total;
  } else {
    MarkOf(key) = static_cast<std::uint8_t>(verdict);
    ++progress_.settled[verdict];
  }
}

void Backlog::Unsettle(CellKey key) {
  const std::uint8_t mark = MarkOf(key);
  if (mark == kDropped) ++progress_.total;
  if (mark < kUnread) --progress_.settled[static_cast<Verdict>(mark)];
}

void Backlog::GiveUp(CellKey key, const std::string& reason, Effects& effects) {
  v1::Hold hold;
  hold.set_variant(key.variant);
  hold.set_program(key.program);
  hold.set_reason(reason);
  effects.holds.emplace_back(id_, hold);
  Settle(key, Verdict::kIncomplete);
}

void Backlog::GiveUpLane(Lane& lane, const std::string& reason,
                         Effects& effects) {
  v1::Hold& hold = lane.hold.emplace();
  hold.set_variant(lane.variant);
  *hold.mutable_kind() = lane.kind;
  hold.set_reason(reason);
  hold.set_dropped(VariantView(campaign_, lane.variant).toolchain.detected() &&
                   !lane.ever_passed && !lane.problem.empty());
  effects.holds.emplace_back(id_, hold);
  for (const std::uint64_t program : std::exchange(lane.fresh, {})) {
    if (MarkOf({program, lane.variant}) != kFresh) continue;
    Activate(&lane - lanes_.data(), program, {}, effects);
  }
  while (!lane.queues.empty()) {
    Settle({*lane.queues.begin()->second.programs.begin(), lane.variant},
           Verdict::kIncomplete);
  }
}

// Attempts by two different compilers must not confirm each other.
std::string Backlog::BannerProblem(const Lane& lane,
                                   const std::string& banner) {
  const std::string& used =
      banners_
          .try_emplace({ToolchainOf(lane.variant), lane.kind.language()},
                       banner)
          .first->second;
  if (used == banner) return "";
  return absl::StrCat("its compiler is \"", banner,
                      "\", but this campaign used \"", used,
                      "\"; --fresh starts a new campaign");
}

void Backlog::OnCanary(const Taker& taker, const v1::CanaryResult& result,
                       Effects& effects) {
  const std::optional<std::size_t> index =
      LaneOf(result.variant(), result.kind());
  if (!index) return;
  Lane& lane = lanes_[*index];
  const auto canary = lane.canaries.find(taker.id);
  if (canary == lane.canaries.end() || canary->second != Lane::Canary::kRunning)
    return;
  const VariantView view(campaign_, lane.variant);
  const std::string problem = result.problem().empty()
                                  ? BannerProblem(lane, result.banner())
                                  : result.problem();
  if (problem.empty()) {
    canary->second = Lane::Canary::kPassed;
    lane.ready_nodes.insert(taker.node);
    lane.broken_nodes.erase(taker.node);
    lane.broken_in_a_row = 0;
    lane.ever_passed = true;
    return;
  }

  canary->second = Lane::Canary::kFailed;
  lane.broken_nodes.insert(taker.node);
  lane.problem = absl::StrCat(view.toolchain.name(), " is broken on ",
                              view.platform.name(), ": ", FirstLine(problem));
  if (lane.problem.ends_with(':')) lane.problem.pop_back();
  const bool brief = view.toolchain.detected() && !canaries_only_;
  if (told_
          .insert(brief ? absl::StrCat(ToolchainOf(lane.variant))
                        : lane.problem)
          .second) {
    effects.Notify(
        Notice::kWarning,
        brief ? lane.problem + "; leaving out what it cannot build or run"
              : absl::StrCat(view.Label(), " (", Describe(lane.kind), ", node ",
                             taker.node, "): ", problem));
  }
  // One node may be to blame. A toolchain that has worked gets more chances.
  const std::size_t chances = canaries_only_ ? 1 : lane.ever_passed ? 4 : 2;
  if (!lane.hold && lane.ready_nodes.empty() &&
      std::cmp_greater_equal(++lane.broken_in_a_row,
                             std::min(chances, NodeCount(view.platform)))) {
    GiveUpLane(lane, lane.problem, effects);
  }
}

void Backlog::OnWorkerLeft(const Taker& taker) {
  for (Lane& lane : lanes_) {
    if (lane.Passed(taker.id))
      lane.ready_nodes.erase(lane.ready_nodes.find(taker.node));
    lane.canaries.erase(taker.id);
  }
}

std::vector<v1::CanaryTask> Backlog::CanariesFor(const Taker& taker) {
  std::vector<v1::CanaryTask> tasks;
  for (const Lane& lane : lanes_) {
    if (lane.pool != taker.pool || !HasWork(lane) ||
        lane.canaries.contains(taker.id)) {
      continue;
    }
    v1::CanaryTask& task = tasks.emplace_back();
    task.set_campaign(id_.value);
    *task.mutable_kind() = lane.kind;
    for (const std::size_t index : lane.siblings) {
      Lane& sibling = lanes_[index];
      if (sibling.canaries.try_emplace(taker.id, Lane::Canary::kRunning)
              .second) {
        task.add_variants(sibling.variant);
      }
    }
  }
  return tasks;
}

bool Backlog::AwaitsCanary(WorkerId worker) const {
  return std::ranges::any_of(lanes_, [&](const Lane& lane) {
    const auto canary = lane.canaries.find(worker);
    return canary != lane.canaries.end() &&
           canary->second == Lane::Canary::kRunning;
  });
}

std::optional<Backlog::Pick> Backlog::PickAgain(const Taker& taker,
                                                bool empty) {
  std::optional<CellKey> oldest;
  for (const Lane& lane : lanes_) {
    if (lane.queues.empty() || !lane.Passed(taker.id)) continue;
    for (const auto& [placement, queue] : lane.queues) {
      const CellKey key{*queue.programs.begin(), lane.variant};
      if ((empty || !placement.alone) && (!oldest || key < *oldest) &&
          lane.Suits(placement, taker.node)) {
        oldest = key;
      }
    }
  }
  if (!oldest) return std::nullopt;
  ActiveCell& cell = active_.at(*oldest);
  const Step step =
      NextStep(cell.attempts, rules_[oldest->variant], cell.stage, taker.node);
  Pick pick{.cost = lanes_[cell.lane].cost,
            .alone = cell.queued && cell.queued->alone};
  Dequeue(*oldest, cell);
  cell.leased = true;
  pick.task.set_program_index(oldest->program);
  pick.task.add_variants(oldest->variant);
  pick.task.set_shape(step.shape);
  pick.task.set_runs(step.runs);
  pick.task.set_confirming(step.confirming);
  pick.task.set_rebuild(step.rebuild);
  pick.task.set_limit_factor(step.limit_factor);
  return pick;
}

void Backlog::SkipStale(Lane& lane) {
  while (!lane.fresh.empty() &&
         MarkOf({lane.fresh.front(), lane.variant}) != kFresh) {
    lane.fresh.pop_front();
  }
}

std::optional<Backlog::Pick> Backlog::PickFresh(const Taker& taker) {
  // Program by program, so that a finding's witnesses come with it.
  const Lane* first = nullptr;
  for (Lane& lane : lanes_) {
    SkipStale(lane);
    if (!lane.fresh.empty() &&
        (first == nullptr || lane.fresh[0] < first->fresh[0]) &&
        lane.Passed(taker.id)) {
      first = &lane;
    }
  }
  if (first == nullptr) return std::nullopt;
  const std::uint64_t program = first->fresh.front();
  Pick pick{.cost = first->cost};
  pick.task.set_program_index(program);
  pick.task.set_runs(1);
  for (const std::size_t index : first->siblings) {
    Lane& lane = lanes_[index];
    if (lane.fresh.empty() || lane.fresh[0] != program ||
        !lane.Passed(taker.id))
      continue;
    if (builds_by_mode_[program] &&
        VariantView(campaign_, lane.variant).variant.mode() !=
            VariantView(campaign_, first->variant).variant.mode())
      continue;
    const CellKey key{program, lane.variant};
    MarkOf(key) = kActive;
    active_[key] = {.lane = index, .leased = true};
    pick.task.add_variants(lane.variant);
    SkipStale(lane);
  }
  return pick;
}

void Backlog::ReviewQueues(Lane& lane, const NodeSet& live, const Fleet& fleet,
                           Instant now, Demand& demand, Effects& effects) {
  const Duration patience(campaign_.confirm().second_node_wait_ms());
  std::vector<std::pair<std::uint64_t, std::string>> lost;
  for (auto& [placement, queue] : lane.queues) {
    NodeSet avoid = placement.avoid;
    avoid.insert(lane.broken_nodes.begin(), lane.broken_nodes.end());
    const bool served = AnyOutside(live, avoid);
    // The wait is for a node, not for the farm's own pilots to finish.
    if (served || (fleet.Saturated() && demand.idle.empty()) ||
        queue.starved_since == Instant()) {
      queue.starved_since = now;
    }
    if (served) continue;
    std::optional<std::string> why = fleet.Hopeless(avoid);
    if (!why && !placement.avoid.empty() &&
        now - queue.starved_since > patience) {
      why = "none came within " + FormatDuration(patience);
    }
    if (!why) {
      demand.starved.push_back(std::move(avoid));
      continue;
    }
    for (const std::uint64_t program : queue.programs)
      lost.emplace_back(program, *why);
  }
  for (const auto& [program, why] : lost) {
    const CellKey key{program, lane.variant};
    const ActiveCell& cell = active_.at(key);
    GiveUp(key,
           absl::StrCat("waits for ", Describe(cell.stage), ": ", why,
                        lane.problem.empty() ? "" : "; ", lane.problem,
                        cell.last_mishap.empty() ? "" : "; ", cell.last_mishap),
           effects);
  }
}

void Backlog::Review(const std::string& pool, const NodeSet& live,
                     const Fleet& fleet, Instant now, Demand& demand,
                     Effects& effects) {
  for (Lane& lane : lanes_) {
    if (lane.pool != pool) continue;
    SkipStale(lane);
    const bool starts = canaries_only_ ? HasWork(lane) : !lane.fresh.empty();
    if (starts && !AnyOutside(live, lane.broken_nodes)) {
      if (const auto why = fleet.Hopeless(lane.broken_nodes)) {
        GiveUpLane(lane, lane.problem.empty() ? *why : lane.problem, effects);
      } else {
        demand.starved.push_back(lane.broken_nodes);
      }
    }
    ReviewQueues(lane, live, fleet, now, demand, effects);
    demand.unfinished |= HasWork(lane) || lane.unread > 0;
    if (lane.fresh.empty()) continue;
    demand.backlog +=
        std::max(lane.cost, 1ms) *
        static_cast<std::int64_t>(lane.fresh.size() + lane.unread) /
        std::ssize(lane.siblings);
  }
}

}  // namespace reprofarm
