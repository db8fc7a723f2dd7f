#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/environment.h"
#include "core/matrix.h"

namespace reprofarm {
namespace {

constexpr std::size_t kBarWidth = 20;

std::string Describe(const Progress& progress,
                     const std::vector<PoolStatus>& pools) {
  using enum Verdict;
  const Tally& settled = progress.settled;
  std::string text =
      absl::StrCat(settled.Total(), "/", progress.total, " cells");
  const std::uint64_t failing = settled[kConfirmed] + settled[kInferred] +
                                settled[kErratic] + settled[kConditional] +
                                settled[kIntermittent];
  if (failing > 0) absl::StrAppend(&text, ", ", failing, " failing");
  if (progress.confirming > 0)
    absl::StrAppend(&text, ", ", progress.confirming, " confirming");
  int workers = 0;
  PilotCounts queued;
  for (const PoolStatus& pool : pools) {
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
  return text;
}

std::size_t Columns() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0
             ? size.ws_col
             : 80;
}

}  // namespace

void Print(const std::string& text) { std::cout << Printable(text); }

void Announce(const v1::Campaign& campaign, bool resumed, const State& state,
              Console& console) {
  std::uint64_t programs = 0;
  for (const v1::KindCount& count : campaign.kinds())
    programs += count.programs();
  console.Say(absl::StrCat(resumed ? "resuming campaign " : "new campaign ",
                           campaign.name(), ": ", Count(programs, "program"),
                           ", ", Count(campaign.variants_size(), "variant"),
                           ", ", Count(CountCells(campaign), "cell")));
  for (const v1::PassedOver& passed : campaign.passed_over()) {
    if (passed.error())
      console.Say(Notice{Notice::kWarning, "not run: " + passed.reason()});
  }
  for (const v1::Platform& platform : campaign.platforms()) {
    if (!platform.manual()) continue;
    console.Say(absl::StrCat(
        "on each node of ", platform.name(), ", start: ",
        ShellJoin({SiblingProgram("reprofarm"), "worker", "--state",
                   state.folder(), "--platform", platform.name()})));
  }
}

Console::Console()
    : terminal_(isatty(STDERR_FILENO) == 1 && GetEnv("TERM") != "dumb") {}

void Console::Clear() {
  if (terminal_ && !std::exchange(shown_, "").empty()) std::cerr << "\r\x1b[K";
}

void Console::Say(const Notice& notice) {
  Clear();
  const std::string text = Indent(Printable(notice.text), "    ");
  std::cerr << (notice.level == Notice::kWarning ? "warning: " : "") +
                   text.substr(std::min<std::size_t>(4, text.size()));
}

void Console::Log(Notice notice) {
  notice.text.insert(
      0, absl::FormatTime("%F %T ", absl::Now(), absl::LocalTimeZone()));
  Say(notice);
}

void Console::Show(const Progress& progress,
                   const std::vector<PoolStatus>& pools) {
  const Instant now = Now();
  const Duration elapsed = now - started_;
  if (now - shown_at_ <
      (terminal_ ? 100ms : std::clamp<Duration>(elapsed / 10, 5s, 5min)))
    return;
  shown_at_ = now;
  const std::string text = Printable(Describe(progress, pools));
  const std::string time =
      FormatDuration(std::chrono::floor<std::chrono::seconds>(elapsed));
  if (terminal_) {
    const std::size_t full = kBarWidth * progress.settled.Total() /
                             std::max<std::uint64_t>(progress.total, 1);
    const std::string line =
        absl::StrCat("[", std::string(full, '#'),
                     std::string(kBarWidth - full, '-'), "] ", time, " ", text);
    std::cerr << "\r" + line.substr(0, Columns() - 1) + "\x1b[K";
  } else if (text != shown_) {
    std::cerr << absl::StrCat(time, ": ", text, "\n");
  }
  shown_ = text;
}

}  // namespace reprofarm
