#pragma once

#include <functional>

#include "cli/campaign_options.h"
#include "coordinator/state.h"
#include "core/site/site.h"

namespace reprofarm {

// Reads a site file. An empty name gives a site with only the presets.
absl::StatusOr<Site> ReadSite(const std::string& file);

// Like ReadSite, but if the site has no toolchains or no platforms, it detects
// those of this machine.
absl::StatusOr<Site> LoadSite(const std::string& file);

// Called for each platform. `fault` says why it cannot have pilots. If it can,
// a non-empty `delay` says why the batch system accepts none just now.
// Returning an error ends the survey.
using PlatformVisitor =
    std::function<absl::Status(const PlatformConfig&, const absl::Status& fault,
                               const std::string& delay)>;

// Fills in the nodes of each selected platform, limited to those of --node, and
// asks its batch system whether it would accept a pilot. Returns the names of
// the platforms that have no fault. A platform that --node leaves without a
// node is skipped.
absl::StatusOr<Strings> SurveyPlatforms(const SiteOptions& options,
                                        const State& state, Site& site,
                                        const PlatformVisitor& visit);

// Like SurveyPlatforms, but any platform's fault is an error.
absl::StatusOr<Strings> RequirePlatforms(const SiteOptions& options,
                                         const State& state, Site& site);

// For a dry run, which cannot ask a batch system whose nodes they are: confines
// each tested platform's pilots to the nodes that --node has `chosen`, if any.
void AssumeNodes(const Strings& chosen, Site& site);

}  // namespace reprofarm
