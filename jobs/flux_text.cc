#include "jobs/flux_text.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "jobs/batch_commands.h"

namespace reprofarm {

std::vector<FluxJob> ParseFluxJobs(absl::string_view text,
                                   const std::string& prefix) {
  std::vector<FluxJob> jobs;
  for (const Strings& row : Records(text, "job|", 6)) {
    const std::string& state = row[2];
    if (!row[1].starts_with(prefix) || state == "INACTIVE") continue;
    const bool pending =
        Contains(Strings{"NEW", "DEPEND", "PRIORITY", "SCHED"}, state);
    jobs.push_back({row[0],
                    row[1].substr(prefix.size()),
                    {.pending = pending,
                     .reason = !pending        ? ""
                               : row[3] == "0" ? "held"
                                               : row[5],
                     .ending = state == "CLEANUP",
                     .nodes = CountIn(row[4])}});
  }
  return jobs;
}

FluxQueues ParseFluxQueues(absl::string_view text) {
  FluxQueues queues;
  for (Strings& row : Records(text, "queue|", 1)) {
    std::string& name = row[0];
    if (name.ends_with('*')) {
      name.pop_back();
      queues.by_default = name;
    }
    if (!name.empty()) queues.names.push_back(name);
  }
  return queues;
}

std::string ParseFluxNodes(absl::string_view text,
                           const std::string& constraint, bool wants_gpus) {
  const bool one_property = RE2::FullMatch(constraint, R"(\w[\w.-]*)");
  Strings lists;
  for (const Strings& row : Records(text, "nodes|", 3)) {
    const Strings properties = absl::StrSplit(row[1], ',');
    if (!row[0].empty() &&
        (!one_property || Contains(properties, constraint)) &&
        (!wants_gpus || row[2] != "0"))
      lists.push_back(row[0]);
  }
  return absl::StrJoin(lists, ",");
}

absl::Status FluxSubmitStatus(const Completed& submit) {
  if (submit.Succeeded()) return absl::OkStatus();
  const std::string said = OutputAsLine(submit);
  const std::string message =
      "flux submit: " + (said.empty() ? Describe(submit.status) : said);
  if (submit.status.ending == Ending::kNotStarted) return BadInput(message);
  // It may have been accepted before the command was ended.
  if (submit.status.ending != Ending::kExited)
    return absl::DeadlineExceededError(message);
  if (RE2::PartialMatch(
          said, "Unable to connect|max active jobs|submission .*is disabled"))
    return absl::UnavailableError(message);
  return absl::StrContains(said, "unsatisfiable")
             ? absl::OutOfRangeError(message)
             : absl::FailedPreconditionError(message);
}

Environment ForFlux(Environment environment) {
  std::erase_if(environment, [](const auto& variable) {
    return MatchesAny({"FLUX_JOB_*", "FLUX_KVS_NAMESPACE", "*_VISIBLE_DEVICES",
                       "GPU_DEVICE_ORDINAL"},
                      variable.first);
  });
  return environment;
}

}  // namespace reprofarm
