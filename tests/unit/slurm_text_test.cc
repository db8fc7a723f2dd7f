#include "jobs/slurm_text.h"

#include <gmock/gmock.h>

#include "jobs/batch_commands.h"
#include "jobs/slurm.h"

namespace reprofarm {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::IsSupersetOf;
using ::testing::Key;
using ::testing::Not;
using ::testing::StartsWith;

JobState StateOf(const std::string& state, const std::string& reason) {
  return ParseQueue("job|a|1|" + state + "|" + reason, "").at("a");
}

TEST(SlurmQueue, HoldsOurLiveJobsAndTakesAnUnknownStateAsAlive) {
  const JobStates jobs = ParseQueue(
      "Welcome to cluster 42\n"
      "job|rf-a|1|RUNNING|None\n"
      "job|rf-b|1|PENDING|ReqNodeNotAvail, UnavailableNodes:n[1,2]\n"
      "job|rf-c|1|NEW_STATE|None\n"
      "job|rf-d|1|CANCELLED|None\n"
      "job|rf-e|1|TIMEOUT|TimeLimit\n"
      "job|other|1|RUNNING|None\n",
      "rf-");
  ASSERT_THAT(jobs, ElementsAre(Key("a"), Key("b"), Key("c")));
  EXPECT_FALSE(jobs.at("a").pending);
  EXPECT_TRUE(jobs.at("b").pending);
  EXPECT_EQ(jobs.at("b").reason, "ReqNodeNotAvail, UnavailableNodes:n[1,2]");
}

TEST(SlurmQueue, OnlyReasonsThatNeverClearAreHopeless) {
  const std::map<std::string, bool> cases = {
      {"PartitionTimeLimit", true}, {"QOSMaxWallDurationPerJobLimit", true},
      {"PartitionNodeLimit", true}, {"QOSMaxGRESPerJob", true},
      {"ReqNodeNotAvail", false},   {"QOSMaxJobsPerUserLimit", false},
      {"PartitionDown", false},     {"JobHeldUser", false}};
  for (const auto& [reason, hopeless] : cases) {
    EXPECT_EQ(ParseQueue("job|a|1|PENDING|" + reason, "").at("a").hopeless,
              hopeless)
        << reason;
  }
}

TEST(SlurmQueue, RequestsBelowAMinimumOrNotAllowedAreHopeless) {
  for (const char* reason :
       {"QOSMinGRES", "QOSMinCpuNotSatisfied", "QOSNotAllowed",
        "AccountNotAllowed", "BadConstraints", "AssocMaxCpuPerNode",
        "Job's QOS not permitted to use this partition (gpu allows a not b)",
        "Job's_account_not_permitted_to_use_this_partition_(gpu_allows_a)"}) {
    EXPECT_TRUE(StateOf("PENDING", reason).hopeless) << reason;
    EXPECT_FALSE(StateOf("PENDING", reason).doubtful) << reason;
  }
  EXPECT_TRUE(StateOf("PENDING", "InvalidAccount").doubtful);
  EXPECT_FALSE(StateOf("PENDING", "SomeNewReason").hopeless);
}

TEST(SlurmQueue, HeldAndRequeuedJobsAreNotStarting) {
  for (const auto& [state, reason] :
       {std::pair("REQUEUED", "None"), std::pair("REQUEUE_HOLD", "None"),
        std::pair("SPECIAL_EXIT", "None"), std::pair("PENDING", "JobHeldAdmin"),
        std::pair("PENDING", "launch failed requeued held"),
        std::pair("PENDING", "launch_failed_requeued_held"),
        std::pair("PENDING", "job requeued in held state")}) {
    const JobState job = StateOf(state, reason);
    EXPECT_TRUE(job.pending && job.held) << state << " " << reason;
  }
  EXPECT_EQ(StateOf("REQUEUED", "None").reason, "REQUEUED");
  EXPECT_EQ(StateOf("SUSPENDED", "None").reason, "SUSPENDED");
  EXPECT_FALSE(StateOf("PENDING", "JobHeldUser").held);
  EXPECT_TRUE(StateOf("CONFIGURING", "None").pending);
}

TEST(SlurmNodes, HaveTheirPartitionFeaturesAndGpusOfEveryType) {
  const std::vector<SlurmNode> nodes = ParseNodes(
      "banner\n"
      "node|n1|gpu*|64|a100,ib|gpu:a100:2(S:0,1),shard:8,gpu:1g.5gb:7\n"
      "node|n2|cpu|8|(null)|(null)\n");
  ASSERT_EQ(nodes.size(), 2U);
  EXPECT_EQ(nodes[0].partition, "gpu");
  EXPECT_EQ(nodes[0].cpus, 64);
  EXPECT_EQ(nodes[0].gpus, 9);
  EXPECT_THAT(nodes[0].features, ElementsAre("a100", "ib"));
  EXPECT_EQ(nodes[1].gpus, 0);
}

TEST(SlurmNodes, MeetConstraintsAsSlurmReadsThem) {
  const std::map<std::string, bool> cases = {
      {"", true},      {"a", true},       {"x", false},     {"a&b", true},
      {"a,x", false},  {"x|b", true},     {"a|b&x", false}, {"a|(b&x)", true},
      {"[x|a]", true}, {"a*1&b*1", true}, {"ab", false}};
  for (const auto& [constraint, meets] : cases) {
    EXPECT_EQ(MeetsConstraint(constraint, {"a", "b"}), meets) << constraint;
  }
}

TEST(SlurmNodes, HostListsFoldRangesAndKeepLeadingZeros) {
  EXPECT_EQ(HostList({"n01", "n02", "n03", "n07"}), "n[01-03,07]");
  EXPECT_EQ(HostList({"login", "n9", "n10"}), "login,n9,n10");
  EXPECT_EQ(HostList({"r1n1", "r1n2", "r2n1"}), "r1n[1-2],r2n1");
}

TEST(Sbatch, ItsMessageSaysWhetherToWaitLookOrGiveUp) {
  using enum absl::StatusCode;
  const std::string policy =
      "\nsbatch: error: Batch job submission failed: Job violates "
      "accounting/QOS policy (job submit limit, user's size and/or time "
      "limits)";
  const std::map<std::string, absl::StatusCode> cases = {
      {"Socket timed out on send/recv operation", kDeadlineExceeded},
      {"Unable to contact slurm controller (connect failure)", kUnavailable},
      {"QOSMaxSubmitJobPerUserLimit" + policy, kUnavailable},
      {"MaxSubmitJobsPerAccount" + policy, kUnavailable},
      {"Required node not available (down, drained or reserved)", kUnavailable},
      {"Name a project with -A and try again", kFailedPrecondition},
      {"QOSMaxWallDurationPerJobLimit" + policy, kFailedPrecondition},
      {"Requested node configuration is not available", kOutOfRange},
      {"Invalid partition name specified", kFailedPrecondition}};
  for (const auto& [text, code] : cases) {
    const Completed sbatch{.status = {Ending::kExited, 1},
                           .err = "sbatch: error: " + text};
    EXPECT_EQ(SubmitStatus(sbatch).code(), code) << text;
  }
  EXPECT_EQ(SubmitStatus({.status = {Ending::kTimeLimit}}).code(),
            kDeadlineExceeded);
  EXPECT_TRUE(SubmitStatus({.status = {Ending::kExited}, .err = "note"}).ok());
}

TEST(Sbatch, ARefusalHoldsWhatItWroteOnBothStreams) {
  EXPECT_EQ(SubmitStatus({.status = {Ending::kExited, 1},
                          .out = "Your project has expired.\n",
                          .err = "sbatch: error: Unspecified error\n"})
                .message(),
            "sbatch: error: Unspecified error; Your project has expired.");
}

TEST(Sbatch, ATestNamesTheNodeAndPartition) {
  EXPECT_THAT(
      ParsePlacement({.err = "sbatch: Job 7 to start at 2026-01-01T10:00:00 "
                             "using 4 processors on nodes n3 in partition "
                             "gpu_ss11\n"}),
      FieldsAre("n3", "gpu_ss11"));
  EXPECT_THAT(ParsePlacement({.out = "Welcome\n"}), FieldsAre("", ""));
}

TEST(Sbatch, ZeroCpusLeavesTheirNumberToTheSite) {
  EXPECT_THAT(SlurmLauncher({.cpus = 0}).SubmitCommand({}),
              Not(testing::Contains(StartsWith("--cpus-per-task"))));
  EXPECT_THAT(SlurmLauncher({.cpus = 8}).SubmitCommand({}),
              testing::Contains("--cpus-per-task=8"));
}

TEST(Sbatch, AsksForOneNodeByTokenAndKeepsTheSitesExclusions) {
  const SlurmLauncher launcher({.gpus = 4,
                                .time = 90s,
                                .sbatch_args = {"--exclude=bad"},
                                .job_prefix = "rf-"});
  EXPECT_THAT(
      launcher.SubmitCommand(
          {.token = "t", .argv = {"/a b/w"}, .exclude = {"n1"}}),
      IsSupersetOf({"--job-name=rf-t", "--nodes=1", "--time=2", "--gres=gpu:4",
                    "--no-requeue", "--open-mode=append", "--exclude=bad,n1",
                    "--wrap=exec '/a b/w'"}));
}

TEST(SlurmEnvironment, KeepsOnlyWhatASiteSetsOnPurpose) {
  Environment env;
  for (const char* name :
       {"PATH", "SBATCH_ACCOUNT", "SLURM_CONF", "SBATCH_WAIT", "SQUEUE_STATES",
        "SCANCEL_PARTITION", "SLURM_JOB_ID", "SLURMD_NODENAME",
        "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    env[name] = "1";
  }
  EXPECT_THAT(ForSlurm(env), ElementsAre(Key("PATH"), Key("SBATCH_ACCOUNT"),
                                         Key("SLURM_CONF")));
}

}  // namespace
}  // namespace reprofarm
