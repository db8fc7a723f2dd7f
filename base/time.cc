#include "base/time.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "re2/re2.h"

namespace reprofarm {

Instant Now() {
  return std::chrono::floor<Duration>(std::chrono::steady_clock::now());
}

std::int64_t UnixMillis() {
  return std::chrono::floor<Duration>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

absl::StatusOr<Duration> ParseDuration(absl::string_view text) {
  static const RE2 kDays(R"((\d{1,4})d(.*))");
  std::string rest = absl::StrReplaceAll(absl::AsciiStrToLower(text),
                                         {{" ", ""}, {"min", "m"}});
  int days = 0;
  if (std::string after; RE2::FullMatch(rest, kDays, &days, &after)) {
    rest = after.empty() ? "0" : after;
  }
  absl::Duration parsed;
  if (absl::ParseDuration(rest, &parsed)) {
    parsed += absl::Hours(24 * days);
    if (parsed >= absl::Milliseconds(1) && parsed <= absl::Hours(24 * 365)) {
      return absl::ToChronoMilliseconds(parsed);
    }
  }
  return BadInput("\"", text,
                  "\" is not a duration; write one like 30s, 5m or 1h30m, "
                  "from 1ms up to 365d");
}

std::string FormatDuration(Duration duration) {
  const Duration unit = duration < 1s    ? 1ms
                        : duration < 10s ? 100ms
                        : duration < 1h  ? Duration(1s)
                                         : Duration(1min);
  if (duration == 0ms) return "0s";
  return absl::FormatDuration(absl::FromChrono(duration / unit * unit));
}

std::string TimeText(std::int64_t unix_ms) {
  return absl::FormatTime("%F %R", absl::FromUnixMillis(unix_ms),
                          absl::LocalTimeZone());
}

}  // namespace reprofarm
