// Programs that come from a generator and a seed.
#pragma once

#include <optional>

#include "base/runner.h"
#include "generator/generator.h"
#include "programs/assemble.h"

namespace reprofarm {

// Each seed gives one program of each of the campaign's kinds, in their order.
// This one has no files yet.
v1::Program GeneratedStub(const v1::Campaign& campaign, std::uint64_t index);

// What a built-in generator makes its model from; nothing for an external one,
// or another version.
std::optional<generator::Blueprint> BlueprintOf(const v1::Origin& origin);

// Gives a stub its files and seals it. An external generator runs in `folder`,
// which must be new.
absl::StatusOr<PackedProgram> Generate(const v1::Program& stub,
                                       const v1::Generation& generation,
                                       const fs::path& folder, Runner& runner);

// `packed` with another text for the file `path`, sealed.
PackedProgram WithSource(PackedProgram packed, const std::string& path,
                         const std::string& text);

}  // namespace reprofarm
