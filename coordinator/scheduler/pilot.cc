#include "coordinator/scheduler/pilot.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace reprofarm {

bool Pilot::WillBring(const NodeSet& avoid, const NodeSet& known) const {
  if (!Awaited() && (state != State::kServing || !ExpectsWorkers()))
    return false;
  // Those to avoid that it may still bring, and the nodes that are still to
  // come.
  const auto unwanted =
      std::ranges::count_if(avoid, [&](const std::string& node) {
        return known.contains(node) && !exclude.contains(node) &&
               (Awaited() || !joined.contains(node));
      });
  return unwanted < (Awaited() ? nodes : nodes - std::ssize(joined));
}

std::vector<WorkerId> Pilot::Workers() const {
  std::vector<WorkerId> ids;
  for (const auto& [id, node] : workers) ids.push_back(id);
  return ids;
}

std::optional<std::pair<std::string, std::string>> Pilot::Describe(
    const LauncherNames& names) const {
  const std::string why = reason.empty() ? "" : ": " + reason;
  switch (state) {
    case State::kSubmitting:
      return std::pair("submitting", absl::StrCat("waits for ", names.submit));
    case State::kUnsure:
      return std::pair(
          "submitting",
          absl::StrCat(names.submit, " did not answer; looking for the job"));
    case State::kPending:
      if (obstacle.seen() == Obstacle::kHeld)
        return std::pair("pending",
                         "is held or requeued, and will be replaced" + why);
      return std::pair(
          "pending", absl::StrCat("waits for ",
                                  nodes == 1 ? "a node" : Count(nodes, "node"),
                                  exclude.empty() ? "" : ", not ",
                                  absl::StrJoin(exclude, " or "), why));
    case State::kStarting:
      return std::pair("starting", "waits for its worker to connect" + why);
    case State::kEnding:
      return std::pair("ending", "cancelled");
    case State::kServing:
      break;
  }
  if (std::ssize(workers) >= nodes) return std::nullopt;
  return std::pair("partial", absl::StrCat("holds ", nodes, " nodes, but has ",
                                           Count(workers.size(), "worker")));
}

}  // namespace reprofarm
