#pragma once

#include "cli/options.h"

namespace reprofarm {

// If the one PATH is a campaign file, fills in from it what the command line
// leaves open. Paths in the file are taken from its folder.
absl::Status ApplyCampaignFile(Options& options);

}  // namespace reprofarm
