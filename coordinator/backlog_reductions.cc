// The backlog's reductions. One waits in the lane of the cell that it begins
// with, and what it makes is read like any other program.
#include "absl/strings/str_cat.h"
#include "coordinator/backlog.h"

namespace reprofarm {

void Backlog::OnReductionWanted(CellKey key, v1::ReductionOrder order,
                                Effects& effects) {
  const std::optional<std::size_t> lane = LaneOf(key);
  if (abandoned_ || !lane || reductions_.contains(key)) return;
  // If time runs out, one reproducer for each finding is worth more than three
  // for some.
  const bool first = std::ranges::none_of(reductions_, [&](const auto& other) {
    return other.second.order.finding() == order.finding();
  });
  std::deque<std::uint64_t>& queue = lanes_[*lane].reductions;
  queue.insert(first ? queue.begin() : queue.end(), key.program);
  reductions_[key] = {.lane = *lane, .order = std::move(order)};
  if (const std::optional<v1::Hold>& hold = lanes_[*lane].hold)
    DropReductions(lanes_[*lane], hold->reason(), effects);
}

std::optional<Backlog::Pick> Backlog::PickReduction(const Taker& taker,
                                                    Duration time_left) {
  for (Lane& lane : lanes_) {
    if (lane.reductions.empty() || !lane.Passed(taker.id)) continue;
    const CellKey key{lane.reductions.front(), lane.variant};
    lane.reductions.pop_front();
    Pick pick{.cost = lane.cost};
    pick.task.set_program_index(key.program);
    pick.task.add_variants(key.variant);
    v1::ReductionOrder& order = *pick.task.mutable_reduce();
    order = reductions_.at(key).order;
    order.set_time_ms(std::min(order.time_ms(), time_left.count()));
    return pick;
  }
  return std::nullopt;
}

void Backlog::OnReduced(CellKey key) {
  // It may be a late result, of one that waits again.
  if (const auto done = reductions_.extract(key))
    std::erase(lanes_[done.mapped().lane].reductions, key.program);
  for (Lane& lane : lanes_) lane.added_unread = true;
}

void Backlog::OnReductionReturned(CellKey key, bool blame, Effects& effects) {
  const auto found = reductions_.find(key);
  if (found == reductions_.end()) return;
  Pending& pending = found->second;
  Lane& lane = lanes_[pending.lane];
  pending.workers_lost += blame ? 1 : 0;
  if (pending.workers_lost >= kMostWorkersLost) {
    return GiveUpReduction(
        key, absl::StrCat(kMostWorkersLost, " workers died while they held it"),
        effects);
  }
  if (!Contains(lane.reductions, key.program))
    lane.reductions.push_back(key.program);
  if (lane.hold) DropReductions(lane, lane.hold->reason(), effects);
}

void Backlog::GiveUpReduction(CellKey key, const std::string& reason,
                              Effects& effects) {
  v1::Reduction& reduction =
      effects.failed_reductions.emplace_back(id_, v1::Reduction()).second;
  reduction.set_program(key.program);
  reduction.set_variant(key.variant);
  reduction.set_finding(reductions_.extract(key).mapped().order.finding());
  reduction.set_problem(reason);
}

void Backlog::DropReductions(Lane& lane, const std::string& reason,
                             Effects& effects) {
  for (const std::uint64_t program : std::exchange(lane.reductions, {}))
    GiveUpReduction({program, lane.variant}, reason, effects);
}

}  // namespace reprofarm
