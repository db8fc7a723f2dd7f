#pragma once

#include "report/reader.h"

namespace reprofarm {

// A bash script that builds and runs `program` from the folder `sources` beside
// it, as `cell` did. It exits 1 while the failure is there, 0 once it is gone,
// and 125 if it cannot tell, which is what `git bisect run` expects.
std::string ReproduceScript(const VariantView& view, const Judged& judged,
                            const Cell& cell, const std::string& sources);

// The file that a script for a program without a build needs beside it.
inline constexpr char kPtxLauncher[] = "launch_ptx.c";

}  // namespace reprofarm
