// The store's cache of summaries must always say what the attempts say.
#include <gmock/gmock.h>

#include <random>

#include "base/status.h"
#include "coordinator/store/store.h"
#include "core/site/matrix.h"
#include "report/export/json.h"

namespace reprofarm {
namespace {

class CachedSummaries : public ::testing::Test {
 protected:
  static constexpr CampaignId kId{1};
  // Two full blocks and a part of one.
  static constexpr std::uint64_t kPrograms = 530;

  CachedSummaries() {
    const char* site = R"(
        toolchain = [{name = "gcc", family = "gcc"}, {name = "clang", family = "llvm"}]
        platform = [{name = "p", gpu = "none", slurm = {}}])";
    campaign_ = ExpandMatrix(ParseSite(site, "site.toml").value(), {}).value();
    campaign_.set_name("cached");
  }

  static v1::Program Numbered(std::uint64_t index) {
    v1::Program program;
    program.set_id(absl::StrCat("p", index, ".c"));
    program.add_sources(program.id());
    program.mutable_kind()->set_language("c");
    program.mutable_kind()->set_model("openmp");
    if (index % 50 == 7) program.mutable_oracle()->add_needs("device");
    if (index % 50 == 9)
      program.add_controls(absl::StrCat("p", index + 1, ".c"));
    return program;
  }

  void AddPrograms() {
    ASSERT_EQ(store_->Transaction([&] {
      for (std::uint64_t i = 0; i < kPrograms; ++i) {
        CountProgram(Numbered(i).kind(), campaign_);
        RETURN_IF_ERROR(store_->programs().Add(kId, i, {Numbered(i)}));
      }
      return store_->campaigns().Put(kId, campaign_, "fingerprint");
    }),
              absl::OkStatus());
  }

  v1::Attempt AttemptWith(v1::Outcome outcome, int node) {
    v1::Attempt attempt;
    attempt.set_lease(++last_lease_);
    attempt.mutable_setting()->set_node(absl::StrCat("n", node));
    attempt.mutable_setting()->set_driver(absl::StrCat("55", node % 2));
    attempt.mutable_setting()->set_banner("cc 12.2");
    attempt.set_outcome(outcome);
    attempt.set_ran(true);
    if (outcome != v1::PASS) attempt.set_signature("it went wrong");
    return attempt;
  }

  absl::Status Deliver(CellKey key, const v1::Attempt& attempt) {
    v1::TaskResult result;
    result.set_campaign(kId.value);
    result.set_program(key.program);
    v1::CellResult& cell = *result.add_cells();
    cell.set_variant(key.variant);
    *cell.add_attempts() = attempt;
    return store_->AddResult(result).status();
  }

  // Each program has its own usual outcome. Every tenth gets many attempts.
  absl::Status DeliverOneAtRandom() {
    constexpr std::array kUsual = {
        v1::PASS,        v1::WRONG_ANSWER, v1::COMPILER_CRASH, v1::REJECTED,
        v1::UNSUPPORTED, v1::PASS,         v1::CRASH};
    std::uint64_t program = dice_() % kPrograms;
    if (dice_() % 4 != 0) program = program / 10 * 10 + 9;
    const std::uint32_t variant = dice_() % 2;
    const bool passes = dice_() % 30 == 0 || (variant == 1 && program % 3 == 0);
    v1::Attempt attempt =
        AttemptWith(passes ? v1::PASS : kUsual[program % kUsual.size()],
                    static_cast<int>(dice_() % 3));
    attempt.set_shape(dice_() % 3 == 0 ? v1::DEEP : v1::SHORT);
    attempt.set_ignored_directive(program % 11 == 0);
    attempt.set_exit_status_only(program % 13 == 0);
    if (attempt.outcome() == v1::UNSUPPORTED) attempt.set_excused(v1::CRASH);
    if (attempt.outcome() == v1::COMPILER_CRASH) {
      attempt.set_place(absl::StrCat("expr.cc:", program % 4));
      attempt.set_message("it went wrong in f");
      attempt.add_alternatives("it crashed");
    }
    return Deliver({program, variant}, attempt);
  }

  void DeliverAtRandom(int attempts) {
    ASSERT_EQ(store_->Transaction([&] {
      for (int i = 0; i < attempts; ++i) RETURN_IF_ERROR(DeliverOneAtRandom());
      return absl::OkStatus();
    }),
              absl::OkStatus());
  }

