#include "core/campaign_names.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace reprofarm {

std::string LastingName(std::uint64_t id, const CampaignList& all) {
  std::string name = absl::StrCat("run-", id);
  while (std::ranges::any_of(all, [&](const v1::CampaignRecord& other) {
    return other.id() != id && other.campaign().name() == name;
  }))
    name += '+';
  return name;
}

bool IsLastingName(absl::string_view name, std::uint64_t id) {
  return name.substr(0, name.find_last_not_of('+') + 1) ==
         absl::StrCat("run-", id);
}

Strings CampaignNames(const CampaignList& all) {
  Strings names;
  std::set<std::string> taken;
  for (const v1::CampaignRecord& record : all) {
    const std::string& name = record.campaign().name();
    names.push_back(taken.insert(name).second ? name
                                              : LastingName(record.id(), all));
  }
  return names;
}

absl::StatusOr<const v1::CampaignRecord*> CampaignCalled(
    const std::string& name, const CampaignList& all) {
  for (const v1::CampaignRecord& record : all) {
    if (record.campaign().name() == name) return &record;
  }
  for (const v1::CampaignRecord& record : all) {
    if (IsLastingName(name, record.id())) return &record;
  }
  return Unknown("campaign", name, CampaignNames(all));
}

std::string Displaced(const CampaignList& all) {
  for (int i = 1; i < all.size(); ++i) {
    if (all[i].campaign().name() == all[0].campaign().name())
      return LastingName(all[i].id(), all);
  }
  return "";
}

}  // namespace reprofarm
