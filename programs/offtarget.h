// The conventions of the OffTarget project's reproducers.
#pragma once

#include "programs/draft.h"

namespace reprofarm {

// Reads the title, and the bullets "expected" and "build flags", from the
// comments above the main file's first statement.
absl::Status ReadOffTargetHeader(Draft& draft);

// Splits the main file at its "!@file NAME" or "//@file NAME" lines, if any.
absl::Status SplitParts(Draft& draft);

}  // namespace reprofarm
