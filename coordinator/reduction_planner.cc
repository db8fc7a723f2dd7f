#include "coordinator/reduction_planner.h"

#include "core/findings.h"

namespace reprofarm {
namespace {

constexpr std::size_t kPerGroup = 3;

}  // namespace

ReductionPlanner::ReductionPlanner(const v1::CampaignRecord& record) {
  for (const v1::Reduction& reduction : record.reductions()) OnEnded(reduction);
}

void ReductionPlanner::OnEnded(const v1::Reduction& reduction) {
  choices_[reduction.finding()][reduction.program()] = {reduction.variant(),
                                                        /*ended=*/true};
}

std::optional<v1::ReductionOrder> ReductionPlanner::Consider(
    const v1::Campaign& campaign, const Confirmed& cell,
    const std::string& program_id) {
  const v1::Reducing& reducing = campaign.reducing();
  const std::string finding =
      FindingId(VariantView(campaign, cell.key.variant).toolchain.family(),
                cell.assessment, program_id);
  if (!Contains(reducing.findings(), finding) &&
      (!reducing.all() || Contains(reducing.known(), finding)))
    return std::nullopt;
  std::map<std::uint64_t, Choice>& chosen = choices_[finding];
  if (chosen.size() < (cell.assessment.grouped ? kPerGroup : 1))
    chosen.try_emplace(cell.key.program, Choice{cell.key.variant});
  const auto choice = chosen.find(cell.key.program);
  if (choice == chosen.end() || choice->second.ended ||
      choice->second.variant != cell.key.variant)
    return std::nullopt;
  v1::ReductionOrder order;
  order.set_finding(finding);
  order.set_outcome(cell.assessment.outcome);
  order.set_signature(cell.assessment.signature);
  order.set_time_ms(reducing.time_ms());
  return order;
}

}  // namespace reprofarm
