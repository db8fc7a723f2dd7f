#include "jobs/slurm.h"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "jobs/slurm_text.h"

namespace reprofarm {
namespace {

// sbatch retries for two minutes when the job table is full.
constexpr Duration kCommandLimit = 150s;
constexpr Duration kCancelPatience = 45s;
constexpr Duration kCleanUpPatience = 5s;

Strings OnCluster(Strings argv, const std::string& cluster) {
  if (!cluster.empty()) argv.insert(argv.begin() + 1, "--clusters=" + cluster);
  return argv;
}

absl::Status CheckNames(const SlurmOptions& options, const Strings& partitions,
                        const std::vector<SlurmNode>& nodes) {
  std::set<std::string> known_partitions;
  std::set<std::string> known_features;
  for (const SlurmNode& node : nodes) {
    known_partitions.insert(node.partition);
    known_features.insert(node.features.begin(), node.features.end());
  }
  known_features.erase("(null)");
  for (const std::string& partition : partitions) {
    if (!known_partitions.contains(partition)) {
      return Unknown("Slurm partition", partition, ToStrings(known_partitions));
    }
  }
  for (const absl::string_view term : absl::StrSplit(
           options.constraint, absl::ByAnyChar("&|,()[]"), absl::SkipEmpty())) {
    const std::string feature(term.substr(0, term.find('*')));
    if (!feature.empty() && !known_features.contains(feature)) {
      return Unknown("Slurm feature", feature, ToStrings(known_features));
    }
  }
  return absl::OkStatus();
}

}  // namespace

Completed SlurmLauncher::Run(Strings argv) {
  const auto run = [&](const Strings& words) {
    Strings whole = options_.prefix;
    Append(whole, words);
    return runner_.Run({.argv = whole,
                        .env = ForSlurm(CurrentEnvironment()),
                        .limits = {.time_ms = kCommandLimit.count()}});
  };
  if (!options_.prefix.empty() && !prefix_is_shell_) {
    // ssh hands its words to a shell, and sudo does not. Only trying tells.
    Completed probe = run({"echo", "'word'"});
    if (!probe.Succeeded()) return probe;
    prefix_is_shell_ = probe.out.find("'word'") == std::string::npos;
  }
  argv = OnCluster(std::move(argv), options_.cluster);
  if (prefix_is_shell_.value_or(false))
    std::ranges::transform(argv, argv.begin(), ShellQuote);
  return run(argv);
}

absl::StatusOr<std::string> SlurmLauncher::Query(const Strings& argv) {
  Completed done = Run(argv);
  if (done.Succeeded()) return std::move(done.out);
  const std::string cause = Printable(FirstLine(done.err));
  if (done.status.ending == Ending::kNotStarted) {
    return BadInput(cause,
                    "; a platform with [platform.slurm] needs Slurm's "
                    "commands on PATH");
  }
  return absl::UnavailableError(absl::StrCat(
      argv[0], " failed: ", cause.empty() ? Describe(done.status) : cause));
}

Strings SlurmLauncher::SubmitCommand(const PilotJob& job) const {
  Strings argv = options_.prefix;
  Append(argv, OnCluster(SbatchArguments(job), options_.cluster));
  return argv;
}

Strings SlurmLauncher::SbatchArguments(const PilotJob& job) const {
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(options_.time);
  // The log's name is relative: Slurm would read % and \ in a path as patterns.
  Strings argv = {"sbatch",
                  "--parsable",
                  "--job-name=" + options_.job_prefix + job.token,
                  "--nodes=1",
                  "--ntasks=1",
                  absl::StrCat("--cpus-per-task=", options_.cpus),
                  absl::StrCat("--time=", minutes.count()),
                  "--no-requeue",
                  "--open-mode=append",
                  "--chdir=" + options_.logs.string(),
                  "--output=" + PilotLog("", job.token).string()};
  if (options_.gpus > 0)
    argv.push_back(absl::StrCat("--gres=gpu:", options_.gpus));
  for (const auto& [flag, value] :
       {std::pair("--partition=", options_.partition),
        std::pair("--constraint=", options_.constraint),
        std::pair("--account=", options_.account),
        std::pair("--qos=", options_.qos)}) {
    if (!value.empty()) argv.push_back(flag + value);
  }
  Append(argv, options_.sbatch_args);
  if (!job.exclude.empty()) {
    // The last --exclude wins, so ours takes in the site's.
    std::string hosts = "--exclude=";
    for (const std::string& arg : options_.sbatch_args) {
      if (arg.starts_with("--exclude=")) hosts = arg + ",";
    }
    argv.push_back(hosts + HostList(job.exclude));
  }
  argv.push_back("--wrap=exec " + ShellJoin(job.argv));
  return argv;
}

absl::Status SlurmLauncher::Sbatch(PilotJob job, const Strings& extra) {
  // --nodelist cannot say "any one of these", so the others are excluded.
  if (!options_.nodes.empty() && !outside_) RETURN_IF_ERROR(Nodes().status());
  if (outside_) job.exclude.insert(outside_->begin(), outside_->end());
  Strings argv = SbatchArguments(job);
  argv.insert(argv.begin() + 1, extra.begin(), extra.end());
  return SubmitStatus(Run(argv));
}

absl::Status SlurmLauncher::Submit(const PilotJob& job) {
  return Sbatch(job, {});
}

absl::Status SlurmLauncher::TestRequest() {
  return Sbatch({.token = "test", .argv = {"true"}}, {"--test-only"});
}

absl::StatusOr<JobStates> SlurmLauncher::Poll() {
  // Not --json, which reports an empty queue when the controller is down.
  ASSIGN_OR_RETURN(
      const std::string text,
      Query({"squeue", "--me", "--all", "--noheader", "--states=all",
             absl::StrCat("--format=", kQueueFormat)}));
  return ParseQueue(text, options_.job_prefix);
}

absl::Status SlurmLauncher::Cancel(const Strings& tokens) {
  for (const std::string& token : tokens) {
    Strings scancel = {"scancel", "--name=" + options_.job_prefix + token};
    // Behind a prefix we may be another user, and the name alone must do.
    if (options_.prefix.empty())
      scancel.push_back(absl::StrCat("--user=", getuid()));
    RETURN_IF_ERROR(Query(scancel).status());
  }
  const Instant began = Now();
  const Instant deadline = began + kCancelPatience;
  for (Duration nap = 100ms; Now() < deadline;
       nap = std::min<Duration>(2 * nap, 10s)) {
    std::this_thread::sleep_for(nap);
    ASSIGN_OR_RETURN(const JobStates left, Poll());
    if (std::ranges::none_of(tokens, [&](const std::string& token) {
          return left.contains(token) &&
                 !(left.at(token).ending && Now() - began > kCleanUpPatience);
        })) {
      return absl::OkStatus();
    }
  }
  return absl::DeadlineExceededError("Slurm is still ending cancelled pilots");
}

// Slurm accepts a job above its partition's limit, which then pends for ever.
absl::Status SlurmLauncher::CheckTime(const Strings& partitions) {
  // A QOS or a reservation may lift the limit.
  if (!options_.qos.empty() || !options_.sbatch_args.empty())
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string text,
                   Query({"sinfo", "--all", "--noheader",
                          absl::StrCat("--format=", kLimitFormat)}));
  const std::optional<Duration> limit = LongestTime(text, partitions);
  if (!limit || options_.time <= *limit) return absl::OkStatus();
  return BadInput("time = ", FormatDuration(options_.time),
                  " is above its partition's limit of ",
                  FormatDuration(*limit));
}

