// What the scheduler asks of the world.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/id.h"
#include "base/time.h"
#include "core/findings/verdict.h"
#include "proto/farm.pb.h"

namespace reprofarm {

using CampaignId = Id<struct CampaignTag>;
// One stream. A worker that reconnects gets a new id.
using WorkerId = Id<struct WorkerTag>;
using LeaseId = Id<struct LeaseTag>;

// A worker, as far as choosing its work goes.
struct WorkerRef {
  WorkerId id;
  std::string pool;
  std::string node;
};

// Read up to `count` cells of one variant and kind, from program `first` on.
struct Load {
  CampaignId campaign;
  std::size_t lane = 0;
  std::uint32_t variant = 0;
  v1::Kind kind;
  std::uint64_t first = 0;
  std::size_t count = 0;
  // Leave out the seeds that no worker has begun.
  bool made_only = false;
};

struct LoadedCell {
  std::uint64_t program = 0;
  // The verdict of a program that does not apply to this variant.
  std::optional<Verdict> exempt;
  // Its build flags may depend on the memory mode.
  bool builds_by_mode = false;
  Attempts attempts;
};

// Read again the attempts of a cell that has left memory.
struct Reload {
  CampaignId campaign;
  CellKey cell;
};

// A cell whose own attempts make a finding, and may be worth investigating. It
// is reported again whenever its campaign is read again.
struct FailingCell {
  CampaignId campaign;
  CellKey key;
  Assessment assessment;
};

// A trial that an investigation wants made.
struct TrialOrder {
  // The lowest goes first.
  using Priority = std::pair<int, std::uint64_t>;

  // The cell under investigation, and its program's kind. The trial goes to a
  // worker that could run that cell.
  CellKey cell;
  v1::Kind kind;
  v1::Trial trial;
  Priority priority;
  // A node where it was lost to the infrastructure; see Placement::shun.
  std::string shun;
  // The core time that its investigation may still take, for sizing pilots.
  Duration work_left{};
};

// An investigation whose trials cannot be made. They are no longer queued.
struct Blocked {
  CampaignId campaign;
  std::string investigation;
  std::string reason;
};

// What a campaign has used.
struct Spending {
  // Summed over its nodes.
  Duration nodes{};
  // The time during which some worker held its work. With several platforms,
  // this is the least of their times.
  Duration worked{};
};

struct PilotOrder {
  std::string pool;
  std::string token;
  NodeSet exclude;
  int nodes = 1;
};

// Something to tell the user.
struct Notice {
  enum Level : std::uint8_t { kInfo, kWarning };
  Level level = kInfo;
  std::string text;
  // The pilot whose log may say more.
  std::string pilot;
  // The finding that it announces.
  std::string finding;
};

// Something for the metrics.
struct Measure {
  enum Kind : std::uint8_t {
    // In milliseconds.
    kConfirmTime,
    kQueueWait,
    kCoreBusy,
    kCoreIdle,
    kGpuBusy,
    kGpuIdle,
    // Counts.
    kPilotsSubmitted,
    kPilotsFailed,
    kLeasesExpired,
  };
  Kind kind = kConfirmTime;
  std::string platform;
  std::int64_t value = 1;
  // Only for kConfirmTime.
  CampaignId campaign;
  // Only for kGpuBusy; as in v1::RunningTask.
  std::string purpose;
};

struct Effects {
  void Notify(Notice::Level level, std::string text, std::string pilot = "") {
    notices.push_back({level, std::move(text), std::move(pilot)});
  }
  // True if the scheduler waits for answers, which may bring more work.
  bool Asks() const {
    return !loads.empty() || !reloads.empty() || !failing.empty() ||
           !blocked.empty();
  }

  // Tasks lack their `program`, which is in the store.
  std::map<WorkerId, v1::CoordinatorMessage> messages;
  // Streams to end, after their messages, with the reason for the worker.
  std::map<WorkerId, absl::Status> disconnects;
  // The artifacts to remove, by the leases that made them.
  std::vector<std::pair<CampaignId, LeaseId>> discards;
  std::vector<Load> loads;
  std::vector<Reload> reloads;
  // These are being read again. Their waiting trials have been dropped, and the
  // cells that still fail will be reported again.
  std::vector<CampaignId> reread;
  std::vector<FailingCell> failing;
  // Cells that may be the first of their finding, for the user to hear of.
  std::vector<FailingCell> found;
  std::vector<Blocked> blocked;
  std::vector<PilotOrder> submits;
  std::vector<PilotOrder> cancels;
  std::vector<std::pair<CampaignId, v1::Hold>> holds;
  std::map<CampaignId, Spending> spent;
  // Nodes that are vouched for, up to the start of their latest check.
  NodeSet good_checks;
  NodeSet begun_checks;
  // These nodes' attempts since their last good check must be set aside before
  // the loads are answered. Each node comes with the reason.
  std::map<std::string, std::string> quarantines;
  // Nothing more will be done for these.
  std::vector<CampaignId> ended;
  std::vector<Notice> notices;
  std::vector<Measure> measures;
};

}  // namespace reprofarm
