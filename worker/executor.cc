#include "worker/executor.h"

#include "base/status.h"
#include "core/outcome.h"
#include "programs/generated.h"
#include "worker/canary.h"
#include "worker/reduction.h"

namespace reprofarm {

struct Executor::Flight {
  // Gives every variant this one attempt.
  void Ground(const v1::Attempt& attempt) {
    for (Runs& own : runs = std::vector<Runs>(job.task.variants_size())) {
      *own.attempts.Add() = attempt;
      own.outputs.emplace_back();
    }
  }

  // Calls `visit` with each attempt and its output.
  template <typename Visit>
  void ForEach(const Visit& visit) {
    for (Runs& own : runs) {
      for (int i = 0; i < own.attempts.size(); ++i) visit(own.attempts[i], own.outputs[i]);
    }
  }

  bool DiffersFromReference() {
    bool differs = false;
    ForEach([&](const v1::Attempt& attempt, const std::string& output) {
      differs |= expectation != nullptr && Differs(*expectation, attempt, output);
    });
    return differs;
  }

  Job job;
  Done done;
  std::uint64_t generation = 0;
  std::shared_ptr<Build> build;
  // Its program was generated here.
  bool made = false;
  std::shared_ptr<const Expectation> expectation;
  // For each of the task's variants.
  std::vector<Runs> runs;
  v1::TaskResult result;
};

Executor::Executor(const Node& node)
    : node_(node),
      builds_(node.scratch()),
      gpu_locks_(node.gpus()),
      gpus_(gpu_slots()),
      cores_(node.cores()) {}

Executor::~Executor() {
  // A check on a core may be waiting for a GPU on which a program hangs.
  gpus_.Cancel();
  cores_.Stop();
  gpus_.Stop();
}

int Executor::gpu_slots() const {
  return node_.gpus() * std::max(node_.platform().runs_per_gpu(), 1);
}

v1::Usage Executor::TakeUsage() {
  const Slots::Usage cores = cores_.TakeUsage();
  const Slots::Usage gpus = gpus_.TakeUsage();
  const int share = std::max(node_.platform().runs_per_gpu(), 1);
  v1::Usage usage;
  usage.set_core_busy_ms(cores.busy.count());
  usage.set_core_idle_ms(cores.idle.count());
  usage.set_gpu_busy_ms(gpus.busy.count() / share);
  usage.set_gpu_idle_ms(gpus.idle.count() / share);
  return usage;
}

void Executor::Start(Job job, Done done) {
  const auto flight = std::make_shared<Flight>(
      Flight{std::move(job), std::move(done), generation_});
  const v1::Task& task = flight->job.task;
  flight->result.set_lease(task.lease());
  flight->result.set_campaign(task.campaign());
  flight->result.set_program(task.program_index());
  cores_.Add(task.confirming(), [this, flight](int, Runner& runner) {
    if (flight->generation == generation_ && !flight->job.open->closed)
      BuildStage(flight, runner);
  });
}

void Executor::Check(Job canary, std::function<void(std::string)> done) {
  cores_.Add(/*urgent=*/true,
             [this, canary = std::move(canary), done = std::move(done)](
                 int, Runner& runner) { done(CheckNode(canary, runner)); });
}

std::string Executor::CheckNode(const Job& canary, Runner& runner) {
  Flight flight{.job = canary, .build = builds_.Take(canary, runner)};
  std::vector<std::unique_lock<std::mutex>> turns;
  std::vector<std::unique_lock<std::shared_mutex>> uses;
  for (GpuLock& lock : gpu_locks_) turns.emplace_back(lock.turn);
  for (GpuLock& lock : gpu_locks_) uses.emplace_back(lock.use);
  if (const absl::Status status = node_.Recheck(runner); !status.ok())
    return std::string(status.message());
  // A compiler that fails is not the doing of a GPU that hung.
  if (!flight.build->ok()) return "";
  for (int gpu = node_.gpus() == 0 ? -1 : 0; gpu < node_.gpus(); ++gpu) {
    flight.result.clear_cells();
    v1::CellResult& cell = *flight.result.add_cells();
    cell.set_variant(canary.task.variants(0));
    *cell.mutable_attempts() = RunVariant(node_, canary, *flight.build, cell.variant(), gpu, runner).attempts;
    // A full disk or a lost library passes, and says nothing against the
    // evidence.
    if (flight.result.cells(0).attempts(0).outcome() == v1::INFRASTRUCTURE)
      continue;
    const std::string problem = JudgeCanary(canary, flight.result)[0].problem();
    if (!problem.empty()) {
      return absl::StrCat(gpu < 0 ? "" : absl::StrCat("on GPU ", gpu, ", "),
                          "with ", canary.view().toolchain.name(), ", ",
                          problem);
    }
  }
  return "";
}

// A canary also shows that the generator and the reference work on this node.
absl::Status Executor::Prepare(Flight& flight, Runner& runner) {
  Job& job = flight.job;
  const v1::Campaign& campaign = job.open->campaign;
  if (job.canary) {
    const std::string problem = ReferenceProblem(job, TrialsOn(runner));
    if (!problem.empty()) return absl::FailedPreconditionError(problem);
    if (campaign.generation().generator().command().empty()) return absl::OkStatus();
  } else if (!job.task.program().files().empty()) {
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const TempFolder folder, TempFolder::Make(node_.scratch(), "seed-"));
  ASSIGN_OR_RETURN(const PackedProgram packed,
                   Generate(job.canary ? GeneratedStub(campaign, 0) : job.task.program(),
                            campaign.generation(), folder.path(), runner));
  if (job.canary) return absl::OkStatus();
  SetProgram(packed, job);
  flight.made = true;
  return absl::OkStatus();
}

bool Executor::BuildFor(Flight& flight, Runner& runner) {
  flight.build = builds_.Take(flight.job, runner);
  const Build& build = *flight.build;
  flight.result.set_kept_build(build.used);
  std::optional<Judgement> instead = build.judgement;
  if (build.ok()) {
    flight.expectation = references_.Ask(flight.job, TrialsOn(runner));
    instead = flight.expectation == nullptr ? std::nullopt : flight.expectation->instead;
    flight.job.keeps_output |= flight.expectation != nullptr;
  }
  if (instead) flight.Ground(Unrun(node_, flight.job, build, *instead));
  return !instead;
}

void Executor::BuildStage(const std::shared_ptr<Flight>& flight, Runner& runner) {
  const Job& job = flight->job;
  if (job.task.has_reduce()) {
    Reduce(job, node_.scratch(), TrialsOn(runner),
           [&] { return runner.Cancelled() || job.open->closed; }, flight->result);
    // What an interrupted reduction has found is not to be trusted.
    if (!runner.Cancelled() && !job.open->closed) flight->done(std::move(flight->result));
  } else if (const absl::Status status = Prepare(*flight, runner); !status.ok()) {
    flight->Ground(Unrun(node_, job, Build(), {v1::INFRASTRUCTURE, Printable(status.message())}));
    Finish(*flight);
  } else if (!BuildFor(*flight, runner)) {
    Finish(*flight);
  } else if (node_.gpus() == 0) {
    RunStage(*flight, -1, runner);
    Land(flight);
  } else {
    gpus_.Add(job.task.confirming(), [this, flight](int slot, Runner& own) {
      RunOnGpu(*flight, slot % node_.gpus(), own);
      Land(flight);
    });
  }
}

void Executor::RunOnGpu(Flight& flight, int gpu, Runner& runner) {
  GpuLock& lock = gpu_locks_[gpu];
  std::unique_lock turn(lock.turn);
  if (flight.job.task.confirming()) {
    const std::lock_guard alone(lock.use);
    RunStage(flight, gpu, runner);
  } else {
    const std::shared_lock shared(lock.use);
    turn.unlock();
    RunStage(flight, gpu, runner);
  }
}

void Executor::RunStage(Flight& flight, int gpu, Runner& runner) {
  for (const std::uint32_t variant : flight.job.task.variants())
    flight.runs.push_back(RunVariant(node_, flight.job, *flight.build, variant, gpu, runner));
}

void Executor::Land(const std::shared_ptr<Flight>& flight) {
  if (!flight->DiffersFromReference()) return Finish(*flight);
  // Asking the reference again takes a build, which must not hold up a GPU.
  cores_.Add(/*urgent=*/true, [this, flight](int, Runner& runner) {
    CompareWithReference(*flight, runner);
    Finish(*flight);
  });
}

void Executor::CompareWithReference(Flight& flight, Runner& runner) {
  if (!flight.DiffersFromReference()) return;
  if (!StillExpected(flight.job, *flight.expectation, TrialsOn(runner))) {
    flight.expectation = nullptr;
    return;
  }
  flight.ForEach([&](v1::Attempt& attempt, const std::string& output) {
    if (Differs(*flight.expectation, attempt, output)) Contradict(flight.job, *flight.expectation, output, attempt);
  });
}

void Executor::Finish(Flight& flight) {
  const v1::Task& task = flight.job.task;
  const bool compared = flight.expectation != nullptr && flight.expectation->output;
  bool failed = false;
  bool sound = flight.build != nullptr && flight.build->ok();
  flight.ForEach([&](v1::Attempt& attempt, const std::string&) {
    failed |= IsFailure(attempt.outcome());
    sound &= attempt.outcome() != v1::INFRASTRUCTURE;
    if (compared && !attempt.ignored_directive()) attempt.clear_exit_status_only();
  });
  if (sound && (failed || task.confirming() || task.sample())) builds_.Keep(flight.job, flight.build);
  for (int i = 0; i < task.variants_size(); ++i) {
    v1::CellResult& cell = *flight.result.add_cells();
    cell.set_variant(task.variants(i));
    *cell.mutable_attempts() = std::move(flight.runs[i].attempts);
  }
  if (flight.made) {
    Enclose(flight.job, flight.result);
    // Only a program that fails is kept.
    if (!failed) {
      flight.result.clear_blobs();
      flight.result.mutable_made(0)->clear_files();
    }
  }
  flight.done(std::move(flight.result));
}

TrialFunction Executor::TrialsOn(Runner& runner) {
  return [this, &runner](const Job& job) {
    Flight flight{.job = job};
    if (!BuildFor(flight, runner)) return Trial{std::move(flight.runs[0])};
    if (node_.gpus() == 0 || job.view().variant.mode() == "host") {
      RunStage(flight, -1, runner);
    } else {
      RunOnGpu(flight, static_cast<int>(trials_++ % node_.gpus()), runner);
    }
    CompareWithReference(flight, runner);
    return Trial{std::move(flight.runs[0])};
  };
}

}  // namespace reprofarm