  std::unique_ptr<CampaignReader> OpenReader() {
    const auto read = [this](const v1::ReadRequest& request) {
      pages_of_attempts_ += request.has_programs() ? 1 : 0;
      return store_->Answer(request);
    };
    return CampaignReader::Open(read, kId.value).value();
  }

  // Judges the campaign without the cache.
  std::string FromAttempts() {
    const v1::CampaignRecord record = store_->campaigns().Get(kId).value();
    std::vector<v1::ProgramRecord> programs;
    v1::ReadRequest request;
    request.mutable_programs()->set_campaign(kId.value);
    for (v1::ReadReply reply;
         !(reply = store_->Answer(request).value()).programs().empty();) {
      programs.insert(programs.end(), reply.programs().begin(),
                      reply.programs().end());
      request.mutable_programs()->set_first(programs.back().index() + 1);
    }
    Judge judge(record);
    for (const v1::ProgramRecord& program : programs) judge.Survey(program);
    judge.Finish();
    Results results;
    for (const v1::ProgramRecord& program : programs) {
      const CellList cells = judge.Cells(program);
      results.named[program.program().id()] = cells;
      results.Add(record.campaign(), program.program(), cells,
                  program.index() >= FirstIndex(ProgramRole::kDerived));
    }
    results.Finish(record.campaign());
    return FindingsJson(record.campaign(), results);
  }

  std::string FromCache() {
    const auto reader = OpenReader();
    return FindingsJson(reader->campaign(), reader->ReadResults().value());
  }

  // The first read fills the cache, and the second only uses it.
  void ExpectAgreement() {
    const std::string expected = FromAttempts();
    EXPECT_TRUE(FromCache() == expected);
    EXPECT_TRUE(FromCache() == expected);
  }

  // Runs a statement behind the store's back.
  std::int64_t Sql(const char* statement) {
    store_.reset();
    const std::int64_t number =
        Database::Open(file_).value()->Number(statement).value();
    store_ = Store::Open(file_).value();
    return number;
  }

