#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/runner.h"
#include "core/oracle.h"
#include "core/signature.h"
#include "proto/model.pb.h"

namespace reprofarm {

const Strings& RuleCategories();

// For a failure that DejaGnu would call XFAIL.
Judgement ExpectedFailure();

// What triage must know of a cell.
struct Circumstances {
  // Called only for a failure, since it reads the sources.
  std::function<OwnNames()> own_names;
  std::string mode;
  // Neither the mode nor the run's environment turns offloading off.
  bool offloading = true;
  // What IgnoredDirective said of the build.
  std::string ignored;
};

// Names outcomes by one toolchain's message rules. Safe from several threads.
class Triage {
 public:
  explicit Triage(const v1::Toolchain& toolchain);

  // For a build that did not succeed.
  Judgement FailedBuild(const Completed& build, const OwnNames& names) const;

  // A successful build's warning that it dropped a directive, or "".
  std::string IgnoredDirective(const Completed& build) const;

  Judgement Run(const Completed& run, const v1::Oracle& oracle,
                const Circumstances& circumstances) const;

 private:
  struct Rule {
    std::unique_ptr<RE2> pattern;
    bool generic = false;
  };
  struct Log;

  Log Clean(const std::string& text, bool echoes) const;
  std::optional<Judgement> Find(const Log& log, const std::string& category,
                                v1::Outcome outcome,
                                const OwnNames& names) const;

  std::multimap<std::string, Rule> rules_;
};

}  // namespace reprofarm
