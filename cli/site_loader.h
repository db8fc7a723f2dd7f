#pragma once

#include "cli/options.h"
#include "core/site.h"

namespace reprofarm {

// The presets alone if `file` is empty.
absl::StatusOr<Site> ReadSite(const std::string& file);

// Reads --site. What the file leaves out, or everything without one, is
// detected.
absl::StatusOr<Site> LoadSite(const Options& options);

// Fills in the nodes of one platform, confined to `chosen` unless that is
// empty. Returns the nodes that it would have otherwise.
absl::StatusOr<Strings> LocateNodes(const Options& options,
                                    const Strings& chosen,
                                    v1::Platform& platform);

// Asks Slurm whether it would accept the platform's pilots.
absl::Status TestPilotRequest(const Options& options,
                              const v1::Platform& platform);

// Does both for every platform that has work, and drops from `options` the
// platforms that --node leaves without any.
absl::Status PreparePlatforms(Options& options, Site& site);

}  // namespace reprofarm
