#pragma once

#include "base/runner.h"

namespace reprofarm {

// A clean environment with the bash script `setup` applied.
//
// Of this process's variables it keeps the basic ones and those that match a
// glob in `inherit`. The script can read the others, but they go no further.
// With no script, the compiler is the user's shell's own, so the shell's
// library and include paths stay too.
absl::StatusOr<Environment> RunSetup(const std::string& setup,
                                     const Strings& inherit, Runner& runner);

}  // namespace reprofarm
