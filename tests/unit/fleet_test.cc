// What one platform's pilot policy makes of Slurm's answers over time.

#include "coordinator/scheduler/fleet.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "jobs/slurm_text.h"

namespace reprofarm {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Optional;
using ::testing::SizeIs;

v1::Platform SlurmPlatform(int cpus) {
  v1::Platform platform;
  platform.set_name("gpu");
  v1::Batch& slurm = *platform.mutable_slurm();
  slurm.set_cpus(cpus);
  slurm.set_max_pilots(1);
  slurm.set_time_ms(Duration(1h).count());
  slurm.set_poll_ms(Duration(60s).count());
  return platform;
}

class Pilots : public ::testing::Test {
 protected:
  // Time passes in polls a second apart, with work waiting all along.
  void Pass(Duration span) {
    for (const Instant end = now_ + span; now_ < end; now_ += 1s) {
      std::string text;
      for (const auto& [token, state] : queue_)
        absl::StrAppend(&text, "job|", token, "|1|", state, "\n");
      Effects effects;
      fleet_->OnPolled(ParseQueue(text, ""), now_, effects);
      fleet_->Plan({.unfinished = true, .backlog = 1h}, now_, effects);
      for (const PilotOrder& order : effects.cancels) {
        queue_.erase(order.token);
        fleet_->OnCancelled(order.token);
      }
      for (const PilotOrder& order : std::exchange(effects.submits, {})) {
        tried_.push_back(order.token);
        if (sbatch_.ok()) queue_[order.token] = first_state_;
        fleet_->OnSubmitted(order.token, sbatch_, now_, effects);
      }
      for (const Notice& notice : effects.notices) said_ += notice.text + "\n";
    }
  }

  void Show(const std::string& state) { queue_.at(tried_.back()) = state; }

  std::optional<std::string> Stopped() const { return fleet_->Hopeless({}); }

  std::string Status() const {
    v1::FarmStatus farm;
    fleet_->Describe(now_, farm);
    return farm.pilots(0).state() + ": " + farm.pilots(0).detail();
  }

  std::optional<Fleet> fleet_{std::in_place, "pool", SlurmPlatform(1), 0};
  Instant now_ = Instant() + 1h;
  absl::Status sbatch_;
  std::string first_state_ = "PENDING|Priority";
  std::map<std::string, std::string> queue_;
  Strings tried_;
  std::string said_;
};

class WideFleet : public ::testing::Test {
 protected:
  static v1::Platform Wide() {
    v1::Platform platform = SlurmPlatform(1);
    platform.mutable_slurm()->set_nodes_per_pilot(3);
    platform.mutable_slurm()->set_max_pilots(4);
    for (const char* node : {"a", "b", "c"}) platform.add_nodes(node);
    return platform;
  }

  WideFleet() {
    fleet_.Reset(Wide());
    fleet_.OnPolled({}, now_, effects_);
  }

  std::string Submit(const Demand& demand) {
    fleet_.Plan(demand, now_, effects_);
    const std::string token = effects_.submits.back().token;
    fleet_.OnSubmitted(token, absl::OkStatus(), now_, effects_);
    return token;
  }

