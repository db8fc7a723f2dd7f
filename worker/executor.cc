#include "worker/executor.h"

#include "absl/strings/str_cat.h"
#include "core/outcome.h"
#include "worker/canary.h"

namespace reprofarm {
namespace {

constexpr std::size_t kKeptOutputBytes = 16 << 10;

void Record(const Judgement& judgement, const Completed& done,
            v1::Attempt& attempt) {
  attempt.set_outcome(judgement.outcome);
  attempt.set_signature(judgement.signature);
  attempt.set_generic(judgement.generic);
  attempt.set_exit_status_only(judgement.exit_status_only);
  if (done.status.ending == Ending::kExited)
    attempt.set_exit_code(done.status.code);
  if (done.status.ending == Ending::kSignalled)
    attempt.set_signal(done.status.code);
  if (judgement.outcome != v1::PASS) {
    attempt.set_output(Abridge(done.Output(), kKeptOutputBytes));
  }
}

}  // namespace

struct Executor::Flight {
  // Starts the result of one variant.
  v1::CellResult& AddCell(std::uint32_t variant) {
    v1::CellResult& cell = *result.add_cells();
    cell.set_variant(variant);
    return cell;
  }

  Job job;
  Done done;
  std::uint64_t generation = 0;
  std::shared_ptr<Build> build;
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
    *flight.AddCell(canary.task.variants(0)).add_attempts() =
        RunOnce(flight, canary.view(), gpu, runner);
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

v1::Attempt Executor::BlankAttempt(const Flight& flight, int gpu) const {
  const Build& build = *flight.build;
  v1::Attempt attempt;
  attempt.set_lease(flight.job.task.lease());
  v1::Setting& setting = *attempt.mutable_setting();
  setting = node_.SettingOn(gpu);
  setting.set_banner(build.compiler.banner);
  setting.set_runtime_dir(build.compiler.runtime_dir);
  attempt.set_shape(flight.job.task.shape());
  attempt.set_build_dir(build.folder);
  attempt.set_ignored_directive(!build.ignored.empty());
  attempt.set_started_ms(UnixMillis());
  attempt.set_build_ms(build.log.status.elapsed_ms);
  return attempt;
}

void Executor::BuildStage(const std::shared_ptr<Flight>& flight,
                          Runner& runner) {
  flight->build = builds_.Take(flight->job, runner);
  const Build& build = *flight->build;
  flight->result.set_kept_build(build.used);
  if (!build.ok()) {
    v1::Attempt attempt = BlankAttempt(*flight, -1);
    attempt.set_limit_ms(build.limit_ms);
    Record(build.judgement, build.log, attempt);
    for (const std::uint32_t variant : flight->job.task.variants()) {
      *flight->AddCell(variant).add_attempts() = attempt;
    }
    flight->done(std::move(flight->result));
  } else if (node_.gpus() == 0) {
    RunStage(*flight, -1, runner);
  } else {
    gpus_.Add(flight->job.task.confirming(),
              [this, flight](int slot, Runner& own) {
                RunOnGpu(*flight, slot % node_.gpus(), own);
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
  const v1::Task& task = flight.job.task;
  bool wanted_again = task.confirming();
  for (const std::uint32_t variant : task.variants()) {
    const VariantView view(flight.job.open->campaign, variant);
    v1::CellResult& cell = flight.AddCell(variant);
    const int runs = task.confirming()
                         ? task.runs()
                         : std::max(task.runs(), task.program().first_runs());
    for (int index = 0; index < runs; ++index) {
      v1::Attempt& attempt = *cell.add_attempts();
      attempt = RunOnce(flight, view, gpu, runner);
      attempt.set_index(index);
      wanted_again |= IsFailure(attempt.outcome());
      if (attempt.outcome() == v1::INFRASTRUCTURE ||
          (!task.confirming() && attempt.outcome() != v1::PASS))
        break;
    }
  }
  const bool sound =
      std::ranges::none_of(flight.result.cells(), [](const auto& cell) {
        return cell.attempts().rbegin()->outcome() == v1::INFRASTRUCTURE;
      });
  if (wanted_again && sound) builds_.Keep(flight.job, flight.build);
  flight.done(std::move(flight.result));
}

v1::Attempt Executor::RunOnce(const Flight& flight, const VariantView& view,
                              int gpu, Runner& runner) const {
  const Job& job = flight.job;
  const v1::Program& program = job.task.program();
  Build& build = *flight.build;
  build.Tidy();
  const v1::Oracle oracle = view.OracleFor(program);
  Command command{.argv = view.RunCommand(program),
                  .env = job.toolchain().environment(),
                  .folder = build.folder,
                  .limits = job.LimitsFor(view.RunLimit(program).count())};
  command.limits.one_stream = !oracle.pattern().empty();
  command.env["TMPDIR"] = build.folder;
  node_.PrepareRun(gpu, command.env);
  for (const auto& [name, value] : view.RunEnvironment(program)) {
    command.env[name] = value;
  }

  v1::Attempt attempt = BlankAttempt(flight, gpu);
  const Completed run = runner.Run(command);
  attempt.set_ran(true);
  attempt.set_run_ms(run.status.elapsed_ms);
  attempt.set_limit_ms(command.limits.time_ms);
  attempt.set_shared_gpu(gpu >= 0 && !job.task.confirming() &&
                         node_.platform().runs_per_gpu() > 1);
  Record(job.toolchain().triage().Run(run, oracle,
                                      {.own_names = [&] { return job.Names(); },
                                       .mode = view.variant.mode(),
                                       .offloading = view.Offloads(program),
                                       .ignored = build.ignored}),
         run, attempt);
  return attempt;
}

}  // namespace reprofarm
