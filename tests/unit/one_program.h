#pragma once

#include <gtest/gtest.h>

#include "programs/finder.h"

namespace reprofarm {

inline constexpr char kEmptyMain[] = "\nint main(void) { return 0; }\n";

// Reads `text` as the file `name` of a folder that also holds `beside`.
// NotFound, with the reason, if it is passed over.
inline absl::StatusOr<v1::Program> ReadProgram(
    const std::string& name, const std::string& text,
    std::map<std::string, std::string> beside = {}) {
  const TempFolder folder =
      TempFolder::Make(::testing::TempDir(), "program").value();
  beside[name] = text;
  for (const auto& [path, content] : beside) {
    EXPECT_EQ(WriteFile(folder.path() / path, content), absl::OkStatus());
  }
  absl::StatusOr<v1::Program> found = absl::NotFoundError("no program");
  const absl::Status status =
      FindPrograms({.paths = {folder.path() / name}},
                   {.program =
                        [&](const PackedProgram& packed) {
                          found = packed.program;
                          return absl::OkStatus();
                        },
                    .passed_over =
                        [&](const v1::PassedOver& passed) {
                          found = absl::NotFoundError(passed.reason());
                        }});
  if (!status.ok()) return status;
  return found;
}

}  // namespace reprofarm
