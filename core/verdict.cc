#include "core/verdict.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/outcome.h"

namespace reprofarm {
namespace {

// The search for a second node with the failing node's driver ends here.
constexpr std::size_t kMostNodesTried = 4;
// A cell's samples come in this many tasks, or more if they would be longer.
constexpr int kSampleTasks = 8;
constexpr int kMostSamplesPerTask = 100;
constexpr int kMostHangsSampled = 3;
// Among many samples, a rare failure falls all on one side by luck. A factor is
// named only if that is less likely than this.
constexpr double kMostLuck = 0.001;

bool Counts(const v1::Attempt& attempt) {
  return attempt.outcome() != v1::INFRASTRUCTURE && !attempt.set_aside();
}

// A program that finishes in most of the limit is slow, and does not hang.
bool IsMerelySlow(const v1::Attempt& hang, const Attempts& attempts) {
  return std::ranges::any_of(attempts, [&](const v1::Attempt& other) {
    const std::int64_t took =
        hang.outcome() == v1::HANG ? other.run_ms() : other.build_ms();
    return Counts(other) && other.outcome() != hang.outcome() &&
           2 * took > hang.limit_ms();
  });
}

struct NodeRecord {
  int Tried() const { return tried[v1::SHORT] + tried[v1::DEEP]; }

  int Sampled() const { return sampled[v1::SHORT] + sampled[v1::DEEP]; }

  std::array<int, 2> tried{};
  std::array<int, 2> sampled{};
  int evidence = 0;
  std::string driver;
};

// A cell's attempts, counted in the ways that the rules ask about.
struct Census {
  Census(const Attempts& attempts, const VerdictRules& rules)
      : several(rules.nodes > 1) {
    const std::vector<bool> is_evidence = Evidence(attempts);
    for (int i = 0; i < attempts.size(); ++i) {
      if (Counts(attempts[i])) Add(attempts[i], is_evidence[i]);
    }
    if (first_failure == nullptr) return;
    const v1::Outcome lead =
        (failures.empty() ? first_failure : failures[0])->outcome();
    rebuild = IsBuildFailure(lead);
    runs = rebuild || IsHang(lead) ? 1 : rules.confirm.runs();
  }

  void Add(const v1::Attempt& attempt, bool is_evidence) {
    const v1::Setting& setting = attempt.setting();
    const int shape = attempt.shape() == v1::DEEP ? v1::DEEP : v1::SHORT;
    const bool failed = IsFailure(attempt.outcome());
    if (first == nullptr) first = &attempt;
    const bool suspicion = failed && first_failure == nullptr;
    if (suspicion) first_failure = &attempt;
    hung |= IsHang(attempt.outcome());
    unbuilt |= !attempt.ran();
    hangs += attempt.sample() && attempt.outcome() == v1::HANG ? 1 : 0;
    if (attempt.sample()) {
      ++sampled[shape];
      ++nodes[setting.node()].sampled[shape];
    }
    // Samples are evidence, but take the place of no confirming run.
    if (!attempt.sample() || suspicion) {
      const int counted = attempt.sample() ? v1::SHORT : shape;
      ++tried[counted];
      ++nodes[setting.node()].tried[counted];
    }
    nodes[setting.node()].driver = setting.driver();
    if (!is_evidence) return;
    ++evidence;
    ++evidence_in[shape];
    ++nodes[setting.node()].evidence;
    if (attempt.sample()) {
      ++samples;
      failed_samples += failed ? 1 : 0;
    }
    if (!failed) {
      passing_drivers.insert(setting.driver());
      passing_nodes.insert(setting.node());
      return;
    }
    failures.push_back(&attempt);
    ++alike[{attempt.outcome(), attempt.signature()}];
    ++failed_in[shape];
    failing_nodes.insert(setting.node());
    failing_drivers.insert(setting.driver());
  }

  const std::string& Home() const { return first_failure->setting().node(); }
  int Sampled() const { return sampled[v1::SHORT] + sampled[v1::DEEP]; }
  int Failures() const { return static_cast<int>(failures.size()); }
  bool Disagree() const { return !failures.empty() && Failures() < evidence; }
  bool BothShapesFail() const {
    return failed_in[v1::SHORT] > 0 && failed_in[v1::DEEP] > 0;
  }
  // One node cannot be the whole cause.
  bool Spread() const {
    return several ? failing_nodes.size() > 1 : failures.size() > 1;
  }
  bool DriverSeparates() const {
    return failing_drivers.size() == 1 && !passing_drivers.empty() &&
           passing_drivers != failing_drivers;
  }

