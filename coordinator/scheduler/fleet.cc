#include "coordinator/scheduler/fleet.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace reprofarm {
namespace {

// Another pilot is worth its wait in the queue only if there is this much work
// for each of its cores.
constexpr Duration kWorkPerPilot = 5min;
// The cores assumed for each GPU, when the site chooses a pilot's cores.
constexpr int kAssumedCores = 4;
constexpr int kMostUnfitInARow = 3;
// How long a running job's worker may take to connect, or to reconnect.
constexpr Duration kStartPatience = 10min;
// How long the workers of one pilot may take to follow its first.
constexpr Duration kStragglerPatience = 2min;
constexpr char kEndedEarly[] = "ended before doing any work";

}  // namespace

PilotCounts Fleet::Counts() const {
  PilotCounts counts;
  for (const auto& [token, pilot] : pilots_) {
    if (pilot.state == State::kEnding) continue;
    ++(pilot.state < State::kStarting ? counts.pending : counts.running);
    if (pilot.state == State::kPending) counts.reason = pilot.reason;
  }
  return counts;
}

void Fleet::Reset(const v1::Platform& platform) {
  platform_ = platform;
  spec_ = PilotSpecOf(platform);
  nodes_.Reset(platform, spec_.nodes);
  gate_.Reset(platform.name(), spec_.poll_interval);
  unfit_in_a_row_ = 0;
}

void Fleet::Describe(Instant now, v1::FarmStatus& farm) const {
  const auto add = [&](const std::string& token, const std::string& state,
                       const std::string& detail) {
    v1::PilotStatus& status = *farm.add_pilots();
    status.set_platform(platform_.name());
    status.set_token(token);
    status.set_state(state);
    status.set_detail(detail);
  };
  for (const auto& [token, pilot] : pilots_) {
    if (const auto words = pilot.Describe(spec_.names))
      add(token, words->first, words->second);
  }
  if (gate_.failure()) {
    add("", "stopped", *gate_.failure());
  } else if (const auto pause = gate_.Pause(now)) {
    add("", "backing off", *pause);
  }
}

void Fleet::OnSubmitted(const std::string& token, const absl::Status& status,
                        Instant now, Effects& effects) {
  const auto found = pilots_.find(token);
  if (found == pilots_.end() || found->second.state != State::kSubmitting)
    return;
  Pilot& pilot = found->second;
  if (status.ok()) {
    pilot.state = State::kPending;
    pilot.queued_since = now;
    effects.measures.push_back({Measure::kPilotsSubmitted, platform_.name()});
    gate_.OnAccepted();
  } else if (absl::IsDeadlineExceeded(status)) {
    pilot.state = State::kUnsure;
    effects.Notify(Notice::kWarning,
                   absl::StrCat(status.message(),
                                "; looking for the job before trying again"));
  } else {
    OnRefused(pilots_.extract(found).mapped(), status, now, effects);
  }
}

void Fleet::OnRefused(const Pilot& pilot, const absl::Status& status,
                      Instant now, Effects& effects) {
  const std::string message(status.message());
  if (absl::IsOutOfRange(status) && pilot.nodes > 1) {
    Narrow(pilot, message, effects);
  } else if (absl::IsOutOfRange(status) && !pilot.exclude.empty()) {
    if (gate_.OnNoNode(message, now, effects)) nodes_.OnNoOthers(pilot.exclude);
  } else if (absl::IsUnavailable(status) || !pilots_.empty()) {
    // Sites word their job limits in many ways. So while we have other pilots,
    // any refusal is treated as a limit that may clear when one ends.
    gate_.OnDeferred(message, now, effects);
  } else {
    gate_.OnRefused(message, now, effects);
  }
}

void Fleet::Narrow(const Pilot& pilot, const std::string& why,
                   Effects& effects) {
  const int fewer = nodes_.OnTooWide(pilot.nodes);
  effects.Notify(
      Notice::kWarning,
      absl::StrCat("platform ", platform_.name(), " cannot get ", pilot.nodes,
                   " nodes for a pilot (", why, "); asking for ", fewer));
}

void Fleet::OnVanished(const std::string& token, Instant now,
                       Effects& effects) {
  const Pilot pilot = pilots_.extract(token).mapped();
  if (pilot.state == State::kUnsure) {
    gate_.BackOff(now, absl::StrCat(spec_.names.submit, " did not answer"));
  } else if (!pilot.served && pilot.state != State::kEnding) {
    gate_.OnPilotFailed(token, kEndedEarly, now, effects);
  }
}