absl::StatusOr<std::set<std::string>> SlurmLauncher::Nodes() {
  Strings sinfo = {"sinfo", "--all", "--Node", "--noheader",
                   absl::StrCat("--format=", kNodeFormat)};
  ASSIGN_OR_RETURN(std::string text, Query(sinfo));
  const std::vector<SlurmNode> all = ParseNodes(text);
  const Strings partitions =
      absl::StrSplit(options_.partition.empty() ? GetEnv("SBATCH_PARTITION")
                                                : options_.partition,
                     ',', absl::SkipEmpty());
  RETURN_IF_ERROR(CheckNames(options_, partitions, all));
  RETURN_IF_ERROR(CheckTime(partitions));
  if (!options_.nodes.empty()) {
    sinfo.push_back("--nodes=" + options_.nodes);
    ASSIGN_OR_RETURN(text, Query(sinfo));
  }
  std::set<std::string> chosen;
  for (const SlurmNode& node : ParseNodes(text)) chosen.insert(node.name);

  // Counting a node too many costs a wait; one too few could confirm a failure
  // on a single node. So where Slurm's choice is not known, any node counts.
  const bool has_default =
      std::ranges::any_of(all, &SlurmNode::default_partition);
  std::set<std::string> fitting;
  outside_.emplace();
  for (const SlurmNode& node : all) {
    const bool in_partition = partitions.empty()
                                  ? node.default_partition || !has_default ||
                                        !options_.sbatch_args.empty()
                                  : Contains(partitions, node.partition);
    if (!chosen.contains(node.name)) {
      outside_->insert(node.name);
    } else if (in_partition && node.cpus >= options_.cpus &&
               node.gpus >= options_.gpus &&
               MeetsConstraint(options_.constraint, node.features)) {
      fitting.insert(node.name);
    }
  }
  return fitting;
}

}  // namespace reprofarm
