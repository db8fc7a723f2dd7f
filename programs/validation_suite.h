#pragma once

#include <vector>

#include "programs/draft.h"

namespace reprofarm {

// Applies the conventions of OpenMP_VV and its kin, if one of `files` is such a
// suite's header: the skip status, variables in file names, and version
// folders.
void ReadValidationSuite(const std::vector<SourcePtr>& files, Draft& draft);

}  // namespace reprofarm