void Fleet::OnQueued(const std::string& token, const JobState& job, Instant now,
                     Effects& effects) {
  Pilot& pilot = pilots_.at(token);
  pilot.requeued |= pilot.state == State::kStarting;
  pilot.state = State::kPending;
  Obstacle seen = Obstacle::kNone;
  if (job.held || pilot.requeued) {
    seen = Obstacle::kHeld;
  } else if (job.hopeless && Counts().running == 0) {
    // If another pilot is running, the request is evidently one that can start.
    seen = Obstacle::kRequest;
  } else if (job.short_of_nodes && pilot.nodes > 1) {
    seen = Obstacle::kWidth;
  }
  const Obstacle lasting = pilot.obstacle.Observe(seen, job, now);
  if (lasting == Obstacle::kNone) return;
  const std::string what =
      absl::StrCat("got held or requeued by ", spec_.names.system,
                   job.reason.empty() ? "" : ": ", job.reason);
  if (lasting == Obstacle::kRequest) {
    gate_.Stop(absl::StrCat(spec_.names.system,
                            " will never start its pilots: ", job.reason),
               effects);
  } else if (lasting == Obstacle::kWidth) {
    Narrow(pilot, job.reason, effects);
  } else if (pilot.served || pilot.adopted) {
    // This is not counted as a failed pilot. An adopted one may be a requeued
    // job whose end was already counted, while it was COMPLETING.
    effects.Notify(Notice::kWarning, absl::StrCat("pilot ", token, " ", what));
  } else {
    gate_.OnPilotFailed(token, what, now, effects);
  }
  Cancel(token, effects);
}

// The pilot may be one that an earlier coordinator submitted.
Pilot& Fleet::Adopt(const std::string& token) {
  return pilots_
      .try_emplace(token, Pilot{.state = State::kPending, .nodes = spec_.nodes})
      .first->second;
}

void Fleet::OnListed(const std::string& token, const JobState& job, Instant now,
                     Effects& effects) {
  const bool is_new = !pilots_.contains(token);
  Pilot& pilot = Adopt(token);
  pilot.adopted |= is_new;
  pilot.missed_polls = 0;
  pilot.reason = job.reason;
  // An adopted pilot may have asked for fewer nodes than the platform's.
  if (job.nodes > 0) pilot.nodes = std::min(pilot.nodes, job.nodes);
  if (pilot.state == State::kEnding) {
    // The last cancellation must have failed, or this pilot would have been
    // removed. Try again.
    effects.cancels.push_back({pool_, token});
  } else if (pilot.state == State::kServing) {
    pilot.late |= now - pilot.starting_since > kStragglerPatience;
  } else if (pilot.state == State::kSubmitting) {
    return;
  } else if (job.pending) {
    OnQueued(token, job, now, effects);
  } else if (pilot.state != State::kStarting) {
    pilot.state = State::kStarting;
    pilot.starting_since = now;
    OnStarted(pilot, now, effects);
  } else if (now - pilot.starting_since > kStartPatience) {
    if (!pilot.served) gate_.OnPilotFailed(token, kEndedEarly, now, effects);
    Cancel(token, effects);
  }
}

void Fleet::OnPolled(const JobStates& jobs, Instant now, Effects& effects) {
  polled_ = true;
  for (const auto& [token, job] : jobs) {
    if (!job.ending && token.substr(0, token.rfind('-')) == pool_)
      OnListed(token, job, now, effects);
  }
  Strings vanished;
  for (auto& [token, pilot] : pilots_) {
    // A connected worker is alive, whatever the batch system says about its
    // job.
    if ((jobs.contains(token) && !jobs.at(token).ending) ||
        pilot.state == State::kSubmitting || pilot.state == State::kServing) {
      continue;
    }
    if (++pilot.missed_polls > (pilot.state == State::kUnsure ? 2 : 0)) {
      vanished.push_back(token);
    }
  }
  for (const std::string& token : vanished) OnVanished(token, now, effects);
}

void Fleet::OnCancelled(const std::string& token) { pilots_.erase(token); }

void Fleet::OnStarted(Pilot& pilot, Instant now, Effects& effects) const {
  pilot.requeued = false;
  pilot.obstacle = {};
  if (const auto since = std::exchange(pilot.queued_since, std::nullopt)) {
    effects.measures.push_back(
        {Measure::kQueueWait, platform_.name(), (now - *since).count()});
  }
}

