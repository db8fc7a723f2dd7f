#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace reprofarm {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""min;
using std::chrono_literals::operator""h;

using Duration = std::chrono::milliseconds;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

// A monotonic clock, for measuring intervals. Do not store its values or send
// them to another process.
Instant Now();

// The wall clock, for timestamps, in milliseconds since 1970.
std::int64_t UnixMillis();

// Reads "90s", "1h30m", "2d" or "500ms". A bare number is refused, since Slurm
// would read it as minutes and a shell as seconds.
absl::StatusOr<Duration> ParseDuration(absl::string_view text);

// Rounded for people: "250ms", "1.5s", "2m10s", "6h".
std::string FormatDuration(Duration duration);

// Local time, to the minute.
std::string TimeText(std::int64_t unix_ms);

}  // namespace reprofarm
