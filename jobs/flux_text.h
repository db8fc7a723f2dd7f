// Reads what Flux's commands print.
#pragma once

#include <vector>

#include "base/runner.h"
#include "jobs/launcher.h"

namespace reprofarm {

// Each line starts with a marker, because sites wrap commands in scripts that
// print banners.
inline constexpr char kFluxJobFormat[] =
    "job|{id.dec}|{name}|{state}|{urgency}|{nnodes}|"
    "{dependencies}{annotations.sched.reason_pending}";
inline constexpr char kFluxQueueFormat[] = "queue|{queuem}";
inline constexpr char kFluxNodeFormat[] =
    "nodes|{nodelist}|{properties}|{ngpus}";

struct FluxJob {
  std::string id;
  // What follows the prefix in its name.
  std::string token;
  JobState state;
};

// The unfinished jobs whose name starts with `prefix`.
std::vector<FluxJob> ParseFluxJobs(absl::string_view text,
                                   const std::string& prefix);

struct FluxQueues {
  Strings names;
  // Empty if there is none.
  std::string by_default;
};
FluxQueues ParseFluxQueues(absl::string_view text);

// The host list of the nodes that may meet `constraint` and have GPUs if those
// are wanted. A constraint that is more than one property rules no node out.
std::string ParseFluxNodes(absl::string_view text,
                           const std::string& constraint, bool wants_gpus);

// Translates the result of `flux submit` into the error codes of
// Launcher::Submit.
absl::Status FluxSubmitStatus(const Completed& submit);

// Drops the variables that would leak from an outer job into a pilot.
Environment ForFlux(Environment environment);

}  // namespace reprofarm
