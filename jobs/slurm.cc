#include "jobs/slurm.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/status.h"
#include "jobs/slurm_survey.h"

namespace reprofarm {
namespace {

Strings OnCluster(Strings argv, const std::string& cluster) {
  if (!cluster.empty()) argv.insert(argv.begin() + 1, "--clusters=" + cluster);
  return argv;
}

// Writes to the pilot's log whatever sbatch printed besides the job's id. The
// user is shown that log if the pilot fails, and this may be the only clue.
void LogSbatchOutput(const std::string& said, const fs::path& log) {
  if (RE2::FullMatch(said, R"(\d*(?:;\S+)?)")) return;
  std::ofstream(log, std::ios::app) << "sbatch said: " << said << "\n";
  // With a command prefix such as sudo, the job may run as another user, who
  // must still be able to append to the log.
  using enum fs::perms;
  std::error_code ignored;
  const fs::perms writers =
      fs::status(log.parent_path(), ignored).permissions() &
      (group_write | others_write);
  fs::permissions(log, writers, fs::perm_options::add, ignored);
}

}  // namespace

SlurmLauncher::SlurmLauncher(SlurmOptions options)
    : options_(std::move(options)),
      commands_(
          options_.prefix,
          "a platform with [platform.slurm] needs Slurm's commands on PATH",
          ForSlurm) {}

absl::StatusOr<std::string> SlurmLauncher::Query(const Strings& argv) {
  return commands_.Query(OnCluster(argv, options_.cluster));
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
                  absl::StrCat("--nodes=", job.nodes),
                  absl::StrCat("--ntasks=", job.nodes),
                  absl::StrCat("--time=", minutes.count()),
                  "--no-requeue",
                  "--open-mode=append",
                  "--chdir=" + options_.logs.string(),
                  "--output=" + PilotLog("", job.token).string()};
  Strings layout;
  if (job.nodes > 1) layout = {"--ntasks-per-node=1", "--no-kill"};
  if (options_.cpus > 0)
    layout.push_back(absl::StrCat("--cpus-per-task=", options_.cpus));
  Append(argv, layout);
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
    // sbatch uses only the last --exclude, so ours must include the site's.
    std::string hosts = "--exclude=";
    for (const std::string& arg : options_.sbatch_args) {
      if (arg.starts_with("--exclude=")) hosts = arg + ",";
    }
    argv.push_back(hosts + HostList(job.exclude));
  }
  Strings command;
  if (job.nodes > 1) {
    // A worker that ends, or a node that dies, must not end the others.
    command = {
        "srun",       "--kill-on-bad-exit=0", "--wait=0",    "--cpu-bind=none",
        "--mpi=none", "--export=ALL",         "--input=none"};
    Append(command, layout);
  }
  Append(command, job.argv);
  argv.push_back("--wrap=exec " + ShellJoin(command));
  return argv;
}

// True if the end of some queued job could make room under `limit`, or if the
// queue cannot be read.
bool SlurmLauncher::WaitingMayHelp(SubmitLimit limit) {
  const std::string account =
      options_.account.empty() ? GetEnv("SBATCH_ACCOUNT") : options_.account;
  Strings owners = {"--me"};
  if (limit == SubmitLimit::kShared && !account.empty())
    owners.push_back("--account=" + account);
  return std::ranges::any_of(owners, [&](const std::string& owner) {
    const absl::StatusOr<std::string> text =
        Query({"squeue", owner, "--all", "--noheader", "--states=all",
               absl::StrCat("--format=", kQueueByIdFormat)});
    if (!text.ok()) return true;
    JobStates jobs = ParseQueue(*text, "");
    // The job that we run in will not end while we wait.
    jobs.erase(GetEnv("SLURM_JOB_ID"));
    return !jobs.empty();
  });
}

absl::StatusOr<Completed> SlurmLauncher::Sbatch(PilotJob job,
                                                const Strings& extra) {
  // --nodelist cannot say "any one of these", so the others are excluded.
  ASSIGN_OR_RETURN(const std::set<std::string> outside, Outside());
  job.exclude.insert(outside.begin(), outside.end());
  Strings argv = SbatchArguments(job);
  argv.insert(argv.begin() + 1, extra.begin(), extra.end());
  Completed done = commands_.Run(OnCluster(argv, options_.cluster));
  const absl::Status status = SubmitStatus(done);
  if (status.ok()) return done;
  const SubmitLimit limit = SubmitLimitIn(status.message());
  if (!absl::IsUnavailable(status) || limit == SubmitLimit::kNone ||
      WaitingMayHelp(limit))
    return status;
  // Sites close an account by giving it a limit of no jobs.
  return absl::FailedPreconditionError(absl::StrCat(
      status.message(),
      "; you have no job in the queue to wait for, so either the pilot needs "
      "an --account (the key `account`), or its account has no hours left"));
}

