#pragma once

#include <compare>
#include <cstdint>

namespace reprofarm {

// A number that cannot be mixed up with one of another `Tag`.
template <typename Tag>
struct Id {
  std::uint64_t value = 0;
  friend auto operator<=>(Id, Id) = default;
};

}  // namespace reprofarm
