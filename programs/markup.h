// The `farm-` comments; docs/programs.md lists them.
#pragma once

#include "programs/draft.h"

namespace reprofarm {

// Applies one key, written without "farm-": "expect", "flags[gcc]".
absl::Status ApplyMarkup(const std::string& key, const std::string& value,
                         const Strings& families, SourceTree& tree,
                         Draft& draft);

// Applies the comments of the main file. Errors name the file and line.
absl::Status ReadMarkup(const Strings& families, SourceTree& tree,
                        Draft& draft);

}  // namespace reprofarm
