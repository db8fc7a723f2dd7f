#include "report/reader.h"

#include "base/status.h"

namespace reprofarm {
namespace {

absl::StatusOr<v1::ReadReply> ListAll(const ReadFunction& read) {
  v1::ReadRequest request;
  request.set_list(true);
  ASSIGN_OR_RETURN(v1::ReadReply reply, read(request));
  if (reply.campaigns().empty()) {
    return BadInput("there is no campaign yet; start one with `reprofarm run`");
  }
  return reply;
}

}  // namespace

absl::StatusOr<std::vector<std::uint64_t>> CampaignReader::List(
    const ReadFunction& read) {
  ASSIGN_OR_RETURN(const v1::ReadReply reply, ListAll(read));
  std::vector<std::uint64_t> ids;
  for (const v1::CampaignRecord& record : reply.campaigns())
    ids.push_back(record.id());
  return ids;
}

absl::StatusOr<Strings> CampaignReader::Names(const ReadFunction& read) {
  ASSIGN_OR_RETURN(const v1::ReadReply reply, ListAll(read));
  Strings names;
  for (const v1::CampaignRecord& record : reply.campaigns()) {
    if (!Contains(names, record.campaign().name()))
      names.push_back(record.campaign().name());
  }
  return names;
}

absl::StatusOr<std::unique_ptr<CampaignReader>> CampaignReader::Open(
    const ReadFunction& read, const std::string& name) {
  ASSIGN_OR_RETURN(const v1::ReadReply reply, ListAll(read));
  for (const v1::CampaignRecord& record : reply.campaigns()) {
    if (name.empty() || record.campaign().name() == name)
      return Open(read, record.id());
  }
  for (const v1::CampaignRecord& record : reply.campaigns()) {
    if (name == absl::StrCat("run-", record.id()))
      return Open(read, record.id());
  }
  return Unknown("campaign", name, Names(read).value_or(Strings{}));
}

absl::StatusOr<std::unique_ptr<CampaignReader>> CampaignReader::Open(
    const ReadFunction& read, std::uint64_t id) {
  v1::ReadRequest request;
  request.set_campaign(id);
  ASSIGN_OR_RETURN(const v1::ReadReply reply, read(request));
  std::unique_ptr<CampaignReader> reader(
      new CampaignReader(read, reply.campaigns(0)));
  RETURN_IF_ERROR(reader->Pages([&](const v1::ProgramRecord& program) {
    reader->judge_.Survey(program);
    return absl::OkStatus();
  }));
  return reader;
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
    std::vector<Cell> cells = judge_.Cells(program);
    return visit({std::move(program), std::move(cells)});
  });
}

Strings CampaignReader::Unreduced(const Finding& finding) const {
  Strings problems;
  for (const v1::Reduction& reduction : record_.reductions()) {
    const std::string problem =
        reduction.problem().empty()
            ? "its reduced program has not been confirmed to fail alike"
            : reduction.problem();
    if (reduction.finding() == finding.id && !Contains(problems, problem))
      problems.push_back(problem);
  }
  return problems;
}

absl::StatusOr<Results> CampaignReader::ReadResults(
    const Known& known,
    const std::function<void(const Judged&)>& observe) const {
  Results results;
  std::map<std::string, Row> named;
  RETURN_IF_ERROR(ForEach([&](Judged program) {
    if (observe) observe(program);
    if (const v1::Program& own = program.record.program();
        PassesWanted(known, own.id()) > 0)
      named[own.id()] = {own, program.cells};
    results.Add(campaign(), program.record.program(), std::move(program.cells));
    return absl::OkStatus();
  }));
  results.Finish(campaign());
  for (Finding& finding : results.findings) {
    finding.merged = judge_.MergedInto(finding.id);
    if (!BestRow(campaign(), results, finding).program.has_reduced())
      finding.unreduced = Unreduced(finding);
    finding.standing = StandingOf(known, campaign(), results, finding);
  }
  results.absent = AbsentFindings(known, campaign(), results, named);
  return results;
}

absl::StatusOr<Judged> CampaignReader::Program(const std::string& id) const {
  v1::ReadRequest request;
  request.mutable_programs()->set_campaign(record_.id());
  request.mutable_programs()->set_id(id);
  ASSIGN_OR_RETURN(const v1::ReadReply reply, read_(request));
  if (id.empty() || reply.programs().empty()) return absl::NotFoundError(id);
  return Judged{reply.programs(0), judge_.Cells(reply.programs(0))};
}

absl::StatusOr<std::string> CampaignReader::File(
    const std::string& hash) const {
  v1::ReadRequest request;
  request.set_blob(hash);
  ASSIGN_OR_RETURN(const v1::ReadReply reply, read_(request));
  return reply.blob();
}

absl::StatusOr<const Finding*> MatchFinding(const Results& results,
                                            const std::string& prefix) {
  const Finding* match = nullptr;
  for (const Finding& finding : results.findings) {
    const auto named = [&](const std::string& id) {
      return prefix.size() >= 4 && id.starts_with(prefix);
    };
    if (!named(finding.id) && std::ranges::none_of(finding.merged, named))
      continue;
    if (match != nullptr) {
      return BadInput("\"", prefix, "\" could be ", match->id, " or ",
                      finding.id);
    }
    match = &finding;
  }
  return match;
}

}  // namespace reprofarm
