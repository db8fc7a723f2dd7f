#pragma once

#include <memory>
#include <string>

#include "coordinator/scheduler.h"

namespace reprofarm {

// The coordinator's Prometheus metrics; docs/metrics.md lists them.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  // Serves /metrics at HOST:PORT, and returns the URL.
  absl::StatusOr<std::string> Serve(const std::string& address);

  void OnResult(const v1::Campaign& campaign, const v1::TaskResult& result);
  void SetProgress(const v1::Campaign& campaign, const Progress& progress);
  void SetPools(const std::vector<PoolStatus>& pools);

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace reprofarm
