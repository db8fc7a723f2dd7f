#include "coordinator/fleet.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace reprofarm {
namespace {

// A pilot is worth its wait in the queue if it brings this much work per core.
constexpr Duration kWorkPerPilot = 5min;
constexpr int kMostFailuresInARow = 3;
constexpr Duration kLongestBackOff = 5min;
// From a job's start until its worker has connected, or connected again.
constexpr Duration kStartPatience = 10min;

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
  nodes_ = {platform.nodes().begin(), platform.nodes().end()};
  known_nodes_.insert(nodes_.begin(), nodes_.end());
  failure_.reset();
  std::erase_if(unfit_, [&](const auto& entry) {
    return !quarantined_.contains(entry.first);
  });
  failures_ = unfit_in_a_row_ = 0;
}

void Fleet::SetQuarantined(const std::map<std::string, std::string>& nodes) {
  for (const std::string& node : std::exchange(quarantined_, {}))
    unfit_.erase(node);
  for (const auto& [node, why] : nodes) {
    if (!known_nodes_.contains(node)) continue;
    quarantined_.insert(node);
    unfit_[node] =
        absl::StrCat(node, " is quarantined (see `reprofarm nodes`)");
  }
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
    const std::string place =
        pilot.exclude.empty() ? ""
                              : ", not " + absl::StrJoin(pilot.exclude, " or ");
    if (pilot.state == State::kSubmitting)
      add(token, "submitting", "waits for sbatch");
    if (pilot.state == State::kUnsure)
      add(token, "submitting", "sbatch did not answer; looking for the job");
    if (pilot.state == State::kPending) {
      add(token, "pending",
          absl::StrCat("waits for a node", place,
                       pilot.reason.empty() ? "" : ": ", pilot.reason));
    }
    if (pilot.state == State::kStarting)
      add(token, "starting", "waits for its worker to connect");
    if (pilot.state == State::kEnding) add(token, "ending", "cancelled");
  }
  if (failure_) {
    add("", "stopped", *failure_);
  } else if (now < not_before_) {
    add("", "backing off",
        absl::StrCat("no pilot for ", FormatDuration(not_before_ - now), ": ",
                     last_refusal_));
  }
}

int Fleet::MaxPilots() const {
  if (platform_.manual()) return 0;
  return platform_.has_slurm() ? platform_.slurm().max_pilots() : 1;
}

void Fleet::Fail(const std::string& why, Effects& effects,
                 const std::string& pilot) {
  if (failure_) return;
  failure_ = absl::StrCat("platform ", platform_.name(), ": ", why);
  effects.Notify(Notice::kWarning, *failure_, pilot);
}

void Fleet::BackOff(Instant now, const std::string& why) {
  last_refusal_ = why;
  const Duration first =
      platform_.has_slurm() ? Duration(platform_.slurm().poll_ms()) : 200ms;
  not_before_ =
      now + std::min<Duration>(first * (1 << std::min(refusals_++, 16)),
                               kLongestBackOff);
}

void Fleet::OnSubmitted(const std::string& token, const absl::Status& status,
                        Instant now, Effects& effects) {
  const auto found = pilots_.find(token);
  if (found == pilots_.end() || found->second.state != State::kSubmitting)
    return;
  Pilot& pilot = found->second;
  const std::string message(status.message());
  if (status.ok()) {
    pilot.state = State::kPending;
    pilot.queued_since = now;
    effects.measures.push_back({Measure::kPilotsSubmitted, platform_.name()});
    if (failures_ == 0) refusals_ = 0;
    return;
  }
  if (absl::IsDeadlineExceeded(status)) {
    pilot.state = State::kUnsure;
    effects.Notify(Notice::kWarning,
                   message + "; looking for the job before trying again");
    return;
  }
  if (absl::IsUnavailable(status)) {
    BackOff(now, message);
    effects.Notify(Notice::kWarning,
                   absl::StrCat(message, "; trying again in ",
                                FormatDuration(not_before_ - now)));
  } else if (absl::IsOutOfRange(status) && !pilot.exclude.empty()) {
    // Slurm knows better than our reading of sinfo: there are no others.
    nodes_ = pilot.exclude;
  } else {
    Fail(message, effects);
  }
  pilots_.erase(found);
}

void Fleet::CountFailure(const std::string& token, Instant now,
                         Effects& effects) {
  BackOff(now, "a pilot ended before doing any work");
  effects.measures.push_back({Measure::kPilotsFailed, platform_.name()});
  const std::string what = " ended before doing any work";
  if (++failures_ >= kMostFailuresInARow) {
    Fail(absl::StrCat(failures_, " pilots in a row", what), effects, token);
  } else {
    effects.Notify(Notice::kWarning, "pilot " + token + what, token);
  }
}

