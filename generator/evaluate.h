#pragma once

#include <map>
#include <optional>

#include "generator/model.h"

namespace reprofarm::generator {

// What a case's variables hold in the end. Each is summed up as the total of
// `(i + 1) * (re + kImaginaryWeight * im)` over its elements.
using Sums = std::map<VariableId, std::int64_t>;
inline constexpr int kImaginaryWeight = 3;

// Nothing if the case is illegal, has a race or undefined behaviour, rounds, or
// computes one thing with shared memory and another with separate copies.
std::optional<Sums> Evaluate(Api api, const Case& one);

}  // namespace reprofarm::generator
