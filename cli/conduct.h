#pragma once

#include "cli/console.h"
#include "coordinator/coordinator.h"

namespace reprofarm {

// Drives a started campaign and shows its progress, until it ends or a signal
// comes.
absl::Status Conduct(Coordinator& coordinator, CampaignId id, Console& console);

}  // namespace reprofarm
