#include "worker/task_runner.h"

#include "base/status.h"
#include "programs/generated.h"
#include "programs/steering.h"
#include "worker/canary.h"
#include "worker/excuses.h"
#include "worker/runs.h"

namespace reprofarm {
namespace {

// `job` is for this cell's variant alone.
void CompareWithReference(const Job& job, const JobFunction& do_job,
                          TaskProgress::Cell& cell) {
  if (!StillExpected(job, *cell.expectation, do_job)) {
    cell.expectation = nullptr;
    return;
  }
  Runs& runs = cell.runs;
  for (int i = 0; i < runs.attempts.size(); ++i) {
    if (Differs(*cell.expectation, runs.attempts[i], runs.outputs[i]))
      MarkDifferent(job, *cell.expectation, runs.outputs[i], runs.attempts[i]);
  }
}

Judgement OnlyBuilt(const Job& job) {
  const v1::Program& program = job.task.program();
  const bool less = program.goal() != v1::COMPILE &&
                    job.view().RecipeFor(program.kind())->cannot_link();
  return {v1::BUILT,
          less ? "compiled only, as its toolchain cannot link for this platform"
               : ""};
}

}  // namespace

TaskRunner::TaskRunner(const Node& node, Requests& requests,
                       BuilderChecks::Report report)
    : node_(node),
      activities_(node.gpus()),
      remote_(requests),
      builds_(node.scratch(), node.OnlyRuns() ? &remote_ : nullptr),
      builders_(std::move(report)) {
  for (int gpu = 0; gpu < node.gpus(); ++gpu)
    gates_.emplace_back(node.runs_per_gpu());
}

void TaskRunner::DoStage(TaskProgress& task, int gpu, Runner& runner) {
  switch (task.stage()) {
    case TaskProgress::Stage::kPrepare:
      if (const absl::Status status = Prepare(task, runner); !status.ok()) {
        task.EndWith(AttemptWithoutRun(
            node_, task.job(), Build(),
            {v1::INFRASTRUCTURE, Printable(status.message())}));
      }
      return;
    case TaskProgress::Stage::kBuild:
      return BuildProgram(task, runner);
    case TaskProgress::Stage::kRun:
      if (gpu == kNoGpu) {
        RunCells(task, gpu, runner);
      } else {
        RunOnGpu(task, gpu, runner);
      }
      // What the runs wrote may be large, and a review may take a long time.
      if (task.stage() == TaskProgress::Stage::kReview) task.build()->Tidy();
      return;
    case TaskProgress::Stage::kReview:
      return Review(task, runner);
    case TaskProgress::Stage::kDone:
      return;
  }
}

absl::Status TaskRunner::Prepare(TaskProgress& task, Runner& runner) {
  const Job& job = task.job();
  const v1::Campaign& campaign = job.open->campaign;
  if (!std::holds_alternative<work::Canary>(job.kind)) {
    const Activities::Scope scope(activities_, job, "generate", /*limit_ms=*/0);
    v1::Program stub = job.task.program();
    // A program that has a hash has been made before, and must be the same now.
    if (stub.hash().empty()) Steer(campaign, job.task.triggers(), stub);
    ASSIGN_OR_RETURN(const PackedProgram program,
                     GenerateProgram(stub, campaign, runner));
    task.OnGenerated(program);
    return absl::OkStatus();
  }
  // A canary also shows that the reference and an external generator work on
  // this node.
  const std::string problem = node_.BuildsFor(job.view().platform)
                                  ? ""
                                  : ReferenceProblem(job, JobsOn(runner));
  if (!problem.empty()) return absl::FailedPreconditionError(problem);
  if (!campaign.generation().generator().command().empty()) {
    RETURN_IF_ERROR(
        GenerateProgram(GeneratedStub(campaign, 0), campaign, runner).status());
  }
  task.OnPrepared();
  return absl::OkStatus();
}

absl::StatusOr<PackedProgram> TaskRunner::GenerateProgram(
    const v1::Program& stub, const v1::Campaign& campaign,
    Runner& runner) const {
  const v1::Generation& generation = campaign.generation();
  // A built-in generator writes no files.
  if (generation.generator().command().empty())
    return Generate(stub, generation, /*folder=*/{}, runner);
  ASSIGN_OR_RETURN(const TempFolder folder,
                   TempFolder::Make(node_.scratch(), "seed-"));
  return Generate(stub, generation, folder.path(), runner);
}

std::shared_ptr<Build> TaskRunner::TakeBuild(const Job& job, const Plan& plan,
                                             Runner& runner) {
  const Activities::Scope scope(
      activities_, job, "build",
      plan.build.empty() ? 0 : job.LimitsFor(plan.build[0]).time_ms);
  return builds_.Take(job, plan, runner);
}

void TaskRunner::BuildProgram(TaskProgress& task, Runner& runner) {
  const Job& job = task.job();
  if (const std::optional<Judgement>& exemption =
          task.cells()[0].plan.exemption;
      exemption && exemption->outcome == v1::SKIPPED &&
      Contains(job.task.program().origin().avoided_by(),
               job.view().toolchain.name()))
    return task.EndWith(AttemptWithoutRun(node_, job, Build(), *exemption));
  task.OnBuilt(TakeBuild(job, task.build_plan(), runner));
  Build& build = *task.build();
  if (!build.ok()) rechecks_.ReviewBuild(job, JobsOn(runner), build);
  if (std::holds_alternative<work::RequestedBuild>(job.kind))
    return HandOver(task);
  const bool runs = task.build_plan().runs();
  const bool runs_here = runs && !node_.BuildsFor(job.view().platform);
  if (build.ok() && task.policy().of_cell && !runs_here) {
    if (runs) return HandOver(task);
    return task.EndWith(AttemptWithoutRun(
        node_, job, build,
        task.build_plan().exemption.value_or(OnlyBuilt(job))));
  }
  if (!build.ok() || task.policy().build_only || !runs_here)
    return task.EndWith(AttemptWithoutRun(node_, job, build, build.judgement));
  if (!task.policy().asks_reference ||
      !job.open->Has(ToolchainRole::kReference))
    return;
  // The reference is asked now, so that no GPU waits for its build.
  for (TaskProgress::Cell& cell : task.cells()) {
    cell.expectation = references_.Ask(job.Only(cell.variant), cell.plan.oracle,
                                       JobsOn(runner));
  }
}

void TaskRunner::HandOver(TaskProgress& task) {
  const Job& job = task.job();
  const Build& build = *task.build();
  absl::StatusOr<v1::RemoteBuild> made = remote_.Deliver(
      job, build, AttemptWithoutRun(node_, job, build, build.judgement));
  if (made.ok()) return task.HandOver(*std::move(made));
  const v1::Attempt lost = AttemptWithoutRun(
      node_, job, build,
      {v1::INFRASTRUCTURE, Printable(made.status().message())});
  if (task.policy().of_cell) return task.EndWith(lost);
  v1::RemoteBuild failed;
  *failed.mutable_attempt() = lost;
  task.HandOver(std::move(failed));
}

void TaskRunner::RunOnGpu(TaskProgress& task, int gpu, Runner& runner) {
  const GpuGate::Pass pass(gates_[gpu],
                           task.policy().shares_gpu ? 1 : node_.runs_per_gpu());
  RunCells(task, gpu, runner);
}

void TaskRunner::RunCells(TaskProgress& task, int gpu, Runner& runner) {
  Build& build = *task.build();
  for (TaskProgress::Cell& cell : task.cells()) {
    const Expectation* expectation = cell.expectation.get();
    // The coordinator cannot know that a program is exempt before a worker has
    // generated it.
    const std::optional<Judgement>& instead =
        expectation != nullptr && expectation->instead ? expectation->instead
                                                       : cell.plan.exemption;
    if (instead) {
      cell.runs.Add(AttemptWithoutRun(node_, task.job(), build, *instead));
      continue;
    }
    WorkPolicy policy = task.policy();
    policy.keeps_output |= expectation != nullptr;
    cell.runs = RunPlan(node_, task.job(), build,
                        {.variant = cell.variant,
                         .plan = cell.plan,
                         .policy = policy,
                         .gpu = gpu},
                        activities_, runner);
  }
  task.OnRan();
}

void TaskRunner::Review(TaskProgress& task, Runner& runner) {
  const JobFunction do_job = JobsOn(runner);
  for (TaskProgress::Cell& cell : task.cells()) {
    if (!task.NeedsReview(cell)) continue;
    const Job job = task.job().Only(cell.variant);
    if (cell.DiffersFromReference()) CompareWithReference(job, do_job, cell);
    builders_.Review(job, do_job, cell.runs.attempts);
    ReviewExcuses(job, *task.build(), do_job, cell.runs.attempts);
    RecheckAfterRuns(job, do_job, cell.runs.attempts);
  }
  task.OnReviewed();
}

void TaskRunner::DisposeOfBuild(const TaskProgress& task) {
  switch (task.FateOfBuild()) {
    case TaskProgress::BuildFate::kKeep:
      return builds_.Keep(task.job(), task.build_plan(), task.build());
    case TaskProgress::BuildFate::kDiscardAll:
      return builds_.ForgetAll();
    case TaskProgress::BuildFate::kDiscard:
      return;
  }
}

JobFunction TaskRunner::JobsOn(Runner& runner) {
  return [this, &runner](const Job& job) {
    TaskProgress task(job);
    while (task.stage() != TaskProgress::Stage::kDone) {
      const bool on_gpu = task.stage() == TaskProgress::Stage::kRun &&
                          node_.gpus() > 0 && task.NeedsGpu();
      DoStage(task,
              !on_gpu            ? kNoGpu
              : job.on_first_gpu ? 0
                                 : static_cast<int>(next_gpu_++ % node_.gpus()),
              runner);
    }
    Runs& runs = task.cells()[0].runs;
    if (task.FateOfBuild() != TaskProgress::BuildFate::kKeep)
      runs.build = task.build();
    DisposeOfBuild(task);
    return std::move(runs);
  };
}

std::string TaskRunner::CheckNode(const Job& canary, Runner& runner) {
  Job again = canary;
  const std::string problem =
      CheckWithOneBuild(canary, runner, *again.task.mutable_avoid_builder());
  // The builder may be at fault, and not this node.
  if (problem.empty() || again.task.avoid_builder().empty()) return problem;
  std::string builder;
  return CheckWithOneBuild(again, runner, builder);
}

std::string TaskRunner::CheckWithOneBuild(const Job& canary, Runner& runner,
                                          std::string& builder) {
  const std::shared_ptr<Build> build =
      TakeBuild(canary, PlanOf(canary.view(), canary.task.program()), runner);
  builder = build->built_on;
  if (node_.gpus() == 0) return CheckDevice(canary, *build, kNoGpu, runner);
  for (int gpu = 0; gpu < node_.gpus(); ++gpu) {
    const auto check = [&](int places) {
      const GpuGate::Pass pass(gates_[gpu], places);
      return CheckDevice(canary, *build, gpu, runner);
    };
    // Emptying a GPU may take as long as a hang, so that is done only to rule
    // out that the runs beside the check have made it fail.
    if (node_.runs_per_gpu() > 1 && !checks_alone_) {
      if (check(1).empty()) continue;
      checks_alone_ = true;
    }
    std::string problem = check(node_.runs_per_gpu());
    if (!problem.empty()) return problem;
  }
  return "";
}

std::string TaskRunner::CheckDevice(const Job& canary, Build& build, int gpu,
                                    Runner& runner) {
  if (gpu != kNoGpu) {
    if (const absl::Status status = node_.Recheck(gpu, runner); !status.ok())
      return std::string(status.message());
  }
  const std::uint32_t variant = canary.task.variants(0);
  const Plan plan = PlanOf(canary.view(), canary.task.program());
  // The check is about the GPUs, and a build that fails says nothing of them.
  if (!build.ok() || !plan.runs() || node_.BuildsFor(canary.view().platform))
    return "";
  const Runs runs = RunPlan(
      node_, canary, build,
      {.variant = variant, .plan = plan, .policy = canary.policy(), .gpu = gpu},
      activities_, runner);
  // A full disk or a lost library is no reason to distrust the node's earlier
  // attempts.
  if (runs.first().outcome() == v1::INFRASTRUCTURE) return "";
  const std::string problem = CanaryProblem(canary, variant, runs.first());
  if (problem.empty()) return "";
  return absl::StrCat(gpu == kNoGpu ? "" : absl::StrCat("on GPU ", gpu, ", "),
                      "with ", canary.view().toolchain.name(), ", ", problem);
}

void TaskRunner::Forget(std::uint64_t campaign) {
  builds_.Forget(campaign);
  rechecks_.Forget(campaign);
  builders_.Forget(campaign);
}

}  // namespace reprofarm
