#include "report/show.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "core/oracle.h"
#include "core/outcome.h"
#include "report/cell_text.h"
#include "report/table.h"

namespace reprofarm {
namespace {

constexpr std::size_t kShownOutputBytes = 2000;

std::size_t IndexOf(Strings& list, const std::string& name) {
  if (!Contains(list, name)) list.push_back(name);
  return std::ranges::find(list, name) - list.begin();
}

std::string Entry(const Cell& cell, const std::string& finding) {
  const Assessment& assessment = cell.assessment;
  if (!IsFailure(assessment.outcome)) return Name(assessment.verdict);
  return absl::StrCat(!finding.empty() && cell.finding == finding ? "*" : "",
                      Name(assessment.outcome), " ", assessment.failures, "/",
                      assessment.evidence,
                      assessment.verdict == Verdict::kConfirmed
                          ? ""
                          : " " + Name(assessment.verdict));
}

std::string StatusText(const v1::Attempt& attempt) {
  if (IsHang(attempt.outcome()))
    return "over " + FormatDuration(Duration(attempt.limit_ms()));
  if (attempt.signal() != 0)
    return Describe(ProcessStatus{Ending::kSignalled, attempt.signal()});
  return Describe(ProcessStatus{Ending::kExited, attempt.exit_code()});
}

std::string CellText(const v1::Campaign& campaign, const Judged& judged,
                     const Cell& cell) {
  const v1::Program& program = judged.record.program();
  const VariantView view(campaign, cell.variant);
  const Attempts& attempts = AttemptsOf(judged.record, cell.variant);
  Fields fields;
  fields.Add("verdict", VerdictText(campaign, cell));
  fields.Add("finding", cell.finding);
  if (const v1::Attempt* typical = TypicalAttempt(attempts, cell.assessment)) {
    fields.Add("compiler", typical->setting().banner());
    fields.Add("expected", ExpectedText(view, program, *typical));
    fields.Add(
        "observed",
        Strings{ObservedText(*typical),
                Indent(Abridge(typical->output(), kShownOutputBytes), "| ")});
    fields.Add("attempts", AttemptsText(attempts));
  }
  Strings commands = {
      program.root().empty()
          ? "# among the program's files; `reprofarm bundle` writes them out"
          : "cd " + ShellQuote(program.root())};
  Append(commands, CommandsOf(view, program, attempts));
  return absl::StrCat(view.Label(), "\n", fields.Text(), "  to reproduce:\n",
                      Indent(absl::StrJoin(commands, "\n"), "    "));
}

}  // namespace

std::string MatrixText(const v1::Campaign& campaign,
                       const std::vector<Cell>& cells,
                       const std::string& finding) {
  Strings rows;
  Strings columns;
  std::map<std::pair<std::size_t, std::size_t>, std::string> entries;
  for (int i = 0; i < campaign.variants_size(); ++i) {
    const VariantView view(campaign, i);
    const auto cell = std::ranges::find(cells, i, &Cell::variant);
    const std::size_t column =
        IndexOf(columns, view.platform.name() + " " + view.variant.mode());
    if (cell == cells.end()) continue;
    entries[{IndexOf(rows, view.toolchain.name() + " " + view.Options()),
             column}] = Entry(*cell, finding);
  }
  std::vector<Strings> table = {{""}};
  Append(table[0], columns);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Strings& line = table.emplace_back(Strings{rows[row]});
    for (std::size_t column = 0; column < columns.size(); ++column) {
      line.push_back(entries.try_emplace({row, column}, "n/a").first->second);
    }
  }
  return Table(table);
}

std::string AttemptsText(const Attempts& attempts) {
  const bool gpus = std::ranges::any_of(attempts, [](const v1::Attempt& one) {
    return !one.setting().driver().empty();
  });
  std::vector<Strings> table = {
      {"#", "outcome", "node", "build dir", "status", "time"}};
  if (gpus) Append(table[0], Strings{"driver", "GPU"});
  const std::vector<bool> evidence = Evidence(attempts);
  for (int i = 0; i < attempts.size(); ++i) {
    const v1::Attempt& attempt = attempts[i];
    const v1::Setting& setting = attempt.setting();
    Strings& row = table.emplace_back(Strings{
        absl::StrCat(i + 1),
        Name(attempt.outcome()) + (evidence[i] ? "" : " (no evidence)"),
        setting.node(), attempt.shape() == v1::DEEP ? "deep" : "short",
        StatusText(attempt),
        FormatDuration(
            Duration(attempt.ran() ? attempt.run_ms() : attempt.build_ms()))});
    if (gpus)
      Append(row, Strings{setting.driver(), setting.gpu_uuid().substr(0, 12)});
  }
  return Table(table, "");
}

Strings ExpectedText(const VariantView& view, const v1::Program& program,
                     const v1::Attempt& attempt) {
  return attempt.ran() ? Describe(view.OracleFor(program))
                       : Strings{"it builds"};
}

std::string ObservedText(const v1::Attempt& attempt) {
  return absl::StrCat(Name(attempt.outcome()), ", ", StatusText(attempt),
                      attempt.signature().empty() ? "" : ": ",
                      attempt.signature());
}

std::string ProgramText(const v1::Campaign& campaign, const Judged& judged,
                        const std::string& finding) {
  const v1::Program& program = judged.record.program();
  Fields fields;
  fields.Add("title", program.title());
  fields.Add("spec", ToStrings(program.spec()));
  std::string text = absl::StrCat(
      program.id(), " (", Describe(program.kind()), ")\n", fields.Text(), "\n",
      MatrixText(campaign, judged.cells, finding),
      finding.empty() ? ""
                      : "  * this finding; k/n: k failures in n attempts\n");
  const bool all_correct =
      std::ranges::all_of(judged.cells, [](const Cell& cell) {
        return cell.assessment.verdict == Verdict::kCorrect;
      });
  for (const Cell& cell : judged.cells) {
    if (finding.empty()
            ? all_correct || cell.assessment.verdict != Verdict::kCorrect
            : cell.finding == finding) {
      absl::StrAppend(&text, "\n", CellText(campaign, judged, cell));
    }
  }
  return text;
}

}  // namespace reprofarm
