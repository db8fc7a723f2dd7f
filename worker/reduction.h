#pragma once

#include "worker/trial.h"

namespace reprofarm {

// Shrinks the job's program as `job.task.reduce()` orders, until no step is
// left, its time is up or `stop` says so. The result has the reproducer and its
// controls, or else says why there is none.
void Reduce(const Job& job, const fs::path& scratch, const TrialFunction& trial,
            const std::function<bool()>& stop, v1::TaskResult& result);

}  // namespace reprofarm