  Fleet fleet_{"pool", Wide(), 0};
  Instant now_ = Instant() + 1h;
  Effects effects_;
};

TEST_F(WideFleet, APilotLastsUntilItsLastWorkerLeavesAndAllItsNodesAreCharged) {
  const std::string token = Submit({.unfinished = true, .backlog = 1min});
  EXPECT_EQ(effects_.submits.back().nodes, 3);
  fleet_.OnWorkerJoined(token, {1}, "a", now_, effects_);
  // Its other workers will serve as the second node.
  fleet_.Plan({.unfinished = true, .starved = {{"a"}}}, now_, effects_);
  EXPECT_THAT(effects_.submits, SizeIs(1));
  fleet_.OnWorkerLeft(token, {1}, Parting::kReleased, now_, effects_);
  fleet_.OnWorkerJoined(token, {2}, "b", now_, effects_);
  fleet_.OnWorkerJoined(token, {3}, "c", now_, effects_);
  EXPECT_EQ(fleet_.NodeTime(token, 10s), 15s);
  fleet_.OnWorkerLeft(token, {2}, Parting::kSilent, now_, effects_);
  EXPECT_THAT(effects_.cancels, SizeIs(0));
  fleet_.OnWorkerLeft(token, {3}, Parting::kReleased, now_, effects_);
  EXPECT_THAT(effects_.cancels, SizeIs(1));
}

TEST_F(WideFleet, APilotAsksForNoMoreNodesThanAreLeft) {
  fleet_.SetQuarantined({{"b", "its GPU is gone"}});
  Submit({.unfinished = true, .backlog = 1min});
  EXPECT_EQ(effects_.submits.back().nodes, 2);
}

TEST_F(WideFleet, APilotThatIsRefusedItsNodesAsksForFewer) {
  const Demand demand{.unfinished = true, .backlog = 1min};
  fleet_.Plan(demand, now_, effects_);
  fleet_.OnSubmitted(effects_.submits.back().token,
                     absl::OutOfRangeError("not available"), now_, effects_);
  EXPECT_EQ(fleet_.Hopeless({}), std::nullopt);
  Submit(demand);
  EXPECT_EQ(effects_.submits.back().nodes, 2);
}

TEST_F(WideFleet, APilotThatWaitsForADrainedNodeIsReplacedByANarrowerOne) {
  const Demand demand{.unfinished = true, .backlog = 1min};
  const std::string token = Submit(demand);
  const JobStates jobs = ParseQueue(
      "job|" + token + "|3|PENDING|ReqNodeNotAvail, UnavailableNodes:c\n", "");
  for (int poll = 0; poll < 3; ++poll)
    fleet_.OnPolled(jobs, now_ += 10s, effects_);
  ASSERT_THAT(effects_.cancels, SizeIs(1));
  fleet_.OnCancelled(token);
  Submit(demand);
  EXPECT_EQ(effects_.submits.back().nodes, 2);
}

TEST_F(WideFleet, AnAdoptedPilotIsChargedForTheNodesThatItHas) {
  fleet_.OnWorkerJoined("pool-1", {1}, "a", now_, effects_);
  fleet_.OnPolled(ParseQueue("job|pool-1|2|RUNNING|None", ""), now_, effects_);
  EXPECT_EQ(fleet_.NodeTime("pool-1", 10s), 20s);
}

TEST_F(WideFleet, APilotThatOnlyConfirmsHasOneNode) {
  Submit({.unfinished = true, .starved = {{"a"}}});
  EXPECT_EQ(effects_.submits.back().nodes, 1);
}

TEST_F(WideFleet, AWorkerThatCanTakeNoWorkDoesNotStopMorePilots) {
  const std::string token = Submit({.unfinished = true, .backlog = 1min});
  fleet_.OnWorkerJoined(token, {1}, "a", now_, effects_);
  fleet_.OnWorkerJoined(token, {2}, "b", now_, effects_);
  Demand demand{.unfinished = true, .backlog = 9h, .idle = {{1}, {2}}};
  fleet_.Plan(demand, now_, effects_);
  EXPECT_THAT(effects_.submits, SizeIs(1));
  demand.idle.pop_back();
  fleet_.Plan(demand, now_, effects_);
  EXPECT_THAT(effects_.submits, SizeIs(2));
}

TEST_F(Pilots, AnUnknownRefusalIsShownAndTriedAgain) {
  sbatch_ = absl::FailedPreconditionError("I/O error writing script");
  Pass(20s);
  sbatch_ = absl::OkStatus();
  Pass(1min);
  EXPECT_THAT(said_, HasSubstr("I/O error writing script; trying again"));
  EXPECT_THAT(queue_, SizeIs(1));
  EXPECT_EQ(Stopped(), std::nullopt);
}

TEST_F(Pilots, ARequestThatWasNeverAcceptedStopsWithinTwoMinutes) {
  sbatch_ = absl::FailedPreconditionError("Invalid account");
  Pass(2min);
  EXPECT_THAT(Stopped(), Optional(HasSubstr("Invalid account")));
}

TEST_F(Pilots, ARequestThatWasAcceptedOutlastsALongerFault) {
  Pass(1s);
  sbatch_ = absl::FailedPreconditionError("Unable to process configuration");
  queue_.clear();
  Pass(10min);
  EXPECT_EQ(Stopped(), std::nullopt);
  Pass(1h);
  EXPECT_THAT(Stopped(), Optional(HasSubstr("Unable to process")));
}

TEST_F(Pilots, APassingRefusalNeverStopsThePlatform) {
  sbatch_ = absl::UnavailableError("QOSMaxSubmitJobPerUserLimit");
  Pass(2h);
  EXPECT_EQ(Stopped(), std::nullopt);
}

TEST_F(Pilots, AReasonThatComesAndGoesIsNotBelieved) {
  Pass(1s);
  for (int round = 0; round < 5; ++round) {
    Show("PENDING|InvalidAccount");
    Pass(45s);
    Show("PENDING|BadConstraints");
    Pass(1s);
    Show("PENDING|Resources");
    Pass(1s);
    Show("PENDING|QOSMinGRES");
    Pass(5s);
    Show("PENDING|Priority");
    Pass(1s);
  }
  EXPECT_THAT(tried_, SizeIs(1));
  EXPECT_EQ(said_, "");
}

TEST_F(Pilots, AReasonThatLastsStopsThePlatform) {
  for (const std::string reason :
       {"InvalidAccount", "QOSMinGRES", "QOSNotAllowed", "AccountNotAllowed",
        "BadConstraints"}) {
    fleet_->Reset(SlurmPlatform(1));
    first_state_ = "PENDING|" + reason;
    Pass(2min);
    EXPECT_THAT(Stopped(),
                Optional(HasSubstr("never start its pilots: " + reason)));
    EXPECT_THAT(queue_, SizeIs(0));
  }
}

TEST_F(Pilots, ARequeuedOneShowsItsStateAndIsReplaced) {
  Pass(1s);
  Show("REQUEUED|None");
  Pass(1s);
  EXPECT_THAT(Status(), AllOf(HasSubstr("pending"), HasSubstr("REQUEUED")));
  Pass(2min);
  ASSERT_THAT(tried_, SizeIs(2));
  EXPECT_FALSE(queue_.contains(tried_[0]));
}

TEST_F(Pilots, OneThatRanAndIsPendingAgainIsReplaced) {
  first_state_ = "RUNNING|None";
  Pass(2s);
  Show("PENDING|BeginTime");
  Pass(2min);
  EXPECT_THAT(tried_, SizeIs(2));
}

TEST_F(Pilots, ThreeHeldInARowStopThePlatform) {
  first_state_ = "PENDING|launch failed requeued held";
  Pass(1h);
  EXPECT_THAT(tried_, SizeIs(3));
  EXPECT_THAT(Stopped(), Optional(HasSubstr("launch failed requeued held")));
}

TEST_F(Pilots, OneThatItsUserHoldsIsLeftAlone) {
  first_state_ = "PENDING|JobHeldUser";
  Pass(1h);
  EXPECT_THAT(tried_, SizeIs(1));
  EXPECT_THAT(Status(), HasSubstr("JobHeldUser"));
}

TEST_F(Pilots, AreSubmittedWhenTheSiteChoosesTheirCpus) {
  fleet_->Reset(SlurmPlatform(0));
  Pass(1s);
  EXPECT_THAT(queue_, SizeIs(1));
}

}  // namespace
}  // namespace reprofarm
