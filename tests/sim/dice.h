#pragma once

#include <cstdint>
#include <random>

namespace reprofarm {

// The standard's distributions differ between libraries, and a seed must mean
// the same everywhere.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  // Both ends included.
  int Between(int low, int high) {
    return low + static_cast<int>(engine_() %
                                  static_cast<std::uint64_t>(high - low + 1));
  }

  bool Chance(double probability) {
    return static_cast<double>(engine_() >> 11) * 0x1p-53 < probability;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace reprofarm