  const bool several;
  // Attempts in each confirming environment.
  int runs = 1;
  bool rebuild = false;
  const v1::Attempt* first = nullptr;
  // It need not be evidence.
  const v1::Attempt* first_failure = nullptr;
  bool hung = false;
  bool unbuilt = false;
  // Among the samples.
  int hangs = 0;
  std::map<std::string, NodeRecord> nodes;
  std::array<int, 2> tried{};
  std::array<int, 2> sampled{};

  // The rest counts evidence only.
  int evidence = 0;
  int samples = 0;
  int failed_samples = 0;
  std::map<std::pair<v1::Outcome, absl::string_view>, int> alike;
  std::vector<const v1::Attempt*> failures;
  std::array<int, 2> evidence_in{};
  std::array<int, 2> failed_in{};
  NodeSet failing_nodes;
  NodeSet passing_nodes;
  std::set<std::string> failing_drivers;
  std::set<std::string> passing_drivers;
};

// The node that has done most, and so is likely to hold the build.
std::string Busiest(const Census& census) {
  std::string best = census.Home();
  for (const auto& [node, record] : census.nodes) {
    if (record.tried[v1::SHORT] > census.nodes.at(best).tried[v1::SHORT]) {
      best = node;
    }
  }
  return best;
}

// A lone failing node might be bad, or might be the only one with its driver.
bool NeedsSameDriver(const Census& census, const VerdictRules& rules) {
  if (census.failing_nodes.size() != 1 ||
      census.Failures() < rules.confirm.many() ||
      census.nodes.size() >= std::min(rules.nodes, kMostNodesTried)) {
    return false;
  }
  const std::string& driver = *census.failing_drivers.begin();
  return std::ranges::count_if(census.nodes, [&](const auto& node) {
           return node.second.driver == driver;
         }) == 1;
}

bool PlanSamples(const Census& census, const VerdictRules& rules,
                 Assessment& cell) {
  const v1::Attempt& first = *census.first;
  // Each hang costs a whole time limit, and a few in a row have told the rate.
  if (census.hangs >= kMostHangsSampled && census.hangs == census.Sampled())
    return false;
  if (census.Sampled() >= rules.confirm.samples() || census.unbuilt ||
      (first.outcome() != v1::PASS && !IsFailure(first.outcome())))
    return false;
  if (!census.several) return true;
  cell.shun = std::ranges::max_element(census.nodes, {}, [](const auto& node) {
                return node.second.Sampled();
              })->first;
  // A second node is sought for the second half, if none has come by itself.
  if (census.nodes.size() == 1 &&
      2 * census.Sampled() >= rules.confirm.samples())
    cell.avoid = {cell.shun};
  return true;
}

// Each node's samples alternate between the shapes of build directory, so that
// neither looks like a factor by chance.
Step SampleStep(Census& census, const VerdictRules& rules,
                const std::string& node) {
  const int wanted = rules.confirm.samples();
  const std::array<int, 2>& here = census.nodes[node].sampled;
  const bool deep = std::pair(here[v1::DEEP], census.sampled[v1::DEEP]) <
                    std::pair(here[v1::SHORT], census.sampled[v1::SHORT]);
  return {
      .shape = deep ? v1::DEEP : v1::SHORT,
      .runs = std::clamp(std::min((wanted + kSampleTasks - 1) / kSampleTasks,
                                  wanted - census.Sampled()),
                         1, kMostSamplesPerTask),
      .sample = true};
}

Stage Plan(const Census& census, const VerdictRules& rules, Assessment& cell) {
  if (census.first == nullptr) return Stage::kFirstRun;
  if (PlanSamples(census, rules, cell)) return Stage::kSamples;
  if (census.first_failure == nullptr) return Stage::kDone;
  // Once failures lie on both sides of every factor, more cannot change it.
  if (census.Disagree() && census.Spread() && census.BothShapesFail() &&
      !census.DriverSeparates()) {
    return Stage::kDone;
  }
  const std::string& home = census.Home();
  const std::string busiest = Busiest(census);
  if (census.nodes.at(busiest).tried[v1::SHORT] <= census.runs) {
    cell.prefer = busiest;
    return Stage::kRepeat;
  }
  if (census.tried[v1::DEEP] < census.runs) {
    cell.prefer = busiest;
    return Stage::kBuildDir;
  }
  if (census.several &&
      std::ranges::none_of(census.nodes, [&](const auto& node) {
        return node.first != home &&
               node.second.tried[v1::SHORT] >= census.runs;
      })) {
    cell.avoid = {home};
    return Stage::kNode;
  }
  // A race that fast start happened to show gets as many chances as any other.
  const bool unexplained =
      census.failures.empty() && census.first_failure->fast_start();
  if (!census.Disagree() && !unexplained) {
    // The first failure may have been no evidence, which leaves one node.
    if (!census.several || census.failing_nodes.size() != 1)
      return Stage::kDone;
    cell.avoid = census.failing_nodes;
    return Stage::kNode;
  }
  const int most = rules.confirm.max_attempts();
  if (census.tried[v1::SHORT] + census.tried[v1::DEEP] < most) {
    if (census.several && census.nodes.at(home).Tried() >= most / 2) {
      cell.avoid = {home};
    } else {
      cell.prefer = home;
    }
    return Stage::kDisagreement;
  }
  if (!NeedsSameDriver(census, rules)) return Stage::kDone;
  for (const auto& [node, record] : census.nodes) cell.avoid.insert(node);
  return Stage::kSameDriver;
}

int CountAlike(const Census& census, const v1::Attempt* attempt) {
  const auto found =
      census.alike.find({attempt->outcome(), attempt->signature()});
  return found == census.alike.end() ? 0 : found->second;
}

const v1::Attempt* Typical(const Census& census) {
  if (census.failures.empty()) {
    return census.first_failure != nullptr ? census.first_failure
                                           : census.first;
  }
  return *std::ranges::max_element(census.failures, {}, [&](const auto* one) {
    return CountAlike(census, one);
  });
}

// True if failures that depend on nothing might well all lie among `side` of
// the attempts.
bool MayBeLuck(const Census& census, int side) {
  double chance = 1;
  for (int i = 0; i < census.Failures(); ++i)
    chance *= static_cast<double>(side - i) / (census.evidence - i);
  return census.samples > 0 && chance > kMostLuck;
}

void FindFactor(const Census& census, Assessment& cell) {
  const int shape = census.failed_in[v1::SHORT] > 0 ? v1::SHORT : v1::DEEP;
  const std::string& node = *census.failing_nodes.begin();
  const std::string& driver = *census.failing_drivers.begin();
  int with_driver = 0;
  for (const auto& [name, record] : census.nodes)
    with_driver += record.driver == driver ? record.evidence : 0;
  if (census.Spread() && !census.BothShapesFail() &&
      !MayBeLuck(census, census.evidence_in[shape])) {
    cell.factor = "build_dir";
    cell.side = shape == v1::SHORT ? "short" : "deep";
  } else if (census.failing_nodes.size() > 1 && census.DriverSeparates() &&
             !MayBeLuck(census, with_driver)) {
    cell.factor = "driver";
    cell.side = driver;
  } else if (census.failing_nodes.size() == 1 &&
             census.passing_nodes != census.failing_nodes &&
             !MayBeLuck(census, census.nodes.at(node).evidence)) {
    cell.factor = "node";
    cell.side = node;
  }
}

Verdict Decide(const Census& census, const VerdictRules& rules,
               Assessment& cell) {
  if (census.first_failure == nullptr)
    return VerdictWithoutFailure(cell.outcome);
  if (census.failures.empty()) return Verdict::kUnreproduced;
  if (!census.Disagree()) {
    if (CountAlike(census, census.failures[0]) < census.Failures()) {
      return Verdict::kErratic;
    }
    cell.agreed = {"repeat", "build_dir"};
    if (census.failing_nodes.size() > 1) cell.agreed.emplace_back("node");
    return Verdict::kConfirmed;
  }
  if (census.Failures() >= rules.confirm.many()) FindFactor(census, cell);
  if (!cell.factor.empty()) return Verdict::kConditional;
  return census.Spread() ? Verdict::kIntermittent : Verdict::kUnreproduced;
}

bool SpeaksForOthers(const Assessment& cell) {
  return !cell.generic && (cell.grouped || (IsBuildFailure(cell.outcome) &&
                                            !Info(cell.outcome).per_program));
}

}  // namespace

Verdict VerdictWithoutFailure(v1::Outcome outcome) {
  if (outcome == v1::SKIPPED) return Verdict::kSkipped;
  return outcome == v1::PASS ? Verdict::kCorrect : Verdict::kUnsupported;
}

std::uint64_t Tally::Total() const {
  return std::accumulate(cells.begin(), cells.end(), std::uint64_t{0});
}

VerdictRules::VerdictRules(const v1::Confirm& confirm,
                           const v1::Platform& platform)
    : confirm(platform.has_confirm() ? platform.confirm() : confirm),
      nodes(this->confirm.second_node() ? NodeCount(platform) : 1) {}

std::size_t NodeCount(const v1::Platform& platform) {
  return platform.nodes().empty() ? SIZE_MAX : platform.nodes_size();
}

std::string Describe(Stage stage) {
  constexpr std::array kWaits = {"its first attempt",
                                 "the rest of its --repeat runs",
                                 "a repeat",
                                 "a build in another directory",
                                 "a second node",
                                 "more attempts, since they disagree",
                                 "another node with the same driver",
                                 ""};
  return kWaits[static_cast<std::size_t>(stage)];
}

std::vector<bool> Evidence(const Attempts& attempts) {
  std::vector<bool> evidence;
  for (const v1::Attempt& attempt : attempts) {
    const bool doubtful =
        (attempt.fast_start() && IsFailure(attempt.outcome())) ||
        (attempt.outcome() == v1::HANG && attempt.shared_gpu()) ||
        (IsHang(attempt.outcome()) && IsMerelySlow(attempt, attempts));
    evidence.push_back(Counts(attempt) && !doubtful);
  }
  return evidence;
}

Assessment Assess(const Attempts& attempts, const VerdictRules& rules) {
  const Census census(attempts, rules);
  Assessment cell;
  cell.failures = census.Failures();
  cell.evidence = census.evidence;
  cell.failed_samples = census.failed_samples;
  cell.samples = census.samples;
  cell.failing_nodes = census.failing_nodes;
  if (const v1::Attempt* typical = Typical(census)) {
    cell.outcome = typical->outcome();
    cell.signature = typical->signature();
    cell.grouped = typical->grouped();
    // Failures that differ among themselves speak for no other cell.
    cell.generic =
        typical->generic() || CountAlike(census, typical) < census.Failures();
  }
  cell.stage = Plan(census, rules, cell);
  if (cell.stage == Stage::kDone) cell.verdict = Decide(census, rules, cell);
  return cell;
}

bool CanInfer(const Assessment& cell) {
  return cell.verdict == Verdict::kIncomplete && SpeaksForOthers(cell) &&
         cell.stage != Stage::kSamples && cell.failures > 0 &&
         cell.failures == cell.evidence;
}

bool SupportsInference(const Assessment& cell) {
  return cell.verdict == Verdict::kConfirmed && SpeaksForOthers(cell);
}

void Infer(Assessment& cell) {
  cell.verdict = Verdict::kInferred;
  cell.stage = Stage::kDone;
}

bool MakesFinding(const Assessment& cell) {
  using enum Verdict;
  return cell.verdict == kConfirmed || cell.verdict == kInferred ||
         cell.verdict == kErratic || cell.verdict == kIntermittent ||
         (cell.verdict == kConditional && cell.factor != "node");
}

Step NextStep(const Attempts& attempts, const VerdictRules& rules, Stage stage,
              const std::string& node) {
  Census census(attempts, rules);
  if (stage <= Stage::kSamples && rules.confirm.samples() > 0)
    return SampleStep(census, rules, node);
  if (census.first_failure == nullptr) return {};
  const NodeRecord& here = census.nodes[node];
  Step step{.runs = census.runs,
            .confirming = true,
            .rebuild = census.rebuild,
            .limit_factor = census.hung ? rules.confirm.hang_factor() : 1};
  if (stage == Stage::kRepeat) {
    step.runs = census.runs + 1 - here.tried[v1::SHORT];
  } else if (stage == Stage::kBuildDir) {
    step.shape = v1::DEEP;
  } else if (stage == Stage::kDisagreement) {
    if (here.tried[v1::DEEP] < here.tried[v1::SHORT]) step.shape = v1::DEEP;
    const int most = rules.confirm.max_attempts();
    step.runs = std::min(
        step.runs, most - census.tried[v1::SHORT] - census.tried[v1::DEEP]);
    if (census.several && node == census.Home()) {
      step.runs = std::min(step.runs, most / 2 - here.Tried());
    }
  }
  step.runs = std::max(step.runs, 1);
  return step;
}

}  // namespace reprofarm
