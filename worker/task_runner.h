#pragma once

#include <atomic>
#include <deque>

#include "worker/activities.h"
#include "worker/builder_checks.h"
#include "worker/builds.h"
#include "worker/gpu_gate.h"
#include "worker/node.h"
#include "worker/rechecks.h"
#include "worker/reference.h"
#include "worker/remote_builds.h"
#include "worker/task_progress.h"

namespace reprofarm {

// Does the work of a task's stages, in the calling thread and with the given
// Runner, and reports to the task's TaskProgress. It decides neither when nor
// in which thread a stage is done; the Executor does. Safe from several
// threads.
class TaskRunner {
 public:
  // `node` and `requests` must outlive this object.
  TaskRunner(const Node& node, Requests& requests,
             BuilderChecks::Report report);

  // Does the task's next stage. `gpu` is the index of a GPU or kNoGpu, and only
  // matters for the runs.
  void DoStage(TaskProgress& task, int gpu, Runner& runner);

  // Keeps or discards the build of a task that is done.
  void DisposeOfBuild(const TaskProgress& task);

  // The function that does trials and side jobs with `runner`.
  JobFunction JobsOn(Runner& runner);

  // Has the helper check each GPU in turn, and runs `canary` on it, while the
  // others go on with their work. Returns what is wrong with the node, or empty
  // text.
  std::string CheckNode(const Job& canary, Runner& runner);

  Activities& activities() { return activities_; }

  // Drops what is kept for a campaign that has ended.
  void Forget(std::uint64_t campaign);

 private:
  absl::Status Prepare(TaskProgress& task, Runner& runner);
  absl::StatusOr<PackedProgram> GenerateProgram(const v1::Program& stub,
                                                const v1::Campaign& campaign,
                                                Runner& runner) const;
  // `builder` gets the node that has made the build, if another has.
  std::string CheckWithOneBuild(const Job& canary, Runner& runner,
                                std::string& builder);
  std::string CheckDevice(const Job& canary, Build& build, int gpu,
                          Runner& runner);
  void BuildProgram(TaskProgress& task, Runner& runner);
  std::shared_ptr<Build> TakeBuild(const Job& job, const Plan& plan,
                                   Runner& runner);
  void HandOver(TaskProgress& task);
  void RunOnGpu(TaskProgress& task, int gpu, Runner& runner);
  void RunCells(TaskProgress& task, int gpu, Runner& runner);
  void Review(TaskProgress& task, Runner& runner);

  const Node& node_;
  Activities activities_;
  RemoteBuilds remote_;
  Builds builds_;
  BuilderChecks builders_;
  References references_;
  Rechecks rechecks_;
  std::deque<GpuGate> gates_;
  // Work that holds no slot takes the GPUs in turn.
  std::atomic<unsigned> next_gpu_ = 0;
  // Set once a check has failed beside other runs. A GPU that fails now and
  // then gets no further second chance.
  std::atomic<bool> checks_alone_ = false;
};

}  // namespace reprofarm
