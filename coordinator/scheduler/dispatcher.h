#pragma once

#include <map>

#include "coordinator/scheduler/farm_state.h"

namespace reprofarm {

// Hands work to the workers, so that running campaigns get equal shares of core
// time.
class Dispatcher {
 public:
  // Lease ids count from `first_lease`.
  explicit Dispatcher(std::uint64_t first_lease) : next_lease_(first_lease) {}

  void OnCampaignStarted(CampaignId id);
  void OnCampaignEnded(CampaignId id) { served_.erase(id); }

  // Sends a worker that is ready the campaigns, canaries, checks and tasks that
  // it lacks.
  void Feed(ConnectedWorker& worker, FarmState& farm, Instant now,
            Effects& effects);

 private:
  bool LeaseOne(ConnectedWorker& worker, FarmState& farm, Instant now,
                Effects& effects);

  std::uint64_t next_lease_;
  // The core time that each campaign has been given.
  std::map<CampaignId, Duration> served_;
};

// True while the worker runs a canary or owes a check of its node.
bool RunsCanaryOrCheck(WorkerId worker, const FarmState& farm);

// Has the worker check its node with this canary, when it is next fed.
void WantCheck(const ConnectedWorker& worker, v1::CanaryTask canary,
               bool urgent, FarmState& farm);

// Charges the time that has passed on each worker to the campaigns' budgets.
void ChargeBudgets(Duration elapsed, FarmState& farm);

}  // namespace reprofarm
