#include "worker/gpu/api.h"

#include <algorithm>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace reprofarm {

std::string FormatGpuUuid(const GpuUuid& uuid) {
  const std::string hex = absl::BytesToHexString({uuid.data(), uuid.size()});
  return absl::StrCat("GPU-", hex.substr(0, 8), "-", hex.substr(8, 4), "-",
                      hex.substr(12, 4), "-", hex.substr(16, 4), "-",
                      hex.substr(20));
}

std::string TextIn(std::span<const char> buffer) {
  return {buffer.begin(), std::ranges::find(buffer, '\0')};
}

std::string FirstLineOf(const char* path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  absl::StripAsciiWhitespace(&line);
  return line;
}

absl::Status GpuCallError(const char* call, const char* name, int code) {
  return absl::InternalError(absl::StrCat(
      call, ": ", name != nullptr ? name : "unknown error", ", ", code));
}

absl::Status GpuUnavailable(const std::string& summary,
                            const absl::Status& cause) {
  return absl::UnavailableError(
      absl::StrCat(summary, " (", cause.message(), ")"));
}

}  // namespace reprofarm
