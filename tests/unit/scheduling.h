#pragma once

#include <gmock/gmock.h>

#include <functional>

#include "absl/strings/str_cat.h"
#include "coordinator/scheduler/scheduler.h"
#include "core/site/matrix.h"
#include "tests/sim/memory_store.h"

namespace reprofarm {

inline constexpr CampaignId kCampaign{1};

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
    if (reducing_.all()) *campaign.mutable_reducing() = reducing_;
    if (amend_) amend_(campaign);
    *store_.record.mutable_campaign() = campaign;
    runner_.emplace(kCampaign, store_, *scheduler_, [](const std::string&) {});
    EXPECT_TRUE(runner_->SetCampaign(campaign).ok());
    pool_ = PoolOf(campaign.platforms(0));
    scheduler_->OnCampaign(kCampaign, campaign,
                           {.investigates = runner_->active()});
    scheduler_->OnPolled(pool_, {}, now_);
    Advance();
  }

  // Carries out effects until the scheduler asks for nothing more.
  void Advance() {
    for (bool again = true; again;) {
      const Effects effects = scheduler_->Advance(now_);
      for (const auto& [id, message] : effects.messages) {
        if (workers_.contains(id)) workers_.at(id).inbox.MergeFrom(message);
      }
      for (const auto& [id, why] : effects.disconnects) workers_.erase(id);
      for (const Load& load : effects.loads) Answer(load);
      for (const Reload& reload : effects.reloads) {
        scheduler_->OnReloaded(reload, stored_[reload.cell]);
      }
      for (const Blocked& blocked : effects.blocked)
        EXPECT_TRUE(runner_->OnBlocked(blocked).ok());
      if (!effects.reread.empty()) {
        EXPECT_TRUE(runner_->Restart().ok());
      }
      for (const FailingCell& cell : effects.failing)
        EXPECT_TRUE(runner_->OnFailingCell(cell).ok());
      for (const PilotOrder& order : effects.cancels) {
        queue_.erase(order.token);
        scheduler_->OnCancelled(order);
      }
      for (const PilotOrder& order : effects.submits) {
        submits_.push_back(order);
        if (sbatch_.ok() || absl::IsDeadlineExceeded(sbatch_)) {
          queue_[order.token].pending = true;
        }
        scheduler_->OnSubmitted(order, sbatch_, now_);
      }
      for (const auto& [id, hold] : effects.holds) {
        holds_.push_back(hold.reason());
      }
      most_queued_ = std::max(most_queued_, queue_.size());
      ended_ |= !effects.ended.empty();
      again = effects.Asks() || !effects.cancels.empty() ||
              !effects.submits.empty();
    }
  }

  void Answer(const Load& load) {
    std::vector<LoadedCell> cells = store_.LoadCells(load);
    loaded_ += cells.size();
    scheduler_->OnLoaded(load, std::move(cells));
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
    scheduler_->OnMessage(id, message, now_);
    Advance();
    return id;
  }

  void Kill(WorkerId id) {
    queue_.erase(workers_.at(id).pilot);
    scheduler_->OnStreamEnded(id, now_);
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
    scheduler_->OnMessage(id, message, now_);
    Advance();
  }

  void Do(WorkerId id, const v1::Task& task, const std::string& node) {
    v1::TaskResult result;
    result.set_lease(task.lease());
    result.set_campaign(task.campaign());
    result.set_program(task.program_index());
    if (task.has_trial()) {
      v1::TrialResult& trial = *result.mutable_trial();
      trial.set_investigation(task.trial().investigation());
      trial.set_key(task.trial().key());
      trial.set_text(task.trial().text());
      v1::Attempt& attempt = *trial.add_attempts();
      attempt.mutable_setting()->set_node(node);
      attempt.set_outcome(node == full_node_
                              ? v1::INFRASTRUCTURE
                              : trial_outcome_.value_or(outcome_));
      if (signature_) attempt.set_signature(signature_(task.program_index()));
      ++trials_;
      store_.AddTrial(trial);
      scheduler_->OnResult(id, result, /*is_new=*/true);
      EXPECT_TRUE(runner_->OnTrial(trial).ok());
      return;
    }
    for (const std::uint32_t variant : task.variants()) {
      v1::CellResult& cell = *result.add_cells();
      cell.set_variant(variant);
      for (int run = 0; run < task.runs(); ++run) {
        v1::Attempt& attempt = *cell.add_attempts();
        attempt.mutable_setting()->set_node(node);
        attempt.set_shape(task.shape());
        attempt.set_purpose(task.purpose());
        attempt.set_outcome(passing_.contains(task.program_index()) ? v1::PASS
                                                                    : outcome_);
        attempt.set_grouped(grouped_);
        if (signature_) attempt.set_signature(signature_(task.program_index()));
      }
      stored_[{task.program_index(), variant}].MergeFrom(cell.attempts());
    }
    if (RoleOf(task.program_index()) == ProgramRole::kSubject) ++tasks_;
    scheduler_->OnResult(id, result, /*is_new=*/true);
  }

  // Ten seconds pass. Slurm starts what it can on the nodes that are up.
  void Tick() {
    now_ += 10s;
    scheduler_->OnPolled(pool_, queue_, now_);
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
    return scheduler_->ProgressOf(kCampaign).settled[verdict];
  }

  // How the world behaves.
  Strings up_ = {"n1", "n2", "n3", "n4"};
  NodeSet broken_;
  v1::Outcome outcome_ = v1::PASS;
  std::optional<v1::Outcome> trial_outcome_;
  // Its trials are lost to the infrastructure.
  std::string full_node_;
  std::set<std::uint64_t> passing_;
  bool grouped_ = false;
  std::function<std::string(std::uint64_t program)> signature_;
  v1::Reducing reducing_;
  std::function<void(v1::Campaign&)> amend_;
  absl::Status sbatch_;
  std::function<void(WorkerId)> act_ = [this](WorkerId id) { Work(id); };

  // Its state, and what has happened.
  std::optional<Scheduler> scheduler_{SchedulerOptions{}};
  Instant now_ = Instant() + 1h;
  std::string pool_;
  std::uint64_t programs_ = 0;
  std::uint64_t last_worker_ = 0;
  std::map<WorkerId, Worker> workers_;
  MemoryStore store_;
  std::map<CellKey, Attempts>& stored_ = store_.attempts;
  std::optional<InvestigationRunner> runner_;
  JobStates queue_;
  std::vector<PilotOrder> submits_;
  Strings holds_;
  std::size_t most_queued_ = 0;
  std::size_t loaded_ = 0;
  // The tasks of subject programs, and the trials.
  int tasks_ = 0;
  int trials_ = 0;
  bool ended_ = false;
};

}  // namespace reprofarm
