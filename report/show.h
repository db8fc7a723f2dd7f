#pragma once

#include "report/reader.h"

namespace reprofarm {

// The matrix, expected against observed, the attempts and the commands of one
// program. With a `finding`, the evidence is that finding's.
std::string ProgramText(const v1::Campaign& campaign, const Judged& judged,
                        const std::string& finding);

}  // namespace reprofarm
