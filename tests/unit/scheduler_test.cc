#include "coordinator/scheduler.h"

#include <gmock/gmock.h>

#include <functional>

#include "absl/strings/str_cat.h"
#include "core/matrix.h"

namespace reprofarm {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr CampaignId kCampaign{1};

// Plays the store, Slurm and the workers around a real scheduler.
class Scheduling : public ::testing::Test {
 protected:
  struct Worker {
    std::string node;
    std::string pilot;
    v1::CoordinatorMessage inbox;
  };

  // C programs on a platform of the nodes n1 to n4; a build takes 2 s.
  void Start(std::uint64_t programs, int max_pilots,
             const Selection& selection = {}) {
    const std::string site = absl::StrCat(
        "toolchain = [{name = 'gcc', family = 'gcc'}]\n"
        "[[platform]]\nname = 'cpu'\ngpu = 'none'\n"
        "slurm = {cpus = 1, max_pilots = ",
        max_pilots, "}");
    v1::Campaign campaign =
        ExpandMatrix(ParseSite(site, "site.toml").value(), selection).value();
    for (const char* node : {"n1", "n2", "n3", "n4"}) {
      campaign.mutable_platforms(0)->add_nodes(node);
    }
    v1::KindCount& count = *campaign.add_kinds();
    count.mutable_kind()->set_language("c");
    count.mutable_kind()->set_model("openmp");
    count.set_programs(programs_ = programs);
    pool_ = PoolOf(campaign.platforms(0));
    scheduler_.OnCampaign(kCampaign, campaign);
    scheduler_.OnPolled(pool_, {}, now_);
    Advance();
  }

  // Carries out effects until the scheduler asks for nothing more.
  void Advance() {
    for (bool again = true; again;) {
      const Effects effects = scheduler_.Advance(now_);
      for (const auto& [id, message] : effects.messages) {
        if (workers_.contains(id)) workers_.at(id).inbox.MergeFrom(message);
      }
      for (const auto& [id, why] : effects.disconnects) workers_.erase(id);
      for (const Load& load : effects.loads) Answer(load);
      for (const Reload& reload : effects.reloads) {
        scheduler_.OnReloaded(reload, stored_[reload.cell]);
      }
      for (const PilotOrder& order : effects.cancels) {
        queue_.erase(order.token);
        scheduler_.OnCancelled(order);
      }
      for (const PilotOrder& order : effects.submits) {
        submits_.push_back(order);
        if (sbatch_.ok() || absl::IsDeadlineExceeded(sbatch_)) {
          queue_[order.token].pending = true;
        }
        scheduler_.OnSubmitted(order, sbatch_, now_);
      }
      for (const auto& [id, hold] : effects.holds) {
        holds_.push_back(hold.reason());
      }
      most_queued_ = std::max(most_queued_, queue_.size());
      ended_ |= !effects.ended.empty();
      again = !effects.loads.empty() || !effects.reloads.empty() ||
              !effects.cancels.empty() || !effects.submits.empty();
    }
  }

  void Answer(const Load& load) {
    std::vector<LoadedCell> cells;
    for (std::uint64_t i = load.first;
         i < programs_ && cells.size() < load.count; ++i) {
      cells.push_back({.program = i, .attempts = stored_[{i, load.variant}]});
    }
    loaded_ += cells.size();
    scheduler_.OnLoaded(load, std::move(cells));
  }

  WorkerId Join(const std::string& pilot, const std::string& node) {
    const WorkerId id{++last_worker_};
    workers_[id] = {.node = node, .pilot = pilot};
    queue_.at(pilot).pending = false;
    v1::WorkerMessage message;
    message.mutable_hello()->set_pilot(pilot);
    message.mutable_hello()->set_node(node);
    message.mutable_hello()->set_time_left_ms(Duration(1h).count());
    message.mutable_ready()->set_cores(1);
    scheduler_.OnMessage(id, message, now_);
    Advance();
    return id;
  }

  void Kill(WorkerId id) {
    queue_.erase(workers_.at(id).pilot);
    scheduler_.OnStreamEnded(id, now_);
    Advance();
  }