void Fleet::OnWorkerJoined(const std::string& token, WorkerId worker,
                           const std::string& node, Instant now,
                           Effects& effects) {
  if (token.empty()) return;
  nodes_.OnSeen(node);
  Pilot& pilot = Adopt(token);
  OnStarted(pilot, now, effects);
  if (pilot.state == State::kEnding) return;
  if (std::exchange(pilot.state, State::kServing) != State::kServing)
    pilot.starting_since = now;
  // A worker may reconnect before its old stream is seen to have ended.
  std::erase_if(pilot.workers,
                [&](const auto& old) { return old.second == node; });
  pilot.workers[worker] = node;
  pilot.joined.insert(node);
  pilot.reason.clear();
}

void Fleet::OnWorkerDelivered(const std::string& token) {
  const auto found = pilots_.find(token);
  if (found != pilots_.end() && !std::exchange(found->second.served, true))
    gate_.OnDelivered();
}

void Fleet::OnWorkerReady(std::string hardware) {
  hardware_ = std::move(hardware);
  unfit_in_a_row_ = 0;
}

void Fleet::OnWorkerUnfit(const std::string& node, const std::string& why,
                          Effects& effects) {
  const std::string text = absl::StrCat(node, " takes no work: ", why);
  nodes_.OnUnfit(node, text);
  if (spec_.starter != Starter::kUser &&
      (nodes_.LeavesNone({}) ||
       ++unfit_in_a_row_ >= kMostUnfitInARow * spec_.nodes)) {
    gate_.Stop(text, effects);
  } else {
    effects.Notify(Notice::kWarning, text);
  }
}

void Fleet::OnWorkerLeft(const std::string& token, WorkerId worker,
                         Parting parting, Instant now, Effects& effects) {
  const auto found = pilots_.find(token);
  if (found == pilots_.end() || found->second.state != State::kServing ||
      found->second.workers.erase(worker) == 0 ||
      !found->second.workers.empty()) {
    return;
  }
  found->second.state = State::kStarting;
  found->second.starting_since = now;
  if (parting == Parting::kLost || found->second.ExpectsWorkers()) return;
  // Preemption is no fault of the platform's, and must not stop the farm.
  if (!found->second.served && parting == Parting::kGoodbye)
    gate_.BackOff(now, absl::StrCat("a pilot ", kEndedEarly));
  if (!found->second.served &&
      (parting == Parting::kSilent || parting == Parting::kOutOfTime))
    gate_.OnPilotFailed(token, kEndedEarly, now, effects);
  Cancel(token, effects);
}

// True if a worker is sure to come on a node outside `avoid`.
bool Fleet::PilotIsComing(const NodeSet& avoid) const {
  return std::ranges::any_of(pilots_, [&](const auto& entry) {
    return entry.second.WillBring(avoid, nodes_.known());
  });
}

std::vector<WorkerId> Fleet::WorkersOf(const std::string& token) const {
  const auto found = pilots_.find(token);
  return found == pilots_.end() ? std::vector<WorkerId>()
                                : found->second.Workers();
}

Duration Fleet::NodeTime(const std::string& token, Duration elapsed) const {
  if (spec_.nodes == 1 || !pilots_.contains(token)) return elapsed;
  const Pilot& pilot = pilots_.at(token);
  return elapsed * pilot.nodes /
         std::max<std::int64_t>(std::ssize(pilot.workers), 1);
}

std::optional<std::string> Fleet::Hopeless(const NodeSet& avoid) const {
  if (gate_.failure() && !PilotIsComing(avoid)) return gate_.failure();
  if (!nodes_.LeavesNone(avoid)) return std::nullopt;
  const std::string why = nodes_.AnyComplaint();
  return absl::StrCat("platform ", platform_.name(),
                      " has no other usable node", why.empty() ? "" : "; ",
                      why);
}

bool Fleet::Saturated() const {
  return spec_.max_pilots > 0 &&
         std::ranges::count_if(pilots_, [](const auto& entry) {
           return entry.second.state == State::kServing;
         }) >= spec_.max_pilots;
}

int Fleet::PilotsWanted(const Demand& demand) const {
  if (!spec_.batch) return 0;
  const std::int64_t cores =
      spec_.cores > 0 ? spec_.cores
                      : std::int64_t{kAssumedCores} * std::max(spec_.gpus, 1);
  const Duration each = std::max(
      std::min(kWorkPerPilot, spec_.time_limit / 2) * cores * spec_.nodes, 1ms);
  return static_cast<int>(std::min<std::int64_t>(
      spec_.max_pilots,
      std::max<std::int64_t>(demand.pilots,
                             (demand.backlog + each - 1ms) / each)));
}

