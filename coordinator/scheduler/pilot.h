#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/scheduler/effects.h"
#include "coordinator/scheduler/obstacle_watch.h"
#include "core/site/pilot_spec.h"

namespace reprofarm {

// One batch job or local process, with a worker on each of its nodes.
struct Pilot {
  enum class State : std::uint8_t {
    kSubmitting,
    // The submission got no answer. Polls will show whether there is a job.
    kUnsure,
    kPending,
    // Its job runs, and no worker has connected, or each has lost its stream.
    kStarting,
    kServing,
    kEnding,
  };

  bool Awaited() const { return state < State::kServing; }
  // True if the workers of some of its nodes have yet to connect.
  bool ExpectsWorkers() const { return !late && std::ssize(joined) < nodes; }
  // True if a worker is still to come from it, and is sure to be on a node
  // outside `avoid`. Only the `known` nodes can have been excluded.
  bool WillBring(const NodeSet& avoid, const NodeSet& known) const;
  std::vector<WorkerId> Workers() const;

  // Its state and what it waits for; nothing while all its nodes serve.
  std::optional<std::pair<std::string, std::string>> Describe(
      const LauncherNames& names) const;

  State state = State::kSubmitting;
  NodeSet exclude;
  int nodes = 1;
  // Its connected workers, with their nodes.
  std::map<WorkerId, std::string> workers;
  // The nodes from which a worker has ever connected.
  NodeSet joined;
  // The workers that have not connected are no longer expected.
  bool late = false;
  // A worker of it has reported a canary or a result.
  bool served = false;
  int missed_polls = 0;
  Instant starting_since;
  // When the pilot was queued. It is unset once the pilot has started, and
  // for one that an earlier coordinator submitted.
  std::optional<Instant> queued_since;
  std::string reason;
  // It was first seen in a poll, so its past is not known.
  bool adopted = false;
  // Its job has run, and is back in the queue.
  bool requeued = false;
  ObstacleWatch obstacle;
};

}  // namespace reprofarm
