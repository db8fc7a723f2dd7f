#include <iostream>

#include "base/status.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/stored_results.h"
#include "core/campaign_names.h"
#include "report/text/history.h"

namespace reprofarm {
namespace {

constexpr int kKeepUnset = -1;

struct PruneOptions {
  CommonOptions common;
  Strings names;
  int keep = kKeepUnset;
  std::string older_than;
  bool dry_run = false;
};

using Digests = std::vector<v1::Digest>;

absl::StatusOr<Digests> NamedCampaigns(const Strings& names, const Digests& all,
                                       const CampaignList& listed) {
  Digests chosen;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const v1::CampaignRecord* record,
                     CampaignCalled(name, listed));
    const auto found = std::ranges::find(all, record->id(), &v1::Digest::id);
    // One that is not among them has only just begun.
    if (found == all.end() || found->state() == v1::Digest::RUNNING) {
      return BadInput("campaign ", name,
                      " is running; wait for its end, or cancel it");
    }
    if (!found->pruned() &&
        std::ranges::count(chosen, found->id(), &v1::Digest::id) == 0)
      chosen.push_back(*found);
  }
  return chosen;
}

// `listed` has the campaign that was last run or resumed first.
absl::StatusOr<Digests> OldCampaigns(const PruneOptions& options, Digests all,
                                     const CampaignList& listed) {
  std::int64_t before = INT64_MAX;
  if (!options.older_than.empty()) {
    ASSIGN_OR_RETURN(const Duration age,
                     At("--older-than", ParseDuration(options.older_than)));
    before = UnixMillis() - age.count();
  }
  std::erase_if(all, [](const v1::Digest& one) { return one.pruned(); });
  int kept = 0;
  for (const v1::CampaignRecord& record : listed) {
    const auto one = std::ranges::find(all, record.id(), &v1::Digest::id);
    if (one == all.end() || kept >= options.keep) continue;
    // A merged campaign is no night, and must not push one out.
    kept += one->merged() ? 0 : 1;
    all.erase(one);
  }
  std::erase_if(
      all, [&](const v1::Digest& one) { return one.created_ms() >= before; });
  return all;
}

// Returns those that were pruned. A campaign that is in use is an error if the
// user has named it, and is otherwise left.
absl::StatusOr<Digests> PruneEach(const PruneOptions& options,
                                  const Digests& chosen,
                                  const CampaignList& listed,
                                  const State& state) {
  Digests pruned;
  for (const v1::Digest& campaign : chosen) {
    v1::ControlRequest request;
    request.set_prune(campaign.id());
    absl::Status status;
    if (campaign.state() == v1::Digest::RUNNING) {
      status = BadInput("it is running");
    } else if (!options.dry_run) {
      status = state.Tidy(request).status();
    } else if (std::ranges::any_of(listed, [&](const auto& one) {
                 return one.id() == campaign.id() && one.submitted();
               })) {
      status = BadInput("it was submitted, and has not ended");
    }
    if (status.ok()) {
      pruned.push_back(campaign);
    } else if (absl::IsInvalidArgument(status) && options.names.empty()) {
      Console().Say(absl::StrCat("keeping campaign ", campaign.name(), ": ",
                                 status.message()));
    } else {
      return At("campaign " + campaign.name(), status);
    }
  }
  return pruned;
}

// It is done even if nothing was pruned, to finish what a kill has cut short.
absl::Status CompactStore(const State& state) {
  v1::ControlRequest request;
  request.set_compact(true);
  ASSIGN_OR_RETURN(const v1::ControlReply reply, state.Tidy(request));
  if (reply.not_compacted().empty()) return absl::OkStatus();
  Console().Say(absl::StrCat(
      "the store's file has not shrunk (", reply.not_compacted(),
      "); new campaigns will reuse its room, and a later prune shrinks it"));
  return absl::OkStatus();
}

absl::StatusOr<Exit> ExecutePrune(const PruneOptions& options) {
  const bool by_age = options.keep != kKeepUnset || !options.older_than.empty();
  if (by_age != options.names.empty()) {
    return BadInput(
        "name the campaigns to prune, or else give --keep or --older-than");
  }
  const State state(options.common.state);
  ASSIGN_OR_RETURN(const auto archive,
                   Archive::Read(ReaderFor(options.common)));
  ASSIGN_OR_RETURN(const CampaignList listed,
                   ListCampaigns(ReaderFor(options.common)));
  ASSIGN_OR_RETURN(
      const Digests chosen,
      by_age ? OldCampaigns(options, archive->campaigns(), listed)
             : NamedCampaigns(options.names, archive->campaigns(), listed));
  const std::uint64_t before = state.StoreBytes();
  ASSIGN_OR_RETURN(const Digests pruned,
                   PruneEach(options, chosen, listed, state));
  if (!options.dry_run) RETURN_IF_ERROR(CompactStore(state));
  if (options.common.json) {
    std::cout << CampaignsJson(pruned);
    return Exit::kClean;
  }
  if (!pruned.empty())
    Print("Before pruning:\n" + CampaignsText(pruned) + "\n");
  const std::string count = Count(pruned.size(), "campaign");
  Print(options.dry_run ? absl::StrCat("This would prune ", count, ".\n")
                        : absl::StrCat("Pruned ", count, ". The store took ",
                                       BytesText(before), ", and now takes ",
                                       BytesText(state.StoreBytes()), ".\n"));
  return Exit::kClean;
}

}  // namespace

void AddPruneCommand(CommandLine& line) {
  auto [flags, options] = line.Add<PruneOptions>(
      "prune", "Delete campaigns' evidence and sources, and keep their history",
      ExecutePrune);
  AddStateFlag(flags, options.common);
  flags.Operands("names", options.names, "NAME", "The campaigns to prune");
  flags.Number("--keep", options.keep, 0, 1000000,
               "In place of NAME: prune all but the latest N");
  flags.Text("--older-than", options.older_than, "TIME",
             "In place of NAME: prune those that began this long ago");
  flags.Switch("--dry-run", options.dry_run, "List them, and delete nothing");
  AddJsonFlag(flags, options.common);
  flags.Example("prune --keep 14 --dry-run");
}

}  // namespace reprofarm
