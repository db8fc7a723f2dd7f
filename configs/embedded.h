#pragma once

#include <map>
#include <string>
#include <string_view>

namespace reprofarm {

// The presets and canaries built into the binary, by path below configs/.
const std::map<std::string, std::string_view>& EmbeddedFiles();

}  // namespace reprofarm
