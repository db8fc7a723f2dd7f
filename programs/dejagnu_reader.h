#pragma once

#include "programs/draft.h"

namespace reprofarm {

// Reads the main file's dg- directives, if it has any or lies in a DejaGnu test
// suite. NotFound: the test is not meant to run. Other errors name the line.
absl::Status ReadDejaGnu(SourceTree& tree, Draft& draft);

}  // namespace reprofarm
