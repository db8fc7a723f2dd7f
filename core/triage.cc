#include "core/triage.h"

#include <algorithm>
#include <csignal>

#include "absl/strings/str_cat.h"

namespace reprofarm {
namespace {

Judgement Generic(v1::Outcome outcome, const std::string& signature) {
  return {.outcome = outcome, .signature = signature, .generic = true};
}

// The command did not get its chance.
std::optional<Judgement> Thwarted(const Completed& done) {
  if (done.status.ending != Ending::kNotStarted &&
      done.status.ending != Ending::kInterrupted) {
    return std::nullopt;
  }
  return Generic(v1::INFRASTRUCTURE, Printable(FirstLine(done.err)));
}

std::string Cause(const ProcessStatus& status) {
  return (status.ending == Ending::kSignalled ? "killed by " : "over the ") +
         Describe(status);
}

}  // namespace

Judgement ExpectedFailure() {
  return {.outcome = v1::UNSUPPORTED,
          .signature = "the test says that it is expected to fail"};
}

const Strings& RuleCategories() {
  static const Strings kCategories = {
      "noise",     "environment",  "compiler_crash", "unsupported",
      "ignored",   "link",         "rejection",      "wrong_mode",
      "gpu_fault", "device_abort", "runtime_abort"};
  return kCategories;
}

// A log without noise and without the source lines that compilers echo.
struct Triage::Log {
  std::string text;
  // By the offset of a line in `text`: the directive that it points at.
  std::map<std::size_t, std::string> directives;
  // Those that point at the end of a line, and so not at its last clause.
  std::set<std::size_t> at_end;
};

Triage::Triage(const v1::Toolchain& toolchain) {
  for (const v1::Rule& rule : toolchain.rules()) {
    rules_.emplace(
        rule.category(),
        Rule{std::make_unique<RE2>("(?m)" + rule.pattern(), BytePatterns()),
             rule.generic()});
  }
}

Triage::Log Triage::Clean(const std::string& text, bool echoes) const {
  static const RE2 kGutter(R"(^( *(?:\d+|\+\+\+)? \|) ?)", BytePatterns());
  static const RE2 kCaret(R"(( *\|)?([ \t~]*)([\^1])[ ~^2]*)", BytePatterns());
  const auto [first_noise, end_noise] = rules_.equal_range("noise");
  const std::vector<absl::string_view> lines = Lines(text);
  Log log;
  std::size_t last_line = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string gutter;
    std::string lead;
    std::string mark;
    if (echoes && i + 1 < lines.size() &&
        RE2::FullMatch(Piece(lines[i + 1]), kCaret, &gutter, &lead, &mark)) {
      const absl::string_view source =
          lines[i].substr(std::min(gutter.size(), lines[i].size()));
      // gfortran marks the place with a 1, and gives its message afterwards.
      log.directives.emplace(mark == "1" ? log.text.size() : last_line,
                             DirectiveAt(source, lead.size()));
      if (mark == "1" && lead.size() + 1 >= source.size())
        log.at_end.insert(log.text.size());
      ++i;
      continue;
    }
    if ((echoes && RE2::PartialMatch(Piece(lines[i]), kGutter)) ||
        std::any_of(first_noise, end_noise, [&](const auto& noise) {
          return RE2::PartialMatch(Piece(lines[i]), *noise.second.pattern);
        })) {
      continue;
    }
    last_line = log.text.size();
    absl::StrAppend(&log.text, lines[i], "\n");
  }
  return log;
}

std::optional<Judgement> Triage::Find(const Log& log,
                                      const std::string& category,
                                      v1::Outcome outcome,
                                      const OwnNames& names) const {
  for (auto [it, end] = rules_.equal_range(category); it != end; ++it) {
    const Rule& rule = it->second;
    std::vector<re2::StringPiece> groups(
        rule.pattern->NumberOfCapturingGroups() + 1);
    if (!rule.pattern->Match(log.text, 0, log.text.size(), RE2::UNANCHORED,
                             groups.data(), static_cast<int>(groups.size()))) {
      continue;
    }
    std::string message;
    for (std::size_t i = groups.size() > 1 ? 1 : 0; i < groups.size(); ++i) {
      message.append(groups[i].data(), groups[i].size()).append(" ");
    }
    // The user must find the missing library or file, so its name stays.
    Judgement found{.outcome = outcome,
                    .signature = outcome == v1::INFRASTRUCTURE
                                     ? Printable(FirstLine(message))
                                     : Mask(message, names),
                    .generic = rule.generic};
    // With the program's own symbol masked, nothing is left to tell by.
    found.generic |= outcome == v1::LINK_ERROR &&
                     RE2::PartialMatch(found.signature, R"(\b_\b)");
    const std::size_t at = groups[0].data() - log.text.data();
    const auto directive =
        log.directives.find(at == 0 ? 0 : log.text.rfind('\n', at - 1) + 1);
    // "Segmentation fault" and "syntax error" say little; their place says
    // more.
    if (directive != log.directives.end() && !directive->second.empty() &&
        (rule.generic ||
         (outcome == v1::REJECTED && !log.at_end.contains(directive->first)))) {
      if (found.signature.find(directive->second) == std::string::npos) {
        absl::StrAppend(&found.signature, " [at ", directive->second, "]");
      }
      found.generic = false;
    }
    return found;
  }
  return std::nullopt;
}

