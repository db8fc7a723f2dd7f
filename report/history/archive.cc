#include "report/history/archive.h"

#include <algorithm>

#include "base/files.h"
#include "base/status.h"
#include "core/campaign_names.h"

namespace reprofarm {

absl::StatusOr<std::unique_ptr<Archive>> Archive::Read(const ReadFunction& read,
                                                       std::uint64_t last) {
  std::unique_ptr<Archive> archive(new Archive(read));
  v1::ReadRequest request;
  request.set_digests_after(0);
  while (request.digests_after() < last) {
    ASSIGN_OR_RETURN(v1::ReadReply reply, read(request));
    if (reply.digests().empty()) break;
    for (v1::Digest& digest : *reply.mutable_digests()) {
      request.set_digests_after(digest.id());
      if (digest.id() <= last) archive->campaigns_.push_back(std::move(digest));
    }
  }
  ASSIGN_OR_RETURN(const CampaignList all, ListCampaigns(read));
  const Strings names = CampaignNames(all);
  std::map<std::uint64_t, std::string> by_id;
  for (int i = 0; i < all.size(); ++i) by_id[all[i].id()] = names[i];
  for (v1::Digest& digest : archive->campaigns_)
    digest.set_name(by_id[digest.id()]);
  return archive;
}

std::vector<std::size_t> Archive::Latest(std::size_t count) const {
  std::vector<std::size_t> latest;
  for (std::size_t i = campaigns_.size(); i-- > 0 && latest.size() < count;) {
    if (!campaigns_[i].merged()) latest.push_back(i);
  }
  std::ranges::reverse(latest);
  return latest;
}

absl::StatusOr<const v1::Roster*> Archive::RosterOf(
    const v1::Digest& campaign) {
  if (!rosters_.contains(campaign.roster())) {
    v1::ReadRequest request;
    request.set_roster(campaign.roster());
    ASSIGN_OR_RETURN(v1::ReadReply reply, read_(request));
    rosters_[campaign.roster()] = std::move(*reply.mutable_roster());
  }
  return &rosters_.at(campaign.roster());
}

const std::vector<Archive::Sightings>& Archive::Findings() {
  if (findings_) return *findings_;
  std::vector<Sightings>& findings = findings_.emplace();
  for (std::size_t campaign = 0; campaign < campaigns_.size(); ++campaign) {
    for (const v1::Digest::Finding& one : campaigns_[campaign].findings()) {
      auto known = by_id_.find(one.id());
      for (const std::string& id : one.other_ids()) {
        if (known == by_id_.end()) known = by_id_.find(id);
      }
      // Two findings of one campaign are never the same one.
      const bool is_new = known == by_id_.end() ||
                          findings[known->second].back().campaign == campaign;
      const std::size_t index = is_new ? findings.size() : known->second;
      if (is_new) findings.emplace_back();
      findings[index].push_back({campaign, &one});
      by_id_[one.id()] = index;
      for (const std::string& id : one.other_ids()) by_id_.emplace(id, index);
    }
  }
  return findings;
}

const Archive::Sightings* Archive::WithId(const std::string& id) {
  const std::vector<Sightings>& findings = Findings();
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : &findings[found->second];
}

absl::StatusOr<const Archive::Sightings*> Archive::Match(
    const std::string& prefix) {
  const std::vector<Sightings>& findings = Findings();
  const Sightings* match = nullptr;
  for (const auto& [id, index] : by_id_) {
    if (prefix.size() < kShortestIdPrefix || !id.starts_with(prefix)) continue;
    if (match != nullptr && match != &findings[index]) {
      return BadInput("\"", prefix, "\" could be ", match->back().finding->id(),
                      " or ", findings[index].back().finding->id());
    }
    match = &findings[index];
  }
  return match;
}

Strings Archive::FindingIds() {
  Strings ids;
  for (const Sightings& finding : Findings())
    ids.push_back(finding.back().finding->id());
  return ids;
}

absl::StatusOr<std::optional<Archive::Program>> Archive::MatchProgram(
    const std::string& subject) {
  const std::string path = Absolute(subject);
  for (std::size_t campaign = campaigns_.size(); campaign-- > 0;) {
    ASSIGN_OR_RETURN(const v1::Roster* roster, RosterOf(campaigns_[campaign]));
    std::vector<ProgramName> matches;
    for (const std::uint32_t program :
         ProgramsCalled(*roster, FileNameOf(subject))) {
      const ProgramName name = NameOf(campaigns_[campaign], *roster, program);
      if (name.id == subject || name.Path() == path)
        return Program{campaign, name};
      if ((name.folder + "/" + name.id).ends_with("/" + subject))
        matches.push_back(name);
    }
    if (matches.size() > 1) {
      return BadInput("\"", subject, "\" could be ", matches[0].id, " or ",
                      matches[1].id);
    }
    if (!matches.empty()) return Program{campaign, matches[0]};
  }
  return std::nullopt;
}

}  // namespace reprofarm
