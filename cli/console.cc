#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/environment.h"
#include "core/secrets.h"
#include "report/text/dry_run.h"

namespace reprofarm {
namespace {

constexpr std::size_t kBarWidth = 20;

std::string ProgressLine(const Coordinator& coordinator, CampaignId id) {
  const Scheduler& scheduler = coordinator.scheduler();
  const Progress& progress = scheduler.ProgressOf(id);
  const Tally& settled = progress.settled;
  const CampaignWork& work = scheduler.WorkOf(id);
  // If it was started for investigations alone, it does not count its cells.
  const bool counts_cells = work.extent() == Extent::kWhole;
  std::string text =
      !counts_cells ? ""
      : IsTimed(work.campaign())
          ? ", " + Count(settled.Total(), "cell")
          : absl::StrCat(", ", settled.Total(), "/", progress.total, " cells");
  if (counts_cells && settled.Failed() > 0)
    absl::StrAppend(&text, ", ", settled.Failed(), " failed");
  if (progress.confirming > 0)
    absl::StrAppend(&text, ", ", progress.confirming, " being confirmed");
  Strings investigations;
  for (const auto& [kind, count] :
       coordinator.campaigns().InvestigationsOf(id).CountRunning())
    investigations.push_back(absl::StrCat(count, " to ", kind));
  if (!investigations.empty())
    absl::StrAppend(&text, ", investigating (",
                    absl::StrJoin(investigations, ", "), ")");
  int workers = 0;
  PilotCounts queued;
  for (const PoolStatus& pool : scheduler.Pools()) {
    workers += pool.workers;
    queued.pending += pool.pilots.pending;
    if (!pool.pilots.reason.empty())
      queued.reason = " (" + pool.pilots.reason + ")";
  }
  absl::StrAppend(&text, ", ", Count(workers, "worker"));
  if (queued.pending > 0) {
    absl::StrAppend(&text, ", ", Count(queued.pending, "pilot"), " queued",
                    queued.reason);
  }
  return text.substr(2);
}

double ShareDone(const Scheduler& scheduler, CampaignId id) {
  // Nobody can tell how long investigations will take.
  if (scheduler.WorkOf(id).extent() != Extent::kWhole) return 1;
  const Progress& progress = scheduler.ProgressOf(id);
  const Duration limit(scheduler.WorkOf(id).campaign().generation().for_ms());
  const double share =
      limit > 0ms
          ? std::chrono::duration<double>(
                scheduler.WorkOf(id).budget().spent().worked) /
                limit
          : static_cast<double>(progress.settled.Total()) /
                static_cast<double>(std::max<std::uint64_t>(progress.total, 1));
  return std::min(share, 1.0);
}

std::size_t Columns() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0
             ? size.ws_col
             : 80;
}

}  // namespace

void Print(const std::string& text) { std::cout << Printable(text); }

std::string RenamedText(const std::string& name, const std::string& lasting) {
  return absl::StrCat("the earlier campaign ", name, " is kept as ", lasting);
}

void Announce(const v1::Campaign& campaign, const v1::Admission& admission,
              bool asked_to_resume, const State& state, Console& console) {
  if (asked_to_resume && !admission.resumed()) {
    console.Say(
        "there is nothing to resume: no unfinished campaign has the same "
        "programs, headers, compilers and settings");
  }
  console.Say(
      absl::StrCat(admission.resumed() ? "resuming campaign " : "new campaign ",
                   campaign.name(), ": ", SizeText(campaign)));
  if (admission.kept_cells() > 0) {
    console.Say(absl::StrCat(
        "keeping the results of ", Count(admission.kept_cells(), "cell"),
        ", the oldest from ", TimeText(admission.kept_since_ms()),
        "; --fresh runs them anew"));
  }
  if (admission.cells_affected_by_limits() > 0) {
    console.Say(
        absl::StrCat("its time limits have changed, so ",
                     Count(admission.cells_affected_by_limits(), "cell"),
                     " must be tried again"));
  } else if (admission.has_cells_affected_by_limits()) {
    console.Say("its time limits have changed, which affects no result so far");
  }
  if (admission.older_presets()) {
    console.Say(
        "another release began it, so it keeps the recipes and message rules "
        "that it had then");
  }
  if (!admission.renamed().empty())
    console.Say(RenamedText(campaign.name(), admission.renamed()));
  for (const v1::PassedOver& passed : campaign.passed_over()) {
    if (passed.error())
      console.Say(Notice{Notice::kWarning, "not run: " + passed.reason()});
  }
  for (const v1::Platform* platform : WorkerPlatforms(campaign)) {
    if (!platform->manual()) continue;
    console.Say(absl::StrCat(
        "on each node of ", platform->name(), ", start: ",
        ShellJoin({SiblingProgram("reprofarm"), "worker", "--state",
                   state.folder(), "--platform", platform->name()})));
  }
}

Console::Console()
    : terminal_(isatty(STDERR_FILENO) == 1 && GetEnv("TERM") != "dumb") {}

void Console::Clear() {
  if (terminal_ && !std::exchange(shown_, "").empty()) std::cerr << "\r\x1b[K";
}

void Console::Say(const Notice& notice) {
  Clear();
  const std::string text =
      Indent(Printable(Secrets::OfProcess().Hide(notice.text)), "    ");
  std::cerr << (notice.level == Notice::kWarning ? "warning: " : "") +
                   text.substr(std::min<std::size_t>(4, text.size()));
}

void Console::Log(Notice notice) {
  notice.text.insert(
      0, absl::FormatTime("%F %T ", absl::Now(), absl::LocalTimeZone()));
  Say(notice);
}

void Console::Show(const Coordinator& coordinator, CampaignId id) {
  const Instant now = Now();
  const Duration elapsed = now - started_;
  if (now - shown_at_ <
      (terminal_ ? 100ms : std::clamp<Duration>(elapsed / 10, 5s, 5min)))
    return;
  shown_at_ = now;
  const std::string text = Printable(ProgressLine(coordinator, id));
  const std::string time =
      FormatDuration(std::chrono::floor<std::chrono::seconds>(elapsed));
  const double share = ShareDone(coordinator.scheduler(), id);
  const std::optional<Duration> left =
      std::ranges::any_of(
          coordinator.scheduler().Pools(),
          [](const PoolStatus& pool) { return pool.workers > 0; })
          ? estimate_.Left(share, now)
          : std::nullopt;
  const std::string rest =
      left ? ", about " + FormatDuration(*left) + " left" : "";
  if (terminal_) {
    // Once the cells are done, a full bar would say that all is.
    const auto full = static_cast<std::size_t>(kBarWidth * share);
    const std::string bar =
        share >= 1 ? ""
                   : absl::StrCat("[", std::string(full, '#'),
                                  std::string(kBarWidth - full, '-'), "] ");
    const std::string line = absl::StrCat(bar, time, rest, ": ", text);
    std::cerr << "\r" + line.substr(0, Columns() - 1) + "\x1b[K";
  } else if (text != shown_) {
    std::cerr << absl::StrCat(time, ": ", text, rest, "\n");
  }
  shown_ = text;
}

}  // namespace reprofarm