// An idle worker whose pilot is otherwise busy does not count. It may be unable
// to take any work, and is kept only for the sake of the others.
bool Fleet::HasSpareWorker(const Demand& demand) const {
  std::size_t kept = 0;
  for (const auto& [token, pilot] : pilots_) {
    if (demand.AllIdle(pilot.Workers())) continue;
    kept += std::ranges::count_if(pilot.Workers(), [&](WorkerId id) {
      return Contains(demand.idle, id);
    });
  }
  return demand.idle.size() > kept;
}

// Chooses the nodes that the next pilot excludes, so that it can take as much
// of the starved work as possible.
NodeSet Fleet::ExclusionFor(const std::vector<NodeSet>& starved) const {
  NodeSet exclude;
  for (const NodeSet& avoid : starved) {
    NodeSet wider = exclude;
    wider.insert(avoid.begin(), avoid.end());
    if (!PilotIsComing(avoid) && !nodes_.LeavesNone(wider)) exclude = wider;
  }
  return exclude;
}

void Fleet::Submit(const NodeSet& avoid, const Demand& demand,
                   Effects& effects) {
  NodeSet exclude = nodes_.Exclusion(avoid);
  const std::string token = absl::StrCat(
      pool_, "-", absl::Hex(next_token_++ & 0xffffffff, absl::kZeroPad8));
  int nodes = nodes_.Width(exclude);
  if (demand.backlog == 0ms)
    nodes = std::min(nodes, demand.nodes_without_backlog);
  pilots_[token] = {.exclude = exclude, .nodes = nodes};
  effects.submits.push_back({pool_, token, std::move(exclude), nodes});
}

void Fleet::Cancel(const std::string& token, Effects& effects) {
  Pilot& pilot = pilots_.at(token);
  if (std::exchange(pilot.state, State::kEnding) == State::kEnding) return;
  effects.cancels.push_back({pool_, token});
}

// Frees one place for a pilot on another node, if that is possible without
// stopping useful work. Returns the workers to release.
std::vector<WorkerId> Fleet::MakeRoom(const Demand& demand, Effects& effects) {
  for (const auto& [token, pilot] : pilots_) {
    if (pilot.state == State::kEnding) return {};
  }
  for (const auto& [token, pilot] : pilots_) {
    if (pilot.state == State::kServing && demand.AllIdle(pilot.Workers()) &&
        (!demand.relied_on || pilots_.size() > 1)) {
      return pilot.Workers();
    }
  }
  // If all pilots are on one node, release one of them. Otherwise confirmations
  // on a second node would wait until the campaign's end.
  const NodeSet& nodes = pilots_.begin()->second.joined;
  if (pilots_.size() > 1 &&
      std::ranges::all_of(pilots_, [&](const auto& entry) {
        return entry.second.state == State::kServing &&
               entry.second.joined == nodes;
      })) {
    return pilots_.rbegin()->second.Workers();
  }
  for (const auto& [token, pilot] : pilots_) {
    if (pilot.state == State::kPending &&
        std::ranges::none_of(demand.starved,
                             [&](const NodeSet& avoid) {
                               return std::ranges::includes(pilot.exclude,
                                                            avoid);
                             }) &&
        demand.backlog == 0ms) {
      Cancel(token, effects);
      break;
    }
  }
  return {};
}

std::vector<WorkerId> Fleet::Plan(const Demand& demand, Instant now,
                                  Effects& effects) {
  if (!demand.unfinished) {
    for (const auto& [token, pilot] : pilots_) {
      if (pilot.Awaited()) Cancel(token, effects);
    }
    return {};
  }
  if (!polled_ || !gate_.Open(now) || spec_.max_pilots == 0) return {};
  const auto active = [&] { return std::ssize(pilots_); };
  const bool starving = std::ranges::any_of(
      demand.starved,
      [&](const NodeSet& avoid) { return !PilotIsComing(avoid); });
  if (starving && active() >= spec_.max_pilots)
    return MakeRoom(demand, effects);
  // Submit one pilot at a time, so that a refusal is seen before the request is
  // repeated.
  const bool submitting = std::ranges::any_of(pilots_, [](const auto& entry) {
    return entry.second.state <= State::kUnsure;
  });
  if (submitting) return {};
  if (starving) {
    Submit(ExclusionFor(demand.starved), demand, effects);
  } else if (active() < PilotsWanted(demand) && !HasSpareWorker(demand)) {
    Submit({}, demand, effects);
  }
  return {};
}

}  // namespace reprofarm
