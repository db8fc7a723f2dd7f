#include "coordinator/scheduler/scheduler.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "tests/unit/scheduling.h"

namespace reprofarm {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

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

TEST_F(Scheduling, PilotsThatAllLandOnOneNodeDoNotKeepAFailureWaiting) {
  outcome_ = v1::WRONG_ANSWER;
  for (std::uint64_t i = 1; i < 100000; ++i) passing_.insert(i);
  Start(100000, 2);
  RunFor(5min);
  EXPECT_EQ(Settled(Verdict::kConfirmed), 1U);
  EXPECT_FALSE(ended_);
}

TEST_F(Scheduling, APlatformThatWaitsForNodesKeepsItsTimeForGenerating) {
  amend_ = [](v1::Campaign& campaign) {
    campaign.mutable_generation()->set_for_ms(60000);
    v1::Platform& late = *campaign.add_platforms();
    late.set_name("late");
    late.set_manual(true);
    *campaign.add_toolchains() = v1::Toolchain(campaign.toolchains(0));
    campaign.mutable_toolchains(1)->set_platform("late");
    *campaign.add_variants() = v1::Variant(campaign.variants(0));
    campaign.mutable_variants(1)->set_toolchain(1);
  };
  Start(2000, 1);
  RunFor(1h);
  const Progress& progress = scheduler_->ProgressOf(kCampaign);
  EXPECT_FALSE(ended_);
  EXPECT_EQ(progress.by_toolchain[0].total, Settled(Verdict::kCorrect));
  EXPECT_THAT(Settled(Verdict::kCorrect),
              testing::AllOf(testing::Gt(0U), testing::Lt(2000U)));
  EXPECT_GT(progress.by_toolchain[1].total, 0U);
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
  EXPECT_EQ(submits_.size(), 6U);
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
  scheduler_->OnStreamEnded(first, now_);
  EXPECT_TRUE(workers_.at(Join(pilot, "n1")).inbox.has_check());
}

class Checking : public Scheduling {
 protected:
  // A worker has made one check, and a further GPU fault asks for another.
  void StartFaulting(std::uint64_t programs) {
    outcome_ = v1::GPU_FAULT;
    amend_ = [](v1::Campaign& campaign) {
      campaign.mutable_confirm()->set_second_node(false);
    };
    Start(programs, 1);
    worker_ = Join(submits_.at(0).token, "n1");
    Work(worker_);
    Work(worker_);
    ASSERT_TRUE(AnswerCheck());
    Work(worker_);
  }

  // False if the worker has not been asked for one.
  bool AnswerCheck() {
    v1::CoordinatorMessage& inbox = workers_.at(worker_).inbox;
    if (!inbox.has_check()) return false;
    inbox.clear_check();
    v1::WorkerMessage message;
    message.mutable_checked();
    scheduler_->OnMessage(worker_, message, now_);
    Advance();
    return true;
  }

  bool CheckComesAfter(Duration time) {
    now_ += time;
    scheduler_->OnMessage(worker_, {}, now_);
    Advance();
    return AnswerCheck();
  }

  WorkerId worker_;
};

TEST_F(Checking, ABusyWorkerMakesOneCheckForAllTheFaultsOfTenSeconds) {
  StartFaulting(100);
  EXPECT_FALSE(CheckComesAfter(9s));
  EXPECT_TRUE(CheckComesAfter(1s));
  EXPECT_FALSE(CheckComesAfter(20s));
}

TEST_F(Checking, IsNotPutOffNearTheEndOfAPilot) {
  StartFaulting(100);
  while (now_ + 45s < Instant() + 2h) CheckComesAfter(30s);
  now_ += 15s;
  Work(worker_);
  ASSERT_TRUE(AnswerCheck());
  Work(worker_);
  EXPECT_TRUE(AnswerCheck());
}

TEST_F(Checking, IsNotPutOffOnceAFailureIsConfirmed) {
  StartFaulting(100);
  while (Settled(Verdict::kConfirmed) == 0) {
    ASSERT_FALSE(AnswerCheck());
    Work(worker_);
  }
  EXPECT_TRUE(AnswerCheck());
}

TEST_F(Checking, ACampaignWaitsForItsLastCheck) {
  StartFaulting(1);
  while (Settled(Verdict::kConfirmed) == 0) Work(worker_);
  EXPECT_FALSE(ended_);
  ASSERT_TRUE(AnswerCheck());
  EXPECT_TRUE(ended_);
}

TEST(NodeWatch, ACampaignIsHeldUpOnlyByTheChecksThatItAwaits) {
  NodeWatch watch({});
  const WorkerRef worker{.id = {1}, .node = "n1"};
  const CampaignId done{1};
  const CampaignId faulting{2};
  v1::CanaryTask canary;
  canary.set_campaign(faulting.value);
  watch.WantCheck(worker, {{canary}, {done, faulting}});
  watch.WantCheck(worker, {{canary}, {faulting}});
  ASSERT_TRUE(watch.BeginCheck(worker.id, {done, faulting}, /*busy=*/false));
  watch.WantCheck(worker, {{canary}, {faulting}});
  EXPECT_TRUE(watch.HoldsUp(done));
  watch.OnChecked(worker.id);
  EXPECT_FALSE(watch.HoldsUp(done));
  EXPECT_TRUE(watch.HoldsUp(faulting));
}

TEST(NodeWatch, ACheckOutlastsOneOfTheCampaignsThatWantIt) {
  NodeWatch watch({});
  const WorkerRef worker{.id = {1}, .node = "n1"};
  const CampaignId open{1};
  const CampaignId cancelled{2};
  for (const CampaignId id : {open, cancelled}) {
    v1::CanaryTask canary;
    canary.set_campaign(id.value);
    watch.WantCheck(worker, {{canary}, {id}});
  }
  EXPECT_EQ(watch.BeginCheck(worker.id, {open}, /*busy=*/false)
                .value_or(v1::CanaryTask())
                .campaign(),
            open.value);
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
    scheduler_->OnMessage(id, goodbye, now_);
    Advance();
  };
  Start(1, 1);
  RunFor(100h);
  EXPECT_TRUE(ended_) << "after " << submits_.size() << " pilots";
}

}  // namespace
}  // namespace reprofarm
