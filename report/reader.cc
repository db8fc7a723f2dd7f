#include "report/reader.h"

#include "base/status.h"
#include "core/campaign_names.h"
#include "core/findings/findings.h"
#include "core/findings/inquiry_kinds.h"

namespace reprofarm {
namespace {

// Like ListCampaigns, but it is an error if there is none.
absl::StatusOr<CampaignList> RequireCampaigns(const ReadFunction& read) {
  ASSIGN_OR_RETURN(CampaignList all, ListCampaigns(read));
  if (all.empty())
    return BadInput("there is no campaign yet; start one with `reprofarm run`");
  return all;
}

// Most attempts are passes, and the output of a pass is not stored.
bool HoldsText(const v1::Attempt& attempt) {
  return attempt.outcome() != v1::PASS || !attempt.commands().empty();
}

// Gives one id to the findings that the user has declared one.
CellList Joined(const Known& known, CellList cells) {
  if (std::ranges::all_of(cells, &std::string::empty, &Cell::finding))
    return cells;
  CellList joined;
  for (Cell cell : cells) {
    const std::string id =
        cell.finding.empty() ? "" : JoinedId(known, cell.finding);
    if (id != cell.finding) cell.other_ids.sure.insert(cell.finding);
    cell.finding = id;
    joined.push_back(std::move(cell));
  }
  return joined;
}

ProgramName NameIn(const v1::SummaryBlock& block,
                   const v1::ProgramSummary& program) {
  return {block.folders(static_cast<int>(program.folder())), program.id(),
          program.source()};
}

// Adds the ids that the cells' findings had when the program was called `id`.
CellList WithIdsAs(const std::string& id, const v1::Campaign& campaign,
                   const CellList& cells) {
  CellList known;
  for (Cell cell : cells) {
    if (!cell.finding.empty() && DependsOnProgram(cell.assessment)) {
      cell.other_ids.earlier.insert(
          FindingId(VariantView(campaign, cell.variant).toolchain.family(),
                    cell.assessment, id));
    }
    known.push_back(std::move(cell));
  }
  return known;
}

}  // namespace

absl::StatusOr<CampaignList> ListCampaigns(const ReadFunction& read) {
  v1::ReadRequest request;
  request.set_list(true);
  ASSIGN_OR_RETURN(v1::ReadReply reply, read(request));
  return std::move(*reply.mutable_campaigns());
}

absl::StatusOr<Strings> CampaignReader::Names(const ReadFunction& read) {
  ASSIGN_OR_RETURN(const CampaignList all, RequireCampaigns(read));
  return CampaignNames(all);
}

absl::StatusOr<std::unique_ptr<CampaignReader>> CampaignReader::Open(
    const ReadFunction& read, const std::string& name) {
  ASSIGN_OR_RETURN(const CampaignList all, RequireCampaigns(read));
  if (name.empty()) {
    const auto latest =
        std::ranges::find(all, false, &v1::CampaignRecord::pruned);
    if (latest != all.end()) return Open(read, latest->id());
    return BadInput(
        "every campaign here has been pruned; `reprofarm history` has what is "
        "left of them");
  }
  ASSIGN_OR_RETURN(const v1::CampaignRecord* record, CampaignCalled(name, all));
  if (!record->pruned()) return Open(read, record->id());
  return BadInput(
      "campaign ", name,
      " has been pruned; `reprofarm history` has what is left of it");
}

absl::StatusOr<std::unique_ptr<CampaignReader>> CampaignReader::Open(
    const ReadFunction& read, std::uint64_t id) {
  return Read(read, id, /*hide=*/true);
}

absl::StatusOr<std::unique_ptr<CampaignReader>> CampaignReader::Verbatim()
    const {
  return Read(read_, record_.id(), /*hide=*/false);
}

absl::StatusOr<std::unique_ptr<CampaignReader>> CampaignReader::Read(
    const ReadFunction& read, std::uint64_t id, bool hide) {
  v1::ReadRequest request;
  request.set_campaign(id);
  ASSIGN_OR_RETURN(v1::ReadReply reply, read(request));
  v1::CampaignRecord& record = *reply.mutable_campaigns(0);
  std::optional<Secrets> secrets;
  if (hide) {
    secrets.emplace().Learn(record);
    secrets->Hide(record);
  }
  std::unique_ptr<CampaignReader> reader(
      new CampaignReader(read, std::move(record), std::move(secrets)));
  RETURN_IF_ERROR(reader->campaign().merged() ? reader->SummariseMerged()
                                              : reader->FetchSummaries());
  for (const v1::SummaryBlock& block : reader->blocks_)
    reader->judge_.Survey(block);
  reader->judge_.Finish();
  return reader;
}

absl::Status CampaignReader::FetchSummaries() {
  v1::ReadRequest request;
  v1::SummaryRequest& page = *request.mutable_summaries();
  page.set_campaign(record_.id());
  do {
    ASSIGN_OR_RETURN(v1::ReadReply reply, read_(request));
    for (v1::SummaryBlock& block :
         *reply.mutable_summaries()->mutable_blocks()) {
      for (const v1::ProgramSummary& program : block.programs()) {
        if (secrets_ && program.new_settings())
          secrets_->Learn(program.program());
      }
      blocks_.push_back(std::move(block));
    }
    page.set_first(reply.summaries().next());
  } while (page.first() != 0);
  return absl::OkStatus();
}

// A merged campaign has its setup scripts inside its attempts' commands. All
// attempts must be read to learn its secrets, so they are summarised here too.
absl::Status CampaignReader::SummariseMerged() {
  const Summariser summariser(campaign());
  BlockBuilder builder(summariser);
  std::vector<v1::Program> programs;
  RETURN_IF_ERROR(Pages([&](v1::ProgramRecord& program) {
    if (secrets_) {
      secrets_->Learn(program.program());
      secrets_->Learn(program);
    }
    builder.Add(program);
    programs.push_back(std::move(*program.mutable_program()));
    return absl::OkStatus();
  }));
  v1::SummaryBlock& block = blocks_.emplace_back(std::move(builder).Finish());
  for (int i = 0; i < block.programs_size(); ++i)
    *block.mutable_programs(i)->mutable_program() = std::move(programs[i]);
  return absl::OkStatus();
}

void CampaignReader::Hide(v1::ProgramRecord& program) const {
  if (!secrets_) return;
  secrets_->Hide(*program.mutable_program());
  for (v1::CellResult& cell : *program.mutable_cells()) {
    for (v1::Attempt& attempt : *cell.mutable_attempts()) {
      if (HoldsText(attempt)) secrets_->Hide(attempt);
    }
  }
}

void CampaignReader::Hide(Cell& cell) const {
  if (!secrets_) return;
  const auto hide = [&secrets = *secrets_](std::string& text) {
    if (!text.empty()) text = secrets.Hide(std::move(text));
  };
  Assessment& assessment = cell.assessment;
  hide(assessment.signature);
  hide(assessment.message);
  std::ranges::for_each(assessment.alternatives, hide);
  if (assessment.excused) hide(assessment.excused->excuse);
}

Judged CampaignReader::JudgeProgram(v1::ProgramRecord program) const {
  // Judge first: ids are made from signatures as they are stored.
  CellList cells = judge_.Cells(program, [this](Cell& cell) { Hide(cell); });
  Hide(program);
  const bool added = judge_.IsAdded(program.index(), program.program());
  return {std::move(program), std::move(cells), added};
}

absl::Status CampaignReader::Pages(
    const std::function<absl::Status(v1::ProgramRecord&)>& visit) const {
  v1::ReadRequest request;
  v1::ProgramPage& page = *request.mutable_programs();
  page.set_campaign(record_.id());
  while (true) {
    ASSIGN_OR_RETURN(v1::ReadReply reply, read_(request));
    if (reply.programs().empty()) return absl::OkStatus();
    for (v1::ProgramRecord& program : *reply.mutable_programs()) {
      page.set_first(program.index() + 1);
      RETURN_IF_ERROR(visit(program));
    }
  }
}

absl::Status CampaignReader::ForEach(
    const std::function<absl::Status(Judged)>& visit) const {
  return Pages([&](v1::ProgramRecord& program) {
    return visit(JudgeProgram(std::move(program)));
  });
}

void CampaignReader::ForEachBrief(const BriefVisit& visit) const {
  for (const v1::SummaryBlock& block : blocks_) {
    auto summary = block.programs().begin();
    judge_.ForEach(
        block, [this](Cell& cell) { Hide(cell); },
        [&](std::uint64_t, const v1::Program& program, CellList cells) {
          visit(NameIn(block, *summary++), program, std::move(cells));
        });
  }
}

// A known file may be from a campaign that named a folder above or below this
// one's. Gives its programs the ids that they have here. Returns, by those, the
// ids that they had.
std::multimap<std::string, std::string> CampaignReader::RenamePrograms(
    Known& known) const {
  struct Wanted {
    const KnownEntry& entry;
    std::string& id;
    std::set<std::string> matches;
  };
  std::multimap<std::string, Wanted, std::less<>> by_file;
  for (KnownEntry& entry : known) {
    for (std::string& id : entry.programs)
      by_file.emplace(FileNameOf(id), Wanted{entry, id, {}});
  }
  for (const v1::SummaryBlock& block : blocks_) {
    for (const v1::ProgramSummary& program : block.programs()) {
      for (auto [it, end] = by_file.equal_range(FileNameOf(program.id()));
           it != end; ++it) {
        auto& [entry, id, matches] = it->second;
        if (IsKnownAs(NameIn(block, program), id, entry.folders))
          matches.insert(program.id());
      }
    }
  }
  std::multimap<std::string, std::string> earlier;
  for (auto& [file, wanted] : by_file) {
    auto& [entry, id, matches] = wanted;
    if (matches.size() == 1 && !matches.contains(id))
      earlier.emplace(*matches.begin(), std::exchange(id, *matches.begin()));
  }
  return earlier;
}

Strings CampaignReader::Unreduced(const Finding& finding) const {
  Strings problems;
  for (const v1::Inquiry& reduction : record_.inquiries()) {
    if (reduction.kind() != kinds::kReduce) continue;
    const std::string problem =
        reduction.open()
            ? "its reduction has not ended; `reprofarm reduce` goes on with it"
        : reduction.problem().empty()
            ? "its reduced program has not been confirmed to fail alike"
            : reduction.problem();
    const std::string& id = reduction.finding();
    if ((id == finding.id || finding.other_ids.sure.contains(id)) &&
        !Contains(problems, problem))
      problems.push_back(problem);
  }
  return problems;
}

std::set<std::string> CampaignReader::NamedPrograms(const Known& known) const {
  std::set<std::string> ids;
  for (const KnownEntry& entry : known)
    ids.insert(entry.programs.begin(), entry.programs.end());
  for (const v1::SummaryBlock& block : blocks_) {
    for (const v1::ProgramSummary& program : block.programs()) {
      const auto& controls = program.program().controls();
      ids.insert(controls.begin(), controls.end());
    }
  }
  return ids;
}

absl::StatusOr<Results> CampaignReader::ReadResults(
    const Known& as_written,
    const std::function<void(const Judged&)>& observe) const {
  Known known = as_written;
  const auto earlier_ids = RenamePrograms(known);
  Results results;
  const std::set<std::string> named = NamedPrograms(known);
  const bool joins =
      !std::ranges::all_of(known, &std::string::empty, &KnownEntry::same_as);
  const auto add = [&](std::uint64_t index, const v1::Program& program,
                       CellList cells) {
    for (auto [it, end] = earlier_ids.equal_range(program.id()); it != end;
         ++it)
      cells = WithIdsAs(it->second, campaign(), cells);
    if (joins) cells = Joined(known, std::move(cells));
    if (named.contains(program.id()))
      results.named.emplace(program.id(), cells);
    results.Add(campaign(), program, std::move(cells),
                judge_.IsAdded(index, program));
  };
  if (observe) {
    RETURN_IF_ERROR(ForEach([&](Judged judged) {
      if (joins) judged.cells = Joined(known, std::move(judged.cells));
      observe(judged);
      add(judged.record.index(), judged.record.program(),
          std::move(judged.cells));
      return absl::OkStatus();
    }));
  } else {
    for (const v1::SummaryBlock& block : blocks_)
      judge_.ForEach(block, [this](Cell& cell) { Hide(cell); }, add);
    for (ProgramCells& row : results.rows) {
      if (secrets_) secrets_->Hide(row.program);
    }
  }
  results.Finish(campaign(), inquiries_);
  const bool reduced =
      std::ranges::count(record_.inquiries(), std::string(kinds::kReduce),
                         &v1::Inquiry::kind) > 0;
  for (Finding& finding : results.findings) {
    finding.merged = judge_.MergedInto(finding.id);
    if (reduced && !BestRow(campaign(), results, finding).program.has_reduced())
      finding.unreduced = Unreduced(finding);
    finding.standing = StandingOf(known, campaign(), results, finding);
  }
  results.absent = AbsentFindings(known, campaign(), results);
  return results;
}

absl::StatusOr<std::set<std::string>> CampaignReader::KnownIds(
    const Known& known) const {
  std::set<std::string> ids;
  if (known.empty()) return ids;
  ASSIGN_OR_RETURN(const Results results, ReadResults(known));
  for (const Finding& finding : results.findings) {
    if (!finding.standing.known()) continue;
    ids.insert(finding.id);
    ids.insert(finding.other_ids.sure.begin(), finding.other_ids.sure.end());
  }
  return ids;
}

absl::StatusOr<Judged> CampaignReader::Program(const std::string& id) const {
  v1::ReadRequest request;
  request.mutable_programs()->set_campaign(record_.id());
  request.mutable_programs()->set_id(id);
  ASSIGN_OR_RETURN(const v1::ReadReply reply, read_(request));
  if (id.empty() || reply.programs().empty()) return absl::NotFoundError(id);
  return JudgeProgram(reply.programs(0));
}

absl::StatusOr<std::string> CampaignReader::File(
    const std::string& hash) const {
  v1::ReadRequest request;
  request.set_blob(hash);
  ASSIGN_OR_RETURN(const v1::ReadReply reply, read_(request));
  return secrets_ ? secrets_->HideLearned(reply.blob()) : reply.blob();
}

absl::StatusOr<const Finding*> MatchFinding(const Results& results,
                                            const std::string& prefix) {
  const auto named = [&](const std::string& id) {
    return prefix.size() >= kShortestIdPrefix && id.starts_with(prefix);
  };
  std::vector<const Finding*> sure;
  std::vector<const Finding*> possible;
  for (const Finding& finding : results.findings) {
    if (named(finding.id) || std::ranges::any_of(MergedIds(finding), named))
      sure.push_back(&finding);
    if (std::ranges::any_of(finding.other_ids.possible, named))
      possible.push_back(&finding);
  }
  const std::vector<const Finding*>& matches = sure.empty() ? possible : sure;
  if (matches.size() > 1) {
    return BadInput("\"", prefix, "\" could be ", matches[0]->id, " or ",
                    matches[1]->id);
  }
  return matches.empty() ? nullptr : matches[0];
}

}  // namespace reprofarm