absl::Status SlurmLauncher::Submit(const PilotJob& job) {
  ASSIGN_OR_RETURN(const Completed done, Sbatch(job, {}));
  LogSbatchOutput(OutputAsLine(done), PilotLog(options_.logs, job.token));
  return absl::OkStatus();
}

absl::StatusOr<SlurmPlacement> SlurmLauncher::TestPlacement(
    const std::set<std::string>& exclude) {
  const auto ask = [&] {
    PilotJob job{.token = "test",
                 .argv = {"true"},
                 .exclude = exclude,
                 .nodes = options_.nodes_per_pilot};
    absl::StatusOr<Completed> done = Sbatch(job, {"--test-only"});
    if (!absl::IsOutOfRange(done.status()) || job.nodes <= 1) return done;
    // Pilots ask for fewer nodes when some are down.
    job.nodes = 1;
    return Sbatch(job, {"--test-only"});
  };
  // If the exclusions leave no node, that is a normal answer and is not
  // retried.
  const auto settled = [&](const absl::StatusOr<Completed>& answer) {
    return IsFinalAnswer(answer.status()) ||
           (!exclude.empty() && absl::IsOutOfRange(answer.status()));
  };
  ASSIGN_OR_RETURN(const Completed done, Retry(ask, settled));
  return ParsePlacement(done);
}

absl::StatusOr<NodeSurvey> SlurmLauncher::SurveyNodes() {
  return SurveySlurm(*this);
}

absl::StatusOr<JobStates> SlurmLauncher::Poll() {
  // Do not use --json, which reports an empty queue when the controller is
  // down.
  ASSIGN_OR_RETURN(
      const std::string text,
      Query({"squeue", "--me", "--all", "--noheader", "--states=all",
             absl::StrCat("--format=", kQueueFormat)}));
  return ParseQueue(text, options_.job_prefix);
}

absl::Status SlurmLauncher::Cancel(const Strings& tokens) {
  for (const std::string& token : tokens) {
    Strings scancel = {"scancel", "--name=" + options_.job_prefix + token};
    // With a command prefix the job may belong to another user, so it is
    // selected by name alone.
    if (options_.prefix.empty())
      scancel.push_back(absl::StrCat("--user=", getuid()));
    RETURN_IF_ERROR(Query(scancel).status());
  }
  return AwaitEnd(*this, tokens);
}

absl::StatusOr<std::string> SlurmLauncher::Sinfo(const Strings& arguments) {
  Strings argv = {"sinfo", "--all", "--noheader"};
  Append(argv, arguments);
  return commands_.QueryPatiently(OnCluster(argv, options_.cluster));
}

absl::StatusOr<std::optional<Duration>> SlurmLauncher::TimeLimit(
    const Strings& partitions) {
  ASSIGN_OR_RETURN(const std::string text,
                   Sinfo({absl::StrCat("--format=", kLimitFormat)}));
  return LongestTime(text, partitions);
}

absl::StatusOr<std::vector<SlurmNode>> SlurmLauncher::Nodes() {
  ASSIGN_OR_RETURN(const std::string text,
                   Sinfo({"--Node", absl::StrCat("--format=", kNodeFormat)}));
  return ParseNodes(text);
}

absl::StatusOr<std::set<std::string>> SlurmLauncher::Outside() {
  if (options_.nodes.empty()) return std::set<std::string>();
  if (outside_) return *outside_;
  ASSIGN_OR_RETURN(const std::vector<SlurmNode> all, Nodes());
  ASSIGN_OR_RETURN(const std::string chosen,
                   Sinfo({"--Node", absl::StrCat("--format=", kNodeFormat),
                          "--nodes=" + options_.nodes}));
  outside_.emplace();
  for (const SlurmNode& node : all) outside_->insert(node.name);
  for (const SlurmNode& node : ParseNodes(chosen)) outside_->erase(node.name);
  return *outside_;
}

}  // namespace reprofarm
