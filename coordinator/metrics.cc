#include "coordinator/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <thread>

#include "base/status.h"
#include "core/outcome.h"

namespace reprofarm {

struct Metrics::Families {
  using Counters = prometheus::Family<prometheus::Counter>;
  using Gauges = prometheus::Family<prometheus::Gauge>;

  Counters& Counter(const std::string& name, const std::string& help) const {
    return prometheus::BuildCounter().Name(name).Help(help).Register(*registry);
  }
  Gauges& Gauge(const std::string& name, const std::string& help) const {
    return prometheus::BuildGauge().Name(name).Help(help).Register(*registry);
  }

  std::shared_ptr<prometheus::Registry> registry =
      std::make_shared<prometheus::Registry>();
  Counters& attempts =
      Counter("reprofarm_attempts_total", "Attempts committed.");
  Gauges& cells =
      Gauge("reprofarm_cells", "Cells that have ended, by verdict.");
  Gauges& backlog =
      Gauge("reprofarm_backlog_cells", "Cells that have not ended.");
  Gauges& pilots = Gauge("reprofarm_pilots", "Pilots, by state.");
  Gauges& workers = Gauge("reprofarm_workers", "Connected workers.");

  std::unique_ptr<prometheus::Exposer> exposer;
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}

// The HTTP server takes up to two seconds to notice that it should stop.
Metrics::~Metrics() {
  if (families_->exposer == nullptr) return;
  std::thread([families = std::move(families_)] {}).detach();
}

absl::StatusOr<std::string> Metrics::Serve(const std::string& address) {
  try {
    families_->exposer = std::make_unique<prometheus::Exposer>(address, 1);
  } catch (const std::exception&) {
    return BadInput(
        "cannot serve metrics on ", address,
        "; set [coordinator] metrics to a free port, or to \"off\"");
  }
  families_->exposer->RegisterCollectable(families_->registry);
  return absl::StrCat("http://", address.substr(0, address.rfind(':')), ":",
                      families_->exposer->GetListeningPorts().at(0),
                      "/metrics");
}

void Metrics::OnResult(const v1::Campaign& campaign,
                       const v1::TaskResult& result) {
  for (const v1::CellResult& cell : result.cells()) {
    const VariantView view(campaign, cell.variant());
    for (const v1::Attempt& attempt : cell.attempts()) {
      families_->attempts
          .Add({{"campaign", campaign.name()},
                {"platform", view.platform.name()},
                {"toolchain", view.toolchain.name()},
                {"mode", view.variant.mode()},
                {"outcome", Name(attempt.outcome())}})
          .Increment();
    }
  }
}

void Metrics::SetProgress(const v1::Campaign& campaign,
                          const Progress& progress) {
  for (std::size_t i = 0; i < kVerdictNames.size(); ++i) {
    families_->cells
        .Add({{"campaign", campaign.name()}, {"verdict", kVerdictNames[i]}})
        .Set(static_cast<double>(progress.settled.cells[i]));
  }
  families_->backlog.Add({{"campaign", campaign.name()}})
      .Set(static_cast<double>(progress.total - progress.settled.Total()));
}

void Metrics::SetPools(const std::vector<PoolStatus>& pools) {
  std::map<std::string, PoolStatus> sums;
  for (const PoolStatus& pool : pools) {
    PoolStatus& sum = sums[pool.platform];
    sum.pilots.pending += pool.pilots.pending;
    sum.pilots.running += pool.pilots.running;
    sum.workers += pool.workers;
  }
  for (const auto& [platform, sum] : sums) {
    families_->pilots.Add({{"platform", platform}, {"state", "pending"}})
        .Set(sum.pilots.pending);
    families_->pilots.Add({{"platform", platform}, {"state", "running"}})
        .Set(sum.pilots.running);
    families_->workers.Add({{"platform", platform}}).Set(sum.workers);
  }
}

}  // namespace reprofarm
