#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace reprofarm {

// A value is described by its placeholder in --help: "DIR", "FILE", or in lower
// case the words that it may be, as in "bash|zsh".
struct FlagSyntax {
  // With its dashes.
  std::string name;
  std::string help;
  // Empty if the flag takes none.
  std::string value;
};

struct CommandSyntax {
  std::string name;
  std::string help;
  std::vector<FlagSyntax> flags;
  // The values that follow no flag, in order.
  std::vector<std::string> operands;
  std::vector<CommandSyntax> commands;
};

// A script that teaches `shell` the program's commands, and their flags.
// Bad input for a shell other than bash and zsh.
absl::StatusOr<std::string> CompletionScript(const std::string& shell,
                                             const CommandSyntax& program);

}  // namespace reprofarm
