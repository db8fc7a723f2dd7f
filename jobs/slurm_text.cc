#include "jobs/slurm_text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "jobs/batch_commands.h"

namespace reprofarm {
namespace {

// Slurm evaluates & and | from left to right, with equal precedence.
bool Evaluate(absl::string_view& rest, const Strings& features, int depth) {
  bool value = true;
  char operation = '&';
  while (!rest.empty() && depth < 32) {
    const absl::string_view token =
        rest.substr(0, std::max<std::size_t>(rest.find_first_of("&|,()[]"), 1));
    rest.remove_prefix(token.size());
    if (token == ")" || token == "]") break;
    if (token == "&" || token == "," || token == "|") {
      operation = token[0];
    } else if (token[0] != '*') {
      const bool operand =
          token == "(" || token == "["
              ? Evaluate(rest, features, depth + 1)
              : Contains(features, token.substr(0, token.find('*')));
      value = operation == '|' ? value || operand : value && operand;
    }
  }
  return value;
}

JobState Pending(const std::string& reason) {
  // These are limits on a single job, which waiting cannot clear. Limits on a
  // total of jobs or hours are not listed, because they clear as other jobs end
  // or usage decays. Slurm may print a sentence in place of a reason's name,
  // and some releases join its words with underscores.
  static const Strings kHopeless = {"PartitionTimeLimit",
                                    "PartitionNodeLimit",
                                    "PartitionConfig",
                                    "*Max*PerJob*",
                                    "*Max*PerNode*",
                                    "MaxMemPerLimit",
                                    "QOSMin*",
                                    "Invalid*",
                                    "QOSNotAllowed",
                                    "AccountNotAllowed",
                                    "*permitted?to?use?this?partition*",
                                    "*can't?use?this?partition*",
                                    "ReservationInvalid",
                                    "BadConstraints",
                                    "DependencyNeverSatisfied"};
  // JobHeldUser is not listed, because the user wants such a job to wait.
  static const Strings kHeld = {"JobHeldAdmin", "JobHoldMaxRequeue",
                                "ReservationDeleted", "*requeued?held*",
                                "*requeued?in?*"};
  return {.pending = true,
          .reason = reason,
          .hopeless = MatchesAny(kHopeless, reason),
          // Without slurmdbd, 23.11 shows InvalidAccount on every new job.
          .doubtful = reason.starts_with("Invalid"),
          .short_of_nodes =
              MatchesAny({"*UnavailableNodes*", "*DOWN,?DRAINED*"}, reason),
          .held = MatchesAny(kHeld, reason)};
}

// A job in an unknown state counts as alive.
JobState Unfinished(const std::string& state, const std::string& reason) {
  static const Strings kHeld = {"REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD",
                                "RESV_DEL_HOLD", "SPECIAL_EXIT"};
  // The job's node is still being allocated or booted. Slurm limits that time
  // itself.
  static const Strings kWaiting = {"CONFIGURING", "EXPEDITING"};
  if (state == "PENDING") return Pending(reason);
  if (state == "RUNNING") return {};
  if (state == "COMPLETING" || state == "STAGE_OUT") return {.ending = true};
  const bool held = Contains(kHeld, state);
  return {.pending = held || Contains(kWaiting, state),
          .reason = reason.empty() ? state : absl::StrCat(state, ", ", reason),
          .held = held};
}

}  // namespace

JobStates ParseQueue(absl::string_view text, const std::string& prefix) {
  static const Strings kEnded = {
      "BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
      "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",  "TIMEOUT"};
  JobStates states;
  for (const Strings& job : Records(text, "job|" + prefix, 4)) {
    if (Contains(kEnded, job[2])) continue;
    states[job[0]] = Unfinished(job[2], job[3] == "None" ? "" : job[3]);
    states[job[0]].nodes = CountIn(job[1]);
  }
  return states;
}

std::vector<SlurmNode> ParseNodes(absl::string_view text) {
  static const RE2 kGpus(R"((?:^|,)gpu:(?:[^:,(]+:)*(\d+))");
  std::vector<SlurmNode> nodes;
  for (const Strings& fields : Records(text, "node|", 5)) {
    SlurmNode& node = nodes.emplace_back();
    node.name = fields[0];
    node.partition = std::string(absl::StripSuffix(fields[1], "*"));
    RE2::PartialMatch(fields[2], R"((\d{1,6}))", &node.cpus);
    node.features = absl::StrSplit(fields[3], ',');
    re2::StringPiece rest(fields[4]);
    for (std::uint16_t count = 0; RE2::FindAndConsume(&rest, kGpus, &count);) {
      node.gpus += count;
    }
  }
  return nodes;
}

std::optional<Duration> LongestTime(absl::string_view text,
                                    const Strings& partitions) {
  static const RE2 kLimit(R"((?:(\d{1,4})-)?(?:(\d{1,4}):)?(\d{1,2}):\d{2})");
  std::optional<Duration> longest;
  for (const Strings& fields : Records(text, "limit|", 2)) {
    if (partitions.empty()
            ? !fields[0].ends_with('*')
            : !Contains(partitions, absl::StripSuffix(fields[0], "*")))
      continue;
    std::string days;
    std::string hours;
    int minutes = 0;
    if (!RE2::FullMatch(fields[1], kLimit, &days, &hours, &minutes))
      return std::nullopt;
    const Duration limit = std::stoi("0" + days) * 24h +
                           std::stoi("0" + hours) * 1h + minutes * 1min;
    longest = std::max(longest.value_or(limit), limit);
  }
  return longest;
}

bool MeetsConstraint(const std::string& constraint, const Strings& features) {
  absl::string_view rest = constraint;
  return Evaluate(rest, features, 0);
}

SubmitLimit SubmitLimitIn(absl::string_view message) {
  if (RE2::PartialMatch(Piece(message), "GrpSubmit|MaxSubmitJobs?PerAccount"))
    return SubmitLimit::kShared;
  return RE2::PartialMatch(Piece(message), "MaxSubmit") ? SubmitLimit::kOwn
                                                        : SubmitLimit::kNone;
}

SlurmPlacement ParsePlacement(const Completed& sbatch) {
  static const RE2 kPlacement(R"(on nodes (\S+) in partition ([^\s,]+))",
                              BytePatterns());
  SlurmPlacement placement;
  RE2::PartialMatch(absl::StrCat(sbatch.err, "\n", sbatch.out), kPlacement,
                    &placement.node, &placement.partition);
  return placement;
}

absl::Status SubmitStatus(const Completed& sbatch) {
  if (sbatch.Succeeded()) return absl::OkStatus();
  static const RE2 kUnanswered(
      "Socket timed out|Zero Bytes were transmitted|Unexpected missing socket");
  // A plain "try again" is not listed, because sites' filters also end
  // permanent refusals with it.
  static const RE2 kPassing(
      "Unable to contact slurm controller|temporarily "
      "(?:unable|unavailable|disabled)|Connection (?:refused|reset|timed out)|"
      "ssh: connect to host|Connection closed by|in standby mode|Required "
      "(?:partition|node) not available|nodes are busy|job queue full|"
      "submissions disabled|Rate limit exceeded|job record, try again|"
      "try again later");
  static const RE2 kNoNode("Requested node configuration is not available");
  // If standard error has text, standard output probably holds only a site's
  // banner.
  const std::string text =
      Printable(FirstLine(sbatch.err).empty() ? sbatch.out : sbatch.err);
  std::string message = OutputAsLine(sbatch);
  if (message.empty()) message = "sbatch: " + Describe(sbatch.status);
  const Ending ending = sbatch.status.ending;
  if ((ending != Ending::kExited && ending != Ending::kNotStarted) ||
      RE2::PartialMatch(text, kUnanswered)) {
    return absl::DeadlineExceededError(message);
  }
  // Temporary and permanent limits end with the same line, so the limit's name
  // decides.
  if (RE2::PartialMatch(text, kPassing) ||
      SubmitLimitIn(message) != SubmitLimit::kNone) {
    return absl::UnavailableError(message);
  }
  if (RE2::PartialMatch(text, kNoNode)) return absl::OutOfRangeError(message);
  return absl::FailedPreconditionError(message);
}

Environment ForSlurm(Environment environment) {
  static const Strings kDrop = {
      "SLURM_*",   "SLURMD_*", "SBATCH_*",          "SQUEUE_*",
      "SCANCEL_*", "SINFO_*",  "*_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};
  static const Strings kKeep = {
      "SLURM_CONF",     "SLURM_CONF_SERVER",  "SLURM_JWT",
      "SLURM_CLUSTERS", "SBATCH_ACCOUNT",     "SBATCH_QOS",
      "SBATCH_WCKEY",   "SBATCH_RESERVATION", "SBATCH_PARTITION"};
  std::erase_if(environment, [](const auto& variable) {
    return MatchesAny(kDrop, variable.first) &&
           !Contains(kKeep, variable.first);
  });
  return environment;
}

}  // namespace reprofarm