  const TempFolder folder_ =
      TempFolder::Make(::testing::TempDir(), "summaries").value();
  const fs::path file_ = folder_.path() / "store.sqlite";
  std::unique_ptr<Store> store_ = Store::Open(file_).value();
  v1::Campaign campaign_;
  std::seed_seq seed_{1};
  std::mt19937 dice_{seed_};
  std::uint64_t last_lease_ = 0;
  int pages_of_attempts_ = 0;
};

TEST_F(CachedSummaries, FollowLateResults) {
  AddPrograms();
  for (const int attempts : {0, 300, 1, 3000}) {
    DeliverAtRandom(attempts);
    ExpectAgreement();
  }
  for (const char* verdict : {"confirmed", "intermittent", "incomplete"}) {
    EXPECT_THAT(FromCache(),
                ::testing::HasSubstr(absl::StrCat("\"verdict\": \"", verdict)));
  }
}

TEST_F(CachedSummaries, SpareAReportTheAttempts) {
  AddPrograms();
  DeliverAtRandom(2000);
  const std::string before = FromCache();
  EXPECT_EQ(pages_of_attempts_, 0);
  // No trigger notices this, so only a report that read attempts would change.
  Sql("DELETE FROM attempts WHERE id < 1000");
  EXPECT_TRUE(FromCache() == before);
}

TEST_F(CachedSummaries, AreRefreshedOnlyOnceManyAttemptsAreNew) {
  AddPrograms();
  DeliverAtRandom(100);
  ASSERT_EQ(store_->summaries().Refresh(), absl::OkStatus());
  EXPECT_EQ(Sql("SELECT count(*) FROM summaries"), 0);
  DeliverAtRandom(17000);
  ASSERT_EQ(store_->summaries().Refresh(), absl::OkStatus());
  EXPECT_EQ(Sql("SELECT count(*) FROM summaries"), 3);
  EXPECT_EQ(Sql("SELECT through FROM summarised"), 17100);
  ExpectAgreement();
}

TEST_F(CachedSummaries, FollowAQuarantine) {
  AddPrograms();
  DeliverAtRandom(2000);
  const std::string before = FromCache();
  ASSERT_EQ(store_->nodes().MarkGoodCheck("n1", 500), absl::OkStatus());
  ASSERT_EQ(store_->nodes().Quarantine("n1", "its GPU is gone"),
            absl::OkStatus());
  ExpectAgreement();
  EXPECT_FALSE(FromCache() == before);
  DeliverAtRandom(500);
  ExpectAgreement();
}

TEST_F(CachedSummaries, FollowAQuarantineBackToTheStartOfTheLastGoodCheck) {
  AddPrograms();
  DeliverAtRandom(2000);
  store_->nodes().OnCheckBegun("n1", 500);
  ASSERT_EQ(store_->nodes().MarkGoodCheck("n1", 2000), absl::OkStatus());
  ASSERT_EQ(store_->nodes().Quarantine("n1", "its GPU is gone"),
            absl::OkStatus());
  EXPECT_THAT(Sql("SELECT min(id) FROM attempts WHERE set_aside"),
              ::testing::AllOf(::testing::Gt(500), ::testing::Lt(2000)));
  ExpectAgreement();
}

TEST_F(CachedSummaries, FollowNewRulesOfTheCampaign) {
  AddPrograms();
  DeliverAtRandom(2000);
  const std::string before = FromCache();
  campaign_.mutable_platforms(0)->add_nodes("n0");
  ASSERT_EQ(store_->campaigns().Put(kId, campaign_, "fingerprint"),
            absl::OkStatus());
  ExpectAgreement();
  EXPECT_FALSE(FromCache() == before);
}

TEST_F(CachedSummaries, FollowHoldsAndAddedPrograms) {
  AddPrograms();
  ExpectAgreement();
  v1::Hold hold;
  hold.set_program(3);
  hold.set_reason("its node was lost");
  ASSERT_EQ(store_->campaigns().AddHold(kId, hold), absl::OkStatus());
  for (const std::uint64_t index : {FirstIndex(ProgramRole::kDerived),
                                    FirstIndex(ProgramRole::kDerived) + 1}) {
    ASSERT_EQ(store_->programs().Add(kId, index, {Numbered(index)}),
              absl::OkStatus());
    ASSERT_EQ(Deliver({index, 0}, AttemptWith(v1::CRASH, 0)), absl::OkStatus());
    ExpectAgreement();
  }
}

TEST_F(CachedSummaries, FollowTheSeedsThatATimedCampaignBegins) {
  campaign_.mutable_generation()->set_for_ms(1000);
  *campaign_.add_kinds()->mutable_kind() = Numbered(0).kind();
  campaign_.mutable_kinds(0)->set_programs(100000);
  ASSERT_EQ(store_->campaigns().Put(kId, campaign_, "fingerprint"),
            absl::OkStatus());
  for (const std::uint64_t index : {5, 100, 300, 2, 511, 512}) {
    ASSERT_EQ(Deliver({index, 0}, AttemptWith(v1::CRASH, 0)), absl::OkStatus());
    ExpectAgreement();
  }
}

TEST_F(CachedSummaries, AreMadeAgainIfStaleDamagedOrMissing) {
  AddPrograms();
  DeliverAtRandom(1000);
  for (const char* harm :
       {"UPDATE summaries SET stamp = 'of other rules'",
        "UPDATE summaries SET body = x'ffff' WHERE first = 256",
        "UPDATE summaries SET body = (SELECT min(body) FROM summaries)",
        "DELETE FROM summaries WHERE first = 0", "DELETE FROM summarised"}) {
    SCOPED_TRACE(harm);
    FromCache();
    Sql(harm);
    ExpectAgreement();
    Sql(harm);
    DeliverAtRandom(100);
    ExpectAgreement();
    EXPECT_EQ(Sql("SELECT count(DISTINCT stamp) FROM summaries"), 3);
  }
}

TEST_F(CachedSummaries, AreNotNeededIfTheyCannotBeWritten) {
  AddPrograms();
  FromCache();
  Sql("CREATE TRIGGER full BEFORE INSERT ON summaries "
      "BEGIN SELECT RAISE(ABORT, 'no room'); END");
  DeliverAtRandom(1000);
  ExpectAgreement();
}

TEST_F(CachedSummaries, HideASecretThatOnlyAPassingProgramNames) {
  AddPrograms();
  v1::Program program = Numbered(400);
  program.add_flags()->add_flags("-DAPI_TOKEN=s3cr3t-value");
  ASSERT_EQ(store_->programs().Add(kId, 400, {program}), absl::OkStatus());
  v1::Attempt attempt = AttemptWith(v1::CRASH, 0);
  attempt.set_signature("cannot use s3cr3t-value");
  ASSERT_EQ(Deliver({1, 0}, attempt), absl::OkStatus());
  EXPECT_THAT(FromCache(), ::testing::HasSubstr("cannot use <hidden>"));
}

}  // namespace
}  // namespace reprofarm
