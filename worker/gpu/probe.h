#pragma once

#include <string>

#include "worker/gpu/api.h"

namespace reprofarm {

// Checks that every visible GPU returns the bytes it is given, and reports in
// one line of JSON, without a newline:
//   {"driver":"...","devices":[{"name":"...","arch":"...","uuid":"...","error":""}]}
// A failing GPU keeps its place in the list and has the cause in "error".
std::string ProbeGpus(const GpuApi& api);

}  // namespace reprofarm
