#pragma once

#include "report/reader.h"

namespace reprofarm {

// Compilers down, GPUs and modes across. An asterisk marks `finding`.
std::string MatrixText(const v1::Campaign& campaign,
                       const std::vector<Cell>& cells,
                       const std::string& finding);

std::string AttemptsText(const Attempts& attempts);
Strings ExpectedText(const VariantView& view, const v1::Program& program,
                     const v1::Attempt& attempt);
std::string ObservedText(const v1::Attempt& attempt);

// The matrix, expected against observed, the attempts and the commands of one
// program. With a `finding`, the evidence is that finding's.
std::string ProgramText(const v1::Campaign& campaign, const Judged& judged,
                        const std::string& finding);

}  // namespace reprofarm
