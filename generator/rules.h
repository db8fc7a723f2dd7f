#pragma once

#include "generator/model.h"

namespace reprofarm::generator {

// True if the kernel's directives nest as the specification allows, each
// iteration runs once, and no two iterations conflict. It does not look at
// where the data are.
bool WellFormed(Api api, const Case& owner, const Kernel& kernel);

}  // namespace reprofarm::generator
