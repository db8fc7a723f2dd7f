// A canary is an ordinary job on a built-in program, so it proves the very path
// that real programs take.
#pragma once

#include <vector>

#include "worker/builds.h"

namespace reprofarm {

// One job for each of the task's variants that expect a different output.
std::vector<Job> CanaryJobs(const std::shared_ptr<const OpenCampaign>& open,
                            const v1::CanaryTask& task);

// What a canary's result says of each of its variants.
std::vector<v1::CanaryResult> JudgeCanary(const Job& job,
                                          const v1::TaskResult& result);

}  // namespace reprofarm