Judgement Triage::FailedBuild(const Completed& build,
                              const OwnNames& names) const {
  if (const auto thwarted = Thwarted(build)) return *thwarted;
  const Log log = Clean(build.Output(), /*echoes=*/true);
  if (auto found = Find(log, "environment", v1::INFRASTRUCTURE, names)) {
    return *found;
  }
  if (auto found = Find(log, "compiler_crash", v1::COMPILER_CRASH, names)) {
    return *found;
  }
  const ProcessStatus& status = build.status;
  if (status.ending == Ending::kTimeLimit) {
    return Generic(v1::COMPILER_HANG, "the build ran out of time");
  }
  if (status.ending == Ending::kSignalled &&
      (status.code == SIGKILL || status.code == SIGTERM)) {
    return Generic(v1::INFRASTRUCTURE, "the compiler was " + Cause(status));
  }
  if (status.ending != Ending::kExited) {
    return Generic(v1::COMPILER_CRASH, "the compiler was " + Cause(status));
  }
  for (const auto& [category, outcome] :
       {std::pair("unsupported", v1::UNSUPPORTED),
        std::pair("link", v1::LINK_ERROR),
        std::pair("rejection", v1::REJECTED)}) {
    if (auto found = Find(log, category, outcome, names)) return *found;
  }
  return Generic(v1::REJECTED, "the build failed with no known message");
}

std::string Triage::IgnoredDirective(const Completed& build) const {
  const auto found = Find(Clean(build.Output(), /*echoes=*/true), "ignored",
                          v1::UNSUPPORTED, {});
  return found ? found->signature : "";
}

Judgement Triage::Run(const Completed& run, const v1::Oracle& oracle,
                      const Circumstances& circumstances) const {
  if (const auto thwarted = Thwarted(run)) return *thwarted;
  Judgement plain = Generic(v1::CRASH, Cause(run.status));
  // No program asks for it; the kernel or the batch system was short of memory.
  if (run.status.ending == Ending::kSignalled && run.status.code == SIGKILL) {
    return Generic(v1::INFRASTRUCTURE, "the program was " + Cause(run.status));
  }
  if (run.status.ending == Ending::kExited ||
      (run.status.ending == Ending::kSignalled && oracle.should_fail())) {
    plain = CheckOracle(oracle, run, circumstances.offloading);
    if (plain.outcome == v1::PASS || plain.outcome == v1::SKIPPED) return plain;
  } else if (run.status.ending == Ending::kTimeLimit) {
    plain = Generic(v1::HANG, "it ran out of time");
  }

  const OwnNames names = circumstances.own_names();
  if (auto found = Find(Clean(oracle.pattern().empty() ? run.err : run.Output(),
                              /*echoes=*/false),
                        "environment", v1::INFRASTRUCTURE, names)) {
    return *found;
  }
  // Some runtimes write their last words to standard output.
  const Log log = Clean(run.Output(), /*echoes=*/false);
  if (auto found = Find(log, "wrong_mode", v1::UNSUPPORTED, names)) {
    return *found;
  }
  if (oracle.xfail_run()) return ExpectedFailure();
  if (!circumstances.ignored.empty()) {
    return {.outcome = v1::UNSUPPORTED, .signature = circumstances.ignored};
  }
  if (oracle.requires_unified() && circumstances.mode == "copy") {
    return {.outcome = v1::UNSUPPORTED,
            .signature = "it requires unified shared memory"};
  }
  if (Find(log, "device_abort", v1::CRASH, names)) {
    return Generic(v1::CRASH, "it aborted on the device");
  }
  if (auto found = Find(log, "gpu_fault", v1::GPU_FAULT, names)) return *found;
  // A runtime that aborts neither lets the program exit 0 nor leaves it
  // running.
  if (!run.Succeeded() && plain.outcome != v1::HANG && !oracle.should_fail()) {
    if (auto found = Find(log, "runtime_abort", v1::CRASH, names))
      return *found;
  }
  return plain;
}

}  // namespace reprofarm
