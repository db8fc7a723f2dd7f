#include "report/text/dry_run.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/site/matrix.h"
#include "report/text/list.h"
#include "report/text/table.h"

namespace reprofarm {
namespace {

std::string MatrixText(const v1::Campaign& campaign) {
  std::vector<Strings> table = {
      {"platform", "gpu", "toolchain", "mode", "options", "cells"}};
  for (int i = 0; i < campaign.variants_size(); ++i) {
    const VariantView view(campaign, i);
    std::uint64_t cells = 0;
    for (const v1::KindCount& count : campaign.kinds()) {
      if (view.RecipeFor(count.kind()) != nullptr) cells += count.programs();
    }
    table.push_back({view.platform.name(), view.platform.gpu(),
                     view.toolchain.name(), view.variant.mode(), view.Options(),
                     IsTimed(campaign) ? "open" : absl::StrCat(cells)});
  }
  return Table(table);
}

}  // namespace

std::string SizeText(const v1::Campaign& campaign) {
  const std::string variants = Count(campaign.variants_size(), "variant");
  const v1::Generation& generation = campaign.generation();
  if (IsTimed(campaign)) {
    return absl::StrCat(
        generation.generator().name(), " from seed ", generation.first_seed(),
        " for ", FormatDuration(Duration(generation.for_ms())), ", ", variants);
  }
  return absl::StrCat(Count(CountPrograms(campaign), "program"), ", ", variants,
                      ", ", Count(CountCells(campaign), "cell"));
}

std::string PlanText(const v1::Campaign& campaign,
                     const std::vector<v1::Program>& programs,
                     const RuntimeDirOf& runtime_dir) {
  std::string text =
      absl::StrCat(SizeText(campaign), "\n\n", MatrixText(campaign),
                   PassedOverText(campaign),
                   "\nCommands, for the first program of each kind (--json "
                   "gives every cell's):\n");
  for (int i = 0; i < campaign.variants_size(); ++i) {
    const VariantView view(campaign, i);
    absl::StrAppend(&text, "\n", view.Label(), "\n");
    for (const v1::KindCount& count : campaign.kinds()) {
      if (view.RecipeFor(count.kind()) == nullptr) continue;
      const v1::Program& program =
          *std::ranges::find_if(programs, [&](const v1::Program& one) {
            return SameKind(one.kind(), count.kind());
          });
      const Strings commands =
          PasteableCommands(view, program, runtime_dir(view, count.kind()));
      absl::StrAppend(&text, "  # ", program.id(), " (", Describe(count.kind()),
                      ")\n", Indent(absl::StrJoin(commands, "\n"), "  "));
    }
  }
  if (absl::StrContains(text, "{runtime_dir}")) {
    absl::StrAppend(&text,
                    "\n{runtime_dir} stands for the folder of the compiler's "
                    "runtime, which is known only after its setup has run.\n");
  }
  return text;
}

std::vector<Strings> PlanRows(const v1::Campaign& campaign,
                              const std::vector<v1::Program>& programs,
                              const RuntimeDirOf& runtime_dir) {
  std::vector<Strings> rows = {
      {"program", "toolchain", "platform", "mode", "options", "commands"}};
  for (const v1::Program& program : programs) {
    for (int i = 0; i < campaign.variants_size(); ++i) {
      const VariantView view(campaign, i);
      if (view.RecipeFor(program.kind()) == nullptr) continue;
      const Strings commands =
          PasteableCommands(view, program, runtime_dir(view, program.kind()));
      rows.push_back({program.id(), view.toolchain.name(), view.platform.name(),
                      view.variant.mode(), view.Options(),
                      absl::StrJoin(commands, "\n")});
    }
  }
  return rows;
}

}  // namespace reprofarm
