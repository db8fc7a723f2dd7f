#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "core/campaign_names.h"
#include "core/findings/judge.h"
#include "core/findings/known.h"
#include "core/program_name.h"
#include "core/secrets.h"

namespace reprofarm {

// Asks a coordinator or a store.
using ReadFunction =
    std::function<absl::StatusOr<v1::ReadReply>(const v1::ReadRequest&)>;

absl::StatusOr<CampaignList> ListCampaigns(const ReadFunction& read);

// A program with its attempts and verdicts.
struct Judged {
  v1::ProgramRecord record;
  CellList cells;
  // A reduction in this campaign made it, so no total counts it.
  bool added = false;
};

// Reads one campaign. Opening it takes the summaries of its cells, which are
// enough for its totals and findings. Attempts are read only on request. Every
// report is made from what this class returns, so this is where secrets are
// hidden.
class CampaignReader {
 public:
  // One name for each campaign.
  static absl::StatusOr<Strings> Names(const ReadFunction& read);

  // The latest campaign called `name`, or the latest that is not pruned if that
  // is empty. `name` may also be a LastingName.
  static absl::StatusOr<std::unique_ptr<CampaignReader>> Open(
      const ReadFunction& read, const std::string& name);
  static absl::StatusOr<std::unique_ptr<CampaignReader>> Open(
      const ReadFunction& read, std::uint64_t id);

  // The same campaign with no secret hidden, to run its programs again.
  absl::StatusOr<std::unique_ptr<CampaignReader>> Verbatim() const;

  const v1::CampaignRecord& record() const { return record_; }
  const v1::Campaign& campaign() const { return record_.campaign(); }
  const Inquiries& inquiries() const { return inquiries_; }

  // Reads every program with its attempts, a page at a time.
  absl::Status ForEach(const std::function<absl::Status(Judged)>& visit) const;

  // Visits every program without reading its attempts. One that never failed
  // may have only its id and kind.
  using BriefVisit =
      std::function<void(ProgramName, const v1::Program&, CellList)>;
  void ForEachBrief(const BriefVisit& visit) const;

  // The results as they were when the reader was opened. With `observe`, they
  // come from a new reading of all attempts, and `observe` sees each program.
  // What it sees then agrees with the results even while the campaign runs.
  absl::StatusOr<Results> ReadResults(
      const Known& as_written = {},
      const std::function<void(const Judged&)>& observe = nullptr) const;

  // The ids that the cells of known findings have.
  absl::StatusOr<std::set<std::string>> KnownIds(const Known& known) const;

  // NotFound if no program has this id.
  absl::StatusOr<Judged> Program(const std::string& id) const;
  absl::StatusOr<std::string> File(const std::string& hash) const;

 private:
  CampaignReader(ReadFunction read, v1::CampaignRecord record,
                 std::optional<Secrets> secrets)
      : read_(std::move(read)),
        record_(std::move(record)),
        secrets_(std::move(secrets)),
        inquiries_(record_),
        judge_(record_) {}

  static absl::StatusOr<std::unique_ptr<CampaignReader>> Read(
      const ReadFunction& read, std::uint64_t id, bool hide);
  absl::Status FetchSummaries();
  absl::Status SummariseMerged();
  std::multimap<std::string, std::string> RenamePrograms(Known& known) const;
  std::set<std::string> NamedPrograms(const Known& known) const;
  void Hide(v1::ProgramRecord& program) const;
  void Hide(Cell& cell) const;
  Judged JudgeProgram(v1::ProgramRecord program) const;

  absl::Status Pages(
      const std::function<absl::Status(v1::ProgramRecord&)>& visit) const;

  Strings Unreduced(const Finding& finding) const;

  const ReadFunction read_;
  const v1::CampaignRecord record_;
  std::optional<Secrets> secrets_;
  // Secrets are not hidden in these.
  std::vector<v1::SummaryBlock> blocks_;
  const Inquiries inquiries_;
  Judge judge_;
};

inline constexpr std::size_t kShortestIdPrefix = 4;

// The finding whose id starts with `prefix`, which needs at least four digits.
// Null if there is none; bad input if there are several.
absl::StatusOr<const Finding*> MatchFinding(const Results& results,
                                            const std::string& prefix);

}  // namespace reprofarm
