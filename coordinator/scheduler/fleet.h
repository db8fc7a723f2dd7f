#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "coordinator/scheduler/effects.h"
#include "coordinator/scheduler/pilot.h"
#include "coordinator/scheduler/submit_gate.h"
#include "coordinator/scheduler/usable_nodes.h"
#include "core/site/pilot_spec.h"
#include "jobs/launcher.h"

namespace reprofarm {

// What the unfinished cells of one platform ask of its pilots.
struct Demand {
  bool AllIdle(const std::vector<WorkerId>& workers) const {
    return std::ranges::all_of(workers,
                               [&](WorkerId id) { return Contains(idle, id); });
  }

  // Some cell is waiting or leased.
  bool unfinished = false;
  // Core time for the cells that wait for their first attempt.
  Duration backlog{};
  // One entry for each piece of work that no connected worker may take: the
  // nodes that this work must avoid.
  std::vector<NodeSet> starved;
  // Pilots that are wanted whatever the backlog.
  int pilots = 0;
  // The most nodes for a pilot while there is no backlog. One that only
  // confirms or investigates would leave further nodes idle.
  int nodes_without_backlog = 1;
  // Idle workers are kept on this many nodes, as long as work is unfinished.
  std::size_t kept_nodes = 0;
  // Another pool's work counts on the workers that there are, so none of them
  // is to make room for one on another node.
  bool relied_on = false;
  // Workers that have nothing to do.
  std::vector<WorkerId> idle;
};

// Why a worker left.
enum class Parting : std::uint8_t {
  // Its stream broke; it may connect again.
  kLost,
  kSilent,
  kOutOfTime,
  // It was told to end, by a signal or by the batch system.
  kGoodbye,
  kReleased,
};

struct PilotCounts {
  int pending = 0;
  int running = 0;
  // Why the pending ones wait, in the batch system's words.
  std::string reason;
};

// Decides how many pilots one platform should have, and what to do when they
// end. It is part of the scheduler's state machine, and does no I/O.
class Fleet {
 public:
  // Tokens are `pool`, a dash, and a number counted from `seed`.
  Fleet(std::string pool, v1::Platform platform, std::uint64_t seed)
      : pool_(std::move(pool)),
        platform_(std::move(platform)),
        spec_(PilotSpecOf(platform_)),
        next_token_(seed) {
    gate_.Reset(platform_.name(), spec_.poll_interval);
  }

  const v1::Platform& platform() const { return platform_; }
  const std::string& hardware() const { return hardware_; }
  PilotCounts Counts() const;

  // Called for each new campaign. It gives a platform that has failed another
  // chance.
  void Reset(const v1::Platform& platform);

  // `nodes` holds every quarantined node of the farm, with the reason.
  void SetQuarantined(const std::map<std::string, std::string>& nodes) {
    nodes_.SetQuarantined(nodes);
  }

  // Adds to `farm` the pilots that lack a worker, and the reason if no
  // more are being submitted.
  void Describe(Instant now, v1::FarmStatus& farm) const;

  void OnSubmitted(const std::string& token, const absl::Status& status,
                   Instant now, Effects& effects);
  // This also adopts pilots that an earlier coordinator submitted.
  void OnPolled(const JobStates& jobs, Instant now, Effects& effects);
  void OnCancelled(const std::string& token);

  void OnWorkerJoined(const std::string& token, WorkerId worker,
                      const std::string& node, Instant now, Effects& effects);
  void OnWorkerReady(std::string hardware);
  void OnWorkerDelivered(const std::string& token);
  void OnWorkerUnfit(const std::string& node, const std::string& why,
                     Effects& effects);
  void OnWorkerLeft(const std::string& token, WorkerId worker, Parting parting,
                    Instant now, Effects& effects);

  // Returns why no pilot will ever run on a node outside `avoid`, or nullopt if
  // one still may.
  std::optional<std::string> Hopeless(const NodeSet& avoid) const;

  // The workers of a pilot. They are released together, since the job holds all
  // of its nodes for as long as one of them stays.
  std::vector<WorkerId> WorkersOf(const std::string& token) const;
  // What one of a pilot's workers costs in `elapsed`. It includes a share of
  // the pilot's nodes that have no worker.
  Duration NodeTime(const std::string& token, Duration elapsed) const;

  // True if the most pilots allowed are all running.
  bool Saturated() const;

  // Submits and cancels pilots. Returns the workers to release.
  std::vector<WorkerId> Plan(const Demand& demand, Instant now,
                             Effects& effects);

 private:
  using State = Pilot::State;

  int PilotsWanted(const Demand& demand) const;
  bool HasSpareWorker(const Demand& demand) const;
  bool PilotIsComing(const NodeSet& avoid) const;
  NodeSet ExclusionFor(const std::vector<NodeSet>& starved) const;
  Pilot& Adopt(const std::string& token);
  void Submit(const NodeSet& avoid, const Demand& demand, Effects& effects);
  void Narrow(const Pilot& pilot, const std::string& why, Effects& effects);
  void Cancel(const std::string& token, Effects& effects);
  void OnRefused(const Pilot& pilot, const absl::Status& status, Instant now,
                 Effects& effects);
  void OnListed(const std::string& token, const JobState& job, Instant now,
                Effects& effects);
  void OnQueued(const std::string& token, const JobState& job, Instant now,
                Effects& effects);
  void OnStarted(Pilot& pilot, Instant now, Effects& effects) const;
  void OnVanished(const std::string& token, Instant now, Effects& effects);
  std::vector<WorkerId> MakeRoom(const Demand& demand, Effects& effects);

  const std::string pool_;
  v1::Platform platform_;
  PilotSpec spec_;
  UsableNodes nodes_{spec_.nodes};
  std::uint64_t next_token_;
  std::map<std::string, Pilot> pilots_;
  // Nothing is submitted before the pilots already in the queue are known.
  bool polled_ = false;
  SubmitGate gate_;
  int unfit_in_a_row_ = 0;
  std::string hardware_;
};

}  // namespace reprofarm
