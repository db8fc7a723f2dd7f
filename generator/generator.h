// The built-in generators `openmp` and `openacc`; docs/generators.md.
#pragma once

#include <string>
#include <vector>

#include "generator/model.h"

namespace reprofarm::generator {

// Raise it with any change to what a seed gives.
inline constexpr int kVersion = 1;
inline constexpr int kDefaultSize = 3;
inline constexpr int kLargestSize = 200;

// What a user can switch off.
const std::vector<std::string>& FeatureNames();

struct Blueprint {
  Api api = Api::kOpenMp;
  std::uint64_t seed = 0;
  int size = kDefaultSize;
  std::vector<std::string> without;
};

// A legal model, the same on every machine.
Model Invent(const Blueprint& blueprint);

// The source of a legal model, with `title` as its first comment unless empty.
std::string Write(const Model& model, bool fortran, const std::string& title);

// What a correct run prints.
inline constexpr char kSuccess[] = "failures=0";

struct Change {
  Model model;
  // If it takes out one clause or adds one, which: "without-simd".
  std::string control;
  // False for a change that serves only as a control.
  bool shrinks = true;
};

// The legal models one change away, those that take away most first. Following
// the ones that shrink always comes to an end.
std::vector<Change> Changes(const Model& model);

}  // namespace reprofarm::generator