void Fleet::OnVanished(const std::string& token, Instant now,
                       Effects& effects) {
  const Pilot pilot = pilots_.extract(token).mapped();
  if (pilot.state == State::kUnsure) {
    BackOff(now, "sbatch did not answer");
  } else if (!pilot.served && pilot.state != State::kEnding) {
    CountFailure(token, now, effects);
  }
}

void Fleet::OnPolled(const JobStates& jobs, Instant now, Effects& effects) {
  polled_ = true;
  for (const auto& [token, job] : jobs) {
    if (job.ending || token.substr(0, token.rfind('-')) != pool_) continue;
    Pilot& pilot =
        pilots_.try_emplace(token, Pilot{State::kPending}).first->second;
    pilot.missed_polls = 0;
    pilot.reason = job.reason;
    if (pilot.state == State::kEnding) {
      // The last try failed, or this pilot would be forgotten by now.
      effects.cancels.push_back({pool_, token});
    } else if (job.hopeless && pilot.Awaited()) {
      Fail("Slurm will never start its pilots: " + job.reason, effects);
      Cancel(token, effects);
    } else if (pilot.state == State::kUnsure ||
               pilot.state == State::kPending) {
      pilot.state = job.pending ? State::kPending : State::kStarting;
      pilot.starting_since = now;
      if (!job.pending) OnStarted(pilot, now, effects);
    } else if (pilot.state == State::kStarting &&
               now - pilot.starting_since > kStartPatience) {
      if (!pilot.served) CountFailure(token, now, effects);
      Cancel(token, effects);
    }
  }
  Strings vanished;
  for (auto& [token, pilot] : pilots_) {
    // A worker's stream says more than Slurm does about whether it lives.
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
  if (const auto since = std::exchange(pilot.queued_since, std::nullopt)) {
    effects.measures.push_back(
        {Measure::kQueueWait, platform_.name(), (now - *since).count()});
  }
}

void Fleet::OnUsage(const v1::Usage& usage, Effects& effects) const {
  for (const auto& [kind, time] :
       {std::pair(Measure::kCoreBusy, usage.core_busy_ms()),
        std::pair(Measure::kCoreIdle, usage.core_idle_ms()),
        std::pair(Measure::kGpuBusy, usage.gpu_busy_ms()),
        std::pair(Measure::kGpuIdle, usage.gpu_idle_ms())}) {
    if (time > 0)
      effects.measures.push_back(
          {kind, platform_.name(), static_cast<std::int64_t>(time)});
  }
}

void Fleet::OnWorkerJoined(const std::string& token, WorkerId worker,
                           const std::string& node, Instant now,
                           Effects& effects) {
  if (token.empty()) return;
  known_nodes_.insert(node);
  Pilot& pilot = pilots_[token];
  OnStarted(pilot, now, effects);
  if (pilot.state == State::kEnding) return;
  pilot.state = State::kServing;
  pilot.worker = worker;
  pilot.node = node;
}

void Fleet::OnWorkerDelivered(const std::string& token) {
  const auto found = pilots_.find(token);
  if (found != pilots_.end() && !std::exchange(found->second.served, true))
    failures_ = refusals_ = 0;
}

void Fleet::OnWorkerReady(std::string hardware) {
  hardware_ = std::move(hardware);
  unfit_in_a_row_ = 0;
}

void Fleet::OnWorkerUnfit(const std::string& node, const std::string& why,
                          Effects& effects) {
  const std::string text = absl::StrCat(node, " takes no work: ", why);
  unfit_[node] = text;
  if (!platform_.manual() &&
      (Covers({}) || ++unfit_in_a_row_ >= kMostFailuresInARow)) {
    Fail(text, effects);
  } else {
    effects.Notify(Notice::kWarning, text);
  }
}

void Fleet::OnWorkerLeft(const std::string& token, WorkerId worker,
                         Parting parting, Instant now, Effects& effects) {
  const auto found = pilots_.find(token);
  if (found == pilots_.end() || found->second.state != State::kServing ||
      found->second.worker != worker) {
    return;
  }
  found->second.state = State::kStarting;
  found->second.starting_since = now;
  if (parting == Parting::kLost) return;
  // Preemption is no fault of the platform's, and must not stop the farm.
  if (!found->second.served && parting == Parting::kGoodbye)
    BackOff(now, "a pilot ended before doing any work");
  if (!found->second.served &&
      (parting == Parting::kSilent || parting == Parting::kOutOfTime))
    CountFailure(token, now, effects);
  Cancel(token, effects);
}

bool Fleet::Covers(const NodeSet& avoid) const {
  return !nodes_.empty() &&
         std::ranges::all_of(nodes_, [&](const std::string& node) {
           return avoid.contains(node) || unfit_.contains(node);
         });
}

// True if a pilot that is on its way will land outside `avoid`.
bool Fleet::Expected(const NodeSet& avoid) const {
  return std::ranges::any_of(pilots_, [&](const auto& entry) {
    const Pilot& pilot = entry.second;
    return pilot.Awaited() &&
           std::ranges::all_of(avoid, [&](const std::string& node) {
             return pilot.exclude.contains(node) ||
                    !known_nodes_.contains(node);
           });
  });
}

std::optional<std::string> Fleet::Hopeless(const NodeSet& avoid) const {
  if (failure_ && !Expected(avoid)) return failure_;
  if (!Covers(avoid)) return std::nullopt;
  return absl::StrCat("platform ", platform_.name(),
                      " has no other usable node",
                      unfit_.empty() ? "" : "; " + unfit_.begin()->second);
}

bool Fleet::Saturated() const {
  return MaxPilots() > 0 &&
         std::ranges::count_if(pilots_, [](const auto& entry) {
           return entry.second.state == State::kServing;
         }) >= MaxPilots();
}

int Fleet::Wanted(const Demand& demand) const {
  if (demand.backlog <= 0ms || !platform_.has_slurm()) return 0;
  const Duration each =
      std::min(kWorkPerPilot, Duration(platform_.slurm().time_ms()) / 2) *
      platform_.slurm().cpus();
  return static_cast<int>(std::min<std::int64_t>(
      MaxPilots(), (demand.backlog + each - 1ms) / each));
}

// One pilot serves as much of the starved work as it can.
NodeSet Fleet::ExclusionFor(const std::vector<NodeSet>& starved) const {
  NodeSet exclude;
  for (const NodeSet& avoid : starved) {
    NodeSet wider = exclude;
    wider.insert(avoid.begin(), avoid.end());
    if (!Expected(avoid) && !Covers(wider)) exclude = wider;
  }
  return exclude;
}

void Fleet::Submit(NodeSet exclude, Effects& effects) {
  for (const auto& [node, why] : unfit_) exclude.insert(node);
  // Slurm refuses a job over one name that it does not know.
  std::erase_if(exclude, [&](const std::string& node) {
    return !known_nodes_.contains(node);
  });
  const std::string token = absl::StrCat(
      pool_, "-", absl::Hex(next_token_++ & 0xffffffff, absl::kZeroPad8));
  pilots_[token].exclude = exclude;
  effects.submits.push_back({pool_, token, std::move(exclude)});
}

void Fleet::Cancel(const std::string& token, Effects& effects) {
  Pilot& pilot = pilots_.at(token);
  if (std::exchange(pilot.state, State::kEnding) == State::kEnding) return;
  effects.cancels.push_back({pool_, token});
}

// Frees one place for a pilot on another node, if it can without stopping
// useful work.
std::vector<WorkerId> Fleet::MakeRoom(const Demand& demand, Effects& effects) {
  for (const auto& [token, pilot] : pilots_) {
    if (pilot.state == State::kEnding) return {};
  }
  for (const auto& [token, pilot] : pilots_) {
    if (pilot.state == State::kServing && Contains(demand.idle, pilot.worker)) {
      return {pilot.worker};
    }
  }
  // While all of several pilots are on one node, confirmations would wait to
  // the very end.
  const std::string& node = pilots_.begin()->second.node;
  if (pilots_.size() > 1 &&
      std::ranges::all_of(pilots_, [&](const auto& entry) {
        return entry.second.state == State::kServing &&
               entry.second.node == node;
      })) {
    return {pilots_.rbegin()->second.worker};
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
  if (!polled_ || failure_ || now < not_before_ || MaxPilots() == 0) return {};
  const auto active = [&] { return std::ssize(pilots_); };
  const bool starving = std::ranges::any_of(
      demand.starved, [&](const NodeSet& avoid) { return !Expected(avoid); });
  if (starving && active() >= MaxPilots()) return MakeRoom(demand, effects);
  // One at a time, so that a refusal is heard before it is repeated.
  const bool submitting = std::ranges::any_of(pilots_, [](const auto& entry) {
    return entry.second.state <= State::kUnsure;
  });
  if (submitting) return {};
  if (starving) {
    Submit(ExclusionFor(demand.starved), effects);
  } else if (active() < Wanted(demand) && demand.idle.empty()) {
    Submit({}, effects);
  }
  return {};
}

}  // namespace reprofarm