  // The worker does all that it has been sent.
  void Work(WorkerId id) {
    const Worker worker = workers_.at(id);
    workers_.at(id).inbox.Clear();
    v1::WorkerMessage message;
    for (const v1::CanaryTask& canary : worker.inbox.canaries()) {
      for (const std::uint32_t variant : canary.variants()) {
        v1::CanaryResult& result = *message.add_canaries();
        result.set_campaign(canary.campaign());
        result.set_variant(variant);
        *result.mutable_kind() = canary.kind();
        if (broken_.contains(worker.node)) result.set_problem("no device");
      }
    }
    for (const v1::Task& task : worker.inbox.tasks()) Do(id, task, worker.node);
    scheduler_.OnMessage(id, message, now_);
    Advance();
  }

  void Do(WorkerId id, const v1::Task& task, const std::string& node) {
    v1::TaskResult result;
    result.set_lease(task.lease());
    result.set_campaign(task.campaign());
    result.set_program(task.program_index());
    for (const std::uint32_t variant : task.variants()) {
      v1::CellResult& cell = *result.add_cells();
      cell.set_variant(variant);
      for (int run = 0; run < task.runs(); ++run) {
        v1::Attempt& attempt = *cell.add_attempts();
        attempt.mutable_setting()->set_node(node);
        attempt.set_shape(task.shape());
        attempt.set_outcome(outcome_);
      }
      stored_[{task.program_index(), variant}].MergeFrom(cell.attempts());
    }
    ++tasks_;
    scheduler_.OnResult(id, result, /*is_new=*/true);
  }

  // Ten seconds pass. Slurm starts what it can on the nodes that are up.
  void Tick() {
    now_ += 10s;
    scheduler_.OnPolled(pool_, queue_, now_);
    Advance();
    for (const PilotOrder& order : std::vector(submits_)) {
      for (const std::string& node : up_) {
        if (queue_.contains(order.token) && queue_.at(order.token).pending &&
            !order.exclude.contains(node)) {
          Join(order.token, node);
        }
      }
    }
    for (const auto& [id, worker] : std::map(workers_)) {
      if (workers_.contains(id)) act_(id);
    }
  }

  void RunFor(Duration span) {
    for (const Instant end = now_ + span; !ended_ && now_ < end;) Tick();
  }

  std::uint64_t Settled(Verdict verdict) const {
    return scheduler_.ProgressOf(kCampaign).settled[verdict];
  }

  // How the world behaves.
  Strings up_ = {"n1", "n2", "n3", "n4"};
  NodeSet broken_;
  v1::Outcome outcome_ = v1::PASS;
  absl::Status sbatch_;
  std::function<void(WorkerId)> act_ = [this](WorkerId id) { Work(id); };

