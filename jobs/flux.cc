#include "jobs/flux.h"

#include "absl/strings/str_split.h"
#include "base/hash.h"
#include "base/status.h"
#include "jobs/flux_text.h"

namespace reprofarm {

FluxLauncher::FluxLauncher(v1::Batch request, LauncherContext context)
    : request_(std::move(request)),
      context_(std::move(context)),
      commands_(
          ToStrings(request_.prefix()),
          "a platform with [platform.flux] needs the command flux on PATH",
          ForFlux) {}

Strings FluxLauncher::SubmitArguments(const PilotJob& job) const {
  Strings argv = {
      "flux", "submit", "--job-name=" + context_.job_prefix + job.token,
      absl::StrCat("--nodes=", job.nodes), absl::StrCat("--ntasks=", job.nodes),
      request_.cpus() > 0 ? absl::StrCat("--cores-per-task=", request_.cpus())
                          : "--exclusive",
      absl::StrCat("--time-limit=", (request_.time_ms() + 999) / 1000, "s"),
      "--cwd=" + context_.logs.string(),
      "--output=" + PilotLog(context_.logs, job.token).string(),
      "--setopt=output.mode=append",
      // A worker that ends must not end the others.
      "--setopt=exit-timeout=none"};
  if (request_.gpus() > 0)
    argv.push_back(absl::StrCat("--gpus-per-task=", request_.gpus()));
  for (const auto& [flag, value] :
       {std::pair("--queue=", request_.partition()),
        std::pair("--bank=", request_.account()),
        std::pair("--requires=", request_.constraint()),
        std::pair("--requires=host:", request_.nodes()),
        std::pair("--requires=-host:", HostList(job.exclude))}) {
    if (!value.empty()) argv.push_back(flag + value);
  }
  Append(argv, request_.submit_args());
  Append(argv, job.argv);
  // Flux's name for a node need not be its host name.
  argv.emplace_back("--node={{node.name}}");
  return argv;
}

Strings FluxLauncher::SubmitCommand(const PilotJob& job) const {
  Strings argv = ToStrings(request_.prefix());
  Append(argv, SubmitArguments(job));
  return argv;
}

absl::Status FluxLauncher::Submit(const PilotJob& job) {
  RETURN_IF_ERROR(FluxSubmitStatus(commands_.Run(SubmitArguments(job))));
  submitted_[job.token] = job.exclude;
  return absl::OkStatus();
}

absl::Status FluxLauncher::TestRequest() {
  const std::string token = absl::StrCat("test-", absl::Hex(RandomNumber()));
  Strings argv =
      SubmitArguments({.token = token,
                       .argv = {"true"},
                       .nodes = std::max(request_.nodes_per_pilot(), 1)});
  argv.insert(argv.begin() + 2, "--urgency=0");
  RETURN_IF_ERROR(FluxSubmitStatus(commands_.Run(argv)));
  // A held job never ends by itself.
  const absl::Status cancelled =
      Retry([&] { return Cancel({token}); }, IsFinalAnswer);
  return At(absl::StrCat("the held job ", context_.job_prefix, token,
                         " must be cancelled by hand"),
            cancelled);
}

absl::StatusOr<std::string> FluxLauncher::ListJobs() {
  return commands_.Query({"flux", "jobs", "--no-header", "--count=0",
                          "--filter=active",
                          absl::StrCat("--format=", kFluxJobFormat)});
}

// Flux may accept a job that it can never run, and end it with no log. The user
// is shown the log of a pilot that fails, so the reason goes there.
void FluxLauncher::LogWhyItEnded(const std::string& token) {
  const fs::path log = PilotLog(context_.logs, token);
  if (IsFile(log)) return;
  const std::string why = FirstLine(
      commands_
          .Query({"flux", "jobs", "--no-header", "--count=1",
                  "--filter=inactive", "--name=" + context_.job_prefix + token,
                  "--format={exception.note}"})
          .value_or(""));
  if (!why.empty()) WriteFile(log, "Flux said: " + why + "\n").IgnoreError();
}

// Flux lets a job wait for a node that is down or drained, and gives no reason.
void FluxLauncher::MarkShortOfNodes(JobStates& jobs) {
  const auto may_be_short = [](const JobStates::value_type& job) {
    return job.second.pending && job.second.nodes > 1;
  };
  if (std::ranges::none_of(jobs, may_be_short)) return;
  const absl::StatusOr<std::set<std::string>> up = FittingNodes("up");
  if (!up.ok()) return;
  for (auto& [token, job] : jobs) {
    const auto own = submitted_.find(token);
    const auto usable =
        std::ranges::count_if(*up, [&](const std::string& node) {
          return own == submitted_.end() || !own->second.contains(node);
        });
    // While no node is up, a narrower pilot would not start either.
    if (!job.pending || usable == 0 || usable >= job.nodes) continue;
    job.short_of_nodes = true;
    job.reason = absl::StrCat("usable nodes that are up: ", usable);
  }
}

absl::StatusOr<JobStates> FluxLauncher::Poll() {
  ASSIGN_OR_RETURN(const std::string text, ListJobs());
  JobStates jobs;
  for (const FluxJob& job : ParseFluxJobs(text, context_.job_prefix))
    jobs[job.token] = job.state;
  std::erase_if(submitted_, [&](const auto& pilot) {
    if (!jobs.contains(pilot.first)) LogWhyItEnded(pilot.first);
    return !jobs.contains(pilot.first);
  });
  MarkShortOfNodes(jobs);
  return jobs;
}

absl::Status FluxLauncher::Cancel(const Strings& tokens) {
  ASSIGN_OR_RETURN(const std::string text, ListJobs());
  for (const std::string& token : tokens) submitted_.erase(token);
  Strings argv = {"flux", "cancel"};
  for (const FluxJob& job : ParseFluxJobs(text, context_.job_prefix)) {
    if (Contains(tokens, job.token)) argv.push_back(job.id);
  }
  if (argv.size() == 2) return absl::OkStatus();
  // It fails for a job that has just ended, so the polls must tell.
  commands_.Run(argv);
  return AwaitEnd(*this, tokens);
}

// Empty if this Flux has no queues.
absl::StatusOr<std::string> FluxLauncher::QueueName() {
  ASSIGN_OR_RETURN(
      const std::string text,
      commands_.QueryPatiently({"flux", "queue", "list", "--no-header",
                                absl::StrCat("--format=", kFluxQueueFormat)}));
  const FluxQueues queues = ParseFluxQueues(text);
  if (request_.partition().empty()) return queues.by_default;
  if (Contains(queues.names, request_.partition())) return request_.partition();
  return Unknown("Flux queue", request_.partition(), queues.names);
}

absl::StatusOr<std::set<std::string>> FluxLauncher::FittingNodes(
    const std::string& state) {
  ASSIGN_OR_RETURN(const std::string queue, QueueName());
  Strings argv = {"flux",
                  "resource",
                  "list",
                  "--no-header",
                  "--states=" + state,
                  absl::StrCat("--format=", kFluxNodeFormat)};
  if (!queue.empty()) argv.push_back("--queue=" + queue);
  if (!request_.nodes().empty())
    argv.push_back("--include=" + request_.nodes());
  ASSIGN_OR_RETURN(const std::string text, commands_.QueryPatiently(argv));
  std::string hosts =
      ParseFluxNodes(text, request_.constraint(), request_.gpus() > 0);
  // `flux hostlist` would take a lone name such as "f2" for a job's id.
  if (hosts.find_first_of(",[") != std::string::npos) {
    ASSIGN_OR_RETURN(const std::string names,
                     commands_.QueryPatiently({"flux", "hostlist", "--expand",
                                               "--delimiter=,", hosts}));
    // A banner would come before the answer.
    const std::vector<absl::string_view> lines = Lines(names);
    hosts = lines.empty() ? "" : std::string(lines.back());
  }
  std::set<std::string> nodes = absl::StrSplit(hosts, ',', absl::SkipEmpty());
  return nodes;
}

absl::StatusOr<NodeSurvey> FluxLauncher::SurveyNodes() {
  ASSIGN_OR_RETURN(std::set<std::string> nodes, FittingNodes("all"));
  if (nodes.empty()) {
    return BadInput("no Flux node fits the keys queue, constraint",
                    request_.gpus() > 0 ? ", nodes and gpus" : " and nodes");
  }
  return NodeSurvey{std::move(nodes), TestRequest()};
}

}  // namespace reprofarm
