#include "report/text/history.h"

#include <iostream>

#include "base/status.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/stored_results.h"

namespace reprofarm {
namespace {

struct HistoryOptions {
  CommonOptions common;
  std::string subject;
};

absl::StatusOr<std::vector<Timeline>> TimelinesFor(Archive& archive,
                                                   const std::string& subject) {
  ASSIGN_OR_RETURN(const Archive::Sightings* finding, archive.Match(subject));
  if (finding != nullptr) {
    ASSIGN_OR_RETURN(Timeline timeline, TimelineOf(archive, *finding));
    return std::vector{std::move(timeline)};
  }
  ASSIGN_OR_RETURN(const auto program, archive.MatchProgram(subject));
  if (program) return TimelinesOf(archive, program->name);
  return NoSuchSubject(archive, subject);
}

absl::StatusOr<Exit> ExecuteHistory(const HistoryOptions& options) {
  ASSIGN_OR_RETURN(const auto archive,
                   Archive::Read(ReaderFor(options.common)));
  if (options.subject.empty()) {
    ASSIGN_OR_RETURN(const News news, NewsOf(*archive));
    std::cout << (options.common.json ? NewsJson(news)
                                      : Printable(NewsText(news)));
    return Exit::kClean;
  }
  ASSIGN_OR_RETURN(const auto timelines,
                   TimelinesFor(*archive, options.subject));
  if (options.common.json) {
    std::cout << TimelinesJson(timelines);
    return Exit::kClean;
  }
  Strings texts;
  std::ranges::transform(timelines, std::back_inserter(texts), TimelineText);
  Print(texts.empty() ? "Only a merged campaign has it, so it has no history.\n"
                      : absl::StrJoin(texts, "\n"));
  return Exit::kClean;
}

}  // namespace

void AddHistoryCommand(CommandLine& line) {
  auto [flags, options] = line.Add<HistoryOptions>(
      "history", "Say since when a finding or a program fails, and how often",
      ExecuteHistory);
  AddStateFlag(flags, options.common);
  flags.Text("subject", options.subject, "FINDING|PROGRAM",
             "Without one: what is new, fixed or flaky in recent campaigns");
  AddJsonFlag(flags, options.common);
  flags.Example("history 131a");
}

}  // namespace reprofarm