  // Its state, and what has happened.
  Scheduler scheduler_{SchedulerOptions{}};
  Instant now_ = Instant() + 1h;
  std::string pool_;
  std::uint64_t programs_ = 0;
  std::uint64_t last_worker_ = 0;
  std::map<WorkerId, Worker> workers_;
  std::map<CellKey, Attempts> stored_;
  JobStates queue_;
  std::vector<PilotOrder> submits_;
  Strings holds_;
  std::size_t most_queued_ = 0;
  std::size_t loaded_ = 0;
  int tasks_ = 0;
  bool ended_ = false;
};

TEST_F(Scheduling, AWorkerGetsWorkOnlyAfterItsCanary) {
  Start(1, 1);
  const WorkerId id = Join(submits_.at(0).token, "n1");
  EXPECT_EQ(workers_.at(id).inbox.canaries_size(), 1);
  EXPECT_EQ(workers_.at(id).inbox.tasks_size(), 0);
  Work(id);
  EXPECT_EQ(workers_.at(id).inbox.tasks_size(), 1);
}

TEST_F(Scheduling, VariantsThatShareABuildShareATask) {
  Start(1, 1, {.opts = {"-O0", "-O2"}, .env = {"A=1", "A=2", "A=3"}});
  RunFor(1h);
  EXPECT_EQ(Settled(Verdict::kCorrect), 6U);
  EXPECT_EQ(tasks_, 2);
}

TEST_F(Scheduling, ABrokenToolchainLeavesOneHoldAndNoAttempt) {
  broken_ = {up_.begin(), up_.end()};
  Start(2000, 1);
  RunFor(1h);
  EXPECT_EQ(Settled(Verdict::kIncomplete), 2000U);
  EXPECT_EQ(tasks_, 0);
  EXPECT_THAT(holds_, ElementsAre(HasSubstr("no device")));
  EXPECT_THAT(queue_, IsEmpty());
}

TEST_F(Scheduling, OneBrokenNodeDoesNotStopTheCampaign) {
  broken_ = {"n1"};
  Start(3, 1);
  RunFor(1h);
  EXPECT_EQ(Settled(Verdict::kCorrect), 3U);
}

TEST_F(Scheduling, ASinglePilotMakesWayForOneOnASecondNode) {
  outcome_ = v1::WRONG_ANSWER;
  Start(5, 1);
  RunFor(1h);
  EXPECT_EQ(Settled(Verdict::kConfirmed), 5U);
  ASSERT_EQ(submits_.size(), 2U);
  EXPECT_THAT(submits_[1].exclude, ElementsAre("n1"));
  EXPECT_EQ(most_queued_, 1U);
  EXPECT_THAT(queue_, IsEmpty());
}

TEST_F(Scheduling, TheWaitForASecondNodeEndsAfterSixHours) {
  outcome_ = v1::WRONG_ANSWER;
  up_ = {"n1"};
  Start(1, 1);
  RunFor(5h + 50min);
  EXPECT_FALSE(ended_);
  RunFor(20min);
  Tick();
  EXPECT_EQ(Settled(Verdict::kIncomplete), 1U);
  EXPECT_THAT(holds_, ElementsAre(HasSubstr("a second node")));
  EXPECT_THAT(queue_, IsEmpty());
}

TEST_F(Scheduling, TheWaitForASecondNodeEndsIfPilotsKeepLandingOnTheFirst) {
  outcome_ = v1::WRONG_ANSWER;
  up_ = {"unlisted"};
  Start(1, 1);
  RunFor(12h);
  EXPECT_TRUE(ended_) << "after " << submits_.size() << " pilots";
}

TEST_F(Scheduling, ASmallBacklogGetsOnePilot) {
  Start(20, 8);
  EXPECT_EQ(submits_.size(), 1U);
}

TEST_F(Scheduling, ALargeBacklogGetsEveryPilotAllowedAndIsReadPieceByPiece) {
  Start(100000, 8);
  EXPECT_EQ(submits_.size(), 8U);
  EXPECT_LT(loaded_, 5000U);
}

TEST_F(Scheduling, PilotsThatNeverStartedAreCancelledAtTheEnd) {
  Start(400, 8);
  ASSERT_GT(queue_.size(), 1U);
  up_.clear();
  Join(submits_[0].token, "n1");
  RunFor(2h);
  EXPECT_EQ(Settled(Verdict::kCorrect), 400U);
  EXPECT_THAT(queue_, IsEmpty());
}

TEST_F(Scheduling, ALostWorkersCellsGoToAnother) {
  Start(10, 1);
  const WorkerId id = Join(submits_.at(0).token, "n1");
  Work(id);
  ASSERT_GT(workers_.at(id).inbox.tasks_size(), 0);
  Kill(id);
  RunFor(1h);
  EXPECT_EQ(Settled(Verdict::kCorrect), 10U);
  EXPECT_EQ(tasks_, 10);
}

TEST_F(Scheduling, ASilentWorkerLosesItsLeasesAndItsJob) {
  Start(10, 1);
  const WorkerId frozen = Join(submits_.at(0).token, "n1");
  Work(frozen);
  act_ = [&](WorkerId id) {
    if (id != frozen) Work(id);
  };
  RunFor(1h);
  EXPECT_EQ(Settled(Verdict::kCorrect), 10U);
  EXPECT_THAT(queue_, IsEmpty());
}

TEST_F(Scheduling, AResumedCampaignRunsOnlyWhatHasNoAttempt) {
  for (std::uint64_t i = 0; i < 1500; ++i) {
    if (i % 500 != 0) stored_[{i, 0}].Add()->set_outcome(v1::PASS);
  }
  Start(1500, 1);
  RunFor(1h);
  EXPECT_EQ(Settled(Verdict::kCorrect), 1500U);
  EXPECT_EQ(tasks_, 3);
}

TEST_F(Scheduling, ACellThatOnlyMeetsInfrastructureFailuresEndsIncomplete) {
  outcome_ = v1::INFRASTRUCTURE;
  Start(1, 1);
  RunFor(1h);
  EXPECT_EQ(Settled(Verdict::kIncomplete), 1U);
}

TEST_F(Scheduling, AnUnansweredSubmissionIsLookedUpAndNotRepeated) {
  sbatch_ = absl::DeadlineExceededError("Socket timed out");
  Start(3, 1);
  RunFor(1h);
  EXPECT_EQ(Settled(Verdict::kCorrect), 3U);
  EXPECT_EQ(submits_.size(), 1U);
}

TEST_F(Scheduling, ALastingRefusalEndsTheCampaignWithItsReason) {
  sbatch_ = absl::FailedPreconditionError("Invalid account");
  Start(3, 4);
  RunFor(1h);
  EXPECT_EQ(submits_.size(), 1U);
  EXPECT_THAT(holds_, ElementsAre(HasSubstr("Invalid account")));
}

TEST_F(Scheduling, ACheckThatAWorkerNeverMadeGoesToTheNextOnItsNode) {
  outcome_ = v1::GPU_FAULT;
  Start(1, 1);
  const std::string pilot = submits_.at(0).token;
  const WorkerId first = Join(pilot, "n1");
  Work(first);
  Work(first);
  ASSERT_TRUE(workers_.at(first).inbox.has_check());
  scheduler_.OnStreamEnded(first, now_);
  EXPECT_TRUE(workers_.at(Join(pilot, "n1")).inbox.has_check());
}

TEST_F(Scheduling, ACanaryThatPassedElsewhereGetsASecondTry) {
  outcome_ = v1::WRONG_ANSWER;
  broken_ = {"n2"};
  up_ = {"n1", "n2"};
  act_ = [&](WorkerId id) {
    const bool second = workers_.at(id).node == "n2";
    Work(id);
    if (second) broken_.clear();
  };
  Start(1, 1);
  RunFor(1h);
  EXPECT_EQ(Settled(Verdict::kConfirmed), 1U);
}

TEST_F(Scheduling, WorkersThatDieInTheirCanaryCauseNoStormOfPilots) {
  act_ = [&](WorkerId id) { Kill(id); };
  Start(1, 1);
  RunFor(6h);
  EXPECT_LT(submits_.size(), 20U);
  EXPECT_TRUE(ended_);
}

TEST_F(Scheduling, PilotsThatRunButNeverConnectEndTheCampaign) {
  up_.clear();
  Start(1, 1);
  for (int minute = 0; minute < 600 && !ended_; ++minute) {
    for (auto& [token, job] : queue_) job.pending = false;
    RunFor(1min);
  }
  EXPECT_TRUE(ended_) << "after " << submits_.size() << " pilots";
}

TEST_F(Scheduling, ACellThatOutlastsEveryPilotIsNotTriedForEver) {
  act_ = [&](WorkerId id) {
    if (workers_.at(id).inbox.tasks().empty()) return Work(id);
    now_ += 1h;
    v1::WorkerMessage goodbye;
    goodbye.set_goodbye(true);
    scheduler_.OnMessage(id, goodbye, now_);
    Advance();
  };
  Start(1, 1);
  RunFor(100h);
  EXPECT_TRUE(ended_) << "after " << submits_.size() << " pilots";
}

}  // namespace
}  // namespace reprofarm
