#include "coordinator/coordinator.h"

#include <future>

#include "base/hash.h"
#include "base/status.h"
#include "proto/credentials.h"

namespace reprofarm {
namespace {

constexpr std::size_t kBlobBatchBytes = 4 << 20;
// Commands are answered between commits, and must not wait behind a whole
// farm's results.
constexpr int kResultsPerCommit = 1000;
constexpr Duration kPublishEvery = 500ms;
constexpr std::size_t kLogLinesShown = 5;
constexpr char kUnreachable[] =
    "this campaign runs on other hosts, which cannot reach a coordinator that "
    "was started without its site file";

}  // namespace

Coordinator::Coordinator(State state, CoordinatorConfig config, Notify notify,
                         Fd lock, std::unique_ptr<Store> store,
                         std::map<std::string, std::string> quarantined)
    : state_(std::move(state)),
      config_(std::move(config)),
      notify_(std::move(notify)),
      lock_(std::move(lock)),
      store_(std::move(store)),
      artifacts_(state_.artifacts()),
      scheduler_({config_.lease_timeout, config_.idle_timeout,
                  RandomNumber() >> 2, std::move(quarantined),
                  config_.artifact_space}),
      pools_(state_, config_.worker_patience, mailbox_, scheduler_, metrics_,
             std::bind_front(&Coordinator::Tell, this)),
      campaigns_(state_, *store_, scheduler_, metrics_, pools_,
                 std::bind_front(&Coordinator::Tell, this)) {}

absl::StatusOr<std::unique_ptr<Coordinator>> Coordinator::Open(
    const State& state, const CoordinatorConfig& config, Notify notify) {
  ASSIGN_OR_RETURN(Fd lock, state.Own());
  ASSIGN_OR_RETURN(std::unique_ptr<Store> store, Store::Open(state.store()));
  ASSIGN_OR_RETURN(auto quarantined, store->nodes().Quarantined());
  std::unique_ptr<Coordinator> made(
      new Coordinator(state, config, std::move(notify), std::move(lock),
                      std::move(store), std::move(quarantined)));
  ASSIGN_OR_RETURN(made->credentials_,
                   IsFile(state.credentials())
                       ? ReadCredentials(state.credentials())
                       : MakeCredentials());
  return made;
}

Coordinator::~Coordinator() { Stop(); }

absl::Status Coordinator::ServeMetrics() {
  Publish();
  ASSIGN_OR_RETURN(
      exporter_,
      MetricsExporter::Start(
          config_, state_, [this] { return metrics_.Text(); },
          [this](const std::string& text) {
            mailbox_.Post([=, this] { Tell({Notice::kWarning, text}); });
          }));
  if (config_.metrics == "off") return absl::OkStatus();
  absl::StatusOr<std::string> url = metrics_.Serve(
      config_.metrics.empty() ? "127.0.0.1:9464" : config_.metrics);
  // On a login node, another user's farm may have the usual port.
  if (!url.ok() && config_.metrics.empty()) url = metrics_.Serve("127.0.0.1:0");
  if (url.ok()) Tell({Notice::kInfo, "metrics at " + *url});
  return url.status();
}

absl::Status Coordinator::Listen(bool remote) {
  RETURN_IF_ERROR(ServeMetrics());
  for (const CampaignId id : campaigns_.Ids())
    remote |= IsRemote(campaigns_.Get(id));
  loopback_by_default_ = config_.listen.empty() && !remote;
  const std::string listen = !config_.listen.empty() ? config_.listen
                             : remote                ? HostName() + ":0"
                                                     : "127.0.0.1:0";
  const auto arrive = [this](WorkerId worker,
                             std::optional<v1::WorkerMessage> message) {
    mailbox_.Post([this, worker, message = std::move(message)]() mutable {
      inbox_.emplace_back(worker, std::move(message));
    });
  };
  ASSIGN_OR_RETURN(
      server_,
      Server::Start(
          listen, credentials_,
          {.message = arrive,
           .ended = [arrive](WorkerId worker) { arrive(worker, std::nullopt); },
           .read =
               [this](const v1::ReadRequest& request,
                      const Server::Respond<v1::ReadReply>& respond) {
                 mailbox_.Post([=, this] {
                   respond(campaigns_.History().Answer(request));
                 });
               },
           .control =
               [this](const v1::ControlRequest& request,
                      const Server::Respond<v1::ControlReply>& respond) {
                 mailbox_.Post([=, this] { respond(OnControl(request)); });
               }}));
  std::string host = listen.substr(0, listen.rfind(':'));
  if (host == "0.0.0.0" || host == "[::]") host = HostName();
  if (!config_.advertise.empty()) host = config_.advertise;
  credentials_.set_address(absl::StrCat(host, ":", server_->port()));
  return WriteCredentials(state_.credentials(), credentials_);
}

absl::Status Coordinator::BeginServing(const std::string& site_file) {
  serving_ = true;
  site_file_ = site_file;
  return campaigns_.ResumeSubmitted();
}

absl::StatusOr<v1::ControlReply> Coordinator::OnUpload(const v1::Upload& part) {
  if (!serving_) {
    return BadInput(
        "the coordinator here belongs to a `reprofarm run` and ends with it; "
        "start `reprofarm serve` with another --state, or wait");
  }
  v1::ControlReply reply;
  ASSIGN_OR_RETURN(const std::optional<Submission> upload, uploads_.Add(part));
  if (!upload) return reply;
  ASSIGN_OR_RETURN(CampaignInput input, InputOf(*upload));
  if (IsRemote(input.campaign) && loopback_by_default_) {
    return BadInput(kUnreachable,
                    "; restart it as `reprofarm serve --site FILE`");
  }
  ASSIGN_OR_RETURN(const Admitted admitted,
                   campaigns_.Submit(std::move(input)));
  *reply.mutable_campaign() = admitted.campaign;
  *reply.mutable_admission() = admitted.admission;
  reply.mutable_admission()->set_campaign(admitted.id.value);
  return reply;
}

absl::Status Coordinator::OnInvestigate(
    const v1::InvestigationRequest& request) {
  const CampaignId id{request.campaign()};
  if (!serving_ && !campaigns_.Contains(id)) {
    return BadInput(
        "the coordinator here belongs to a `reprofarm run` of another "
        "campaign; wait for it to end");
  }
  ASSIGN_OR_RETURN(const v1::Campaign* campaign,
                   store_->campaigns().Outline(id));
  if (IsRemote(*campaign) && loopback_by_default_)
    return BadInput(kUnreachable);
  return campaigns_.Investigate(request);
}

v1::FarmStatus Coordinator::Status() const {
  v1::FarmStatus status = scheduler_.Status(Now());
  status.set_address(credentials_.address());
  status.set_site_file(site_file_);
  for (v1::CampaignStatus& campaign : *status.mutable_campaigns())
    campaigns_.InvestigationsOf({campaign.id()}).Describe(campaign);
  return status;
}

absl::StatusOr<v1::ControlReply> Coordinator::OnControl(
    const v1::ControlRequest& request) {
  if (stopping_ && !request.has_status())
    return absl::AbortedError("the coordinator is ending");
  if (request.has_upload()) return OnUpload(request.upload());
  if (request.has_prune() || request.has_compact())
    return campaigns_.History().Tidy(request);
  v1::ControlReply reply;
  if (request.has_cancel()) {
    ASSIGN_OR_RETURN(*reply.mutable_campaign()->mutable_name(),
                     campaigns_.Cancel(request.cancel()));
    return reply;
  }
  if (request.has_investigate())
    RETURN_IF_ERROR(OnInvestigate(request.investigate()));
  if (request.has_release_node()) {
    RETURN_IF_ERROR(store_->nodes().Release(request.release_node()));
    scheduler_.OnNodeReleased(request.release_node());
  }
  stopping_ |= request.has_stop();
  *reply.mutable_status() = Status();
  return reply;
}

absl::Status Coordinator::SendBlobs(WorkerId worker,
                                    const v1::WorkerMessage& message) {
  v1::CoordinatorMessage reply;
  std::size_t bytes = 0;
  for (const std::string& hash : message.fetch()) {
    v1::Blob& blob = *reply.add_blobs();
    blob.set_hash(hash);
    ASSIGN_OR_RETURN(*blob.mutable_content(), store_->programs().GetFile(hash));
    bytes += blob.content().size();
    if (bytes < kBlobBatchBytes) continue;
    server_->Send(worker, std::exchange(reply, {}));
    bytes = 0;
  }
  if (!reply.blobs().empty()) server_->Send(worker, std::move(reply));
  return absl::OkStatus();
}

void Coordinator::MoveChunks(WorkerId worker,
                             const v1::WorkerMessage& message) {
  for (const v1::Request& request : message.requests()) {
    if (request.has_build()) continue;
    const CampaignId campaign{request.campaign()};
    absl::StatusOr<std::string> data = "";
    if (request.has_get()) {
      data = artifacts_.Get(campaign, request.get());
    } else if (!scheduler_.HoldsLease(worker, {request.put().lease()})) {
      data = absl::AbortedError("its build is no longer wanted");
    } else if (absl::Status put = artifacts_.Put(campaign, request.put());
               !put.ok()) {
      data = put;
    }
    v1::CoordinatorMessage answer;
    v1::Reply& reply = *answer.add_replies();
    reply.set_id(request.id());
    reply.set_problem(std::string(data.status().message()));
    reply.set_data(std::move(data).value_or(""));
    server_->Send(worker, std::move(answer));
  }
}

std::vector<Coordinator::Arrival> Coordinator::TakeBatch() {
  auto end = inbox_.begin();
  for (int results = 0; end != inbox_.end() && results < kResultsPerCommit;
       ++end) {
    if (const auto& message = end->second) results += message->results_size();
  }
  std::vector<Arrival> batch(std::make_move_iterator(inbox_.begin()),
                             std::make_move_iterator(end));
  inbox_.erase(inbox_.begin(), end);
  return batch;
}

absl::Status Coordinator::Ingest(std::vector<Arrival> batch) {
  // A worker that sends an invalid message is disconnected. Only an error of
  // the store stops the coordinator.
  const auto tolerate = [&](WorkerId worker, const absl::Status& status) {
    if (!absl::IsInvalidArgument(status)) return status;
    server_->Close(worker, status);
    return absl::OkStatus();
  };
  // One commit serves many results, and comes before any acknowledgement.
  std::map<const v1::TaskResult*, bool> stored;
  ASSIGN_OR_RETURN(before_batch_, store_->attempts().LastId());
  const auto began = std::chrono::steady_clock::now();
  RETURN_IF_ERROR(store_->Transaction([&] {
    for (auto& [worker, message] : batch) {
      if (!message) continue;
      for (v1::TaskResult& result : *message->mutable_results()) {
        const absl::Status made = store_->programs().AddGenerated(result);
        const absl::StatusOr<bool> is_new = !made.ok() ? made
                                            : result.has_build()
                                                ? absl::StatusOr<bool>(false)
                                                : store_->AddResult(result);
        RETURN_IF_ERROR(tolerate(worker, is_new.status()));
        if (is_new.ok()) stored[&result] = *is_new;
      }
      RETURN_IF_ERROR(tolerate(worker, SendBlobs(worker, *message)));
    }
    return absl::OkStatus();
  }));
  if (!stored.empty())
    metrics_.OnCommit(std::chrono::steady_clock::now() - began);
  for (const auto& [worker, message] : batch) {
    if (!message) {
      scheduler_.OnStreamEnded(worker, Now());
      pools_.PollSoon();
      continue;
    }
    for (const v1::TaskResult& result : message->results()) {
      const auto is_new = stored.find(&result);
      if (is_new == stored.end()) continue;
      if (is_new->second) metrics_.OnResult(result);
      if (scheduler_.OnResult(worker, result, is_new->second))
        RETURN_IF_ERROR(campaigns_.OnResult(result));
    }
    MoveChunks(worker, *message);
    scheduler_.OnMessage(worker, *message, Now());
  }
  return absl::OkStatus();
}

void Coordinator::Tell(Notice notice) const {
  if (!notice.pilot.empty()) {
    const fs::path file = PilotLog(state_.logs(), notice.pilot);
    const std::string log = ReadFile(file).value_or("");
    const std::vector<absl::string_view> lines = Lines(log);
    absl::StrAppend(&notice.text,
                    lines.empty() ? "; it left no log in " : "; from ",
                    file.string(), lines.empty() ? "" : ":");
    for (std::size_t i = lines.size() - std::min(lines.size(), kLogLinesShown);
         i < lines.size(); ++i) {
      absl::StrAppend(&notice.text, "\n", lines[i]);
    }
  }
  notify_(notice);
}

absl::Status Coordinator::Record(const Effects& effects) {
  for (const auto& [id, hold] : effects.holds)
    RETURN_IF_ERROR(store_->campaigns().AddHold(id, hold));
  for (const auto& [id, spent] : effects.spent)
    RETURN_IF_ERROR(store_->campaigns().SetSpent(id, spent));
  for (const auto& [node, why] : effects.quarantines)
    RETURN_IF_ERROR(store_->nodes().Quarantine(node, why));
  for (const std::string& node : effects.good_checks)
    RETURN_IF_ERROR(store_->nodes().MarkGoodCheck(node, before_batch_));
  for (const std::string& node : effects.begun_checks)
    store_->nodes().OnCheckBegun(node, before_batch_);
  for (const CampaignId id : effects.ended)
    RETURN_IF_ERROR(campaigns_.RecordEnd(id));
  return absl::OkStatus();
}

absl::Status Coordinator::Apply(Effects effects) {
  for (Notice& notice : effects.notices) Tell(std::move(notice));
  for (const Measure& measure : effects.measures) metrics_.OnMeasure(measure);
  RETURN_IF_ERROR(store_->Transaction([&] { return Record(effects); }));
  for (auto& [worker, message] : effects.messages) {
    // These hold their files, so several might not fit in one message.
    std::vector<v1::CoordinatorMessage> requests;
    for (v1::Task& task : std::exchange(*message.mutable_tasks(), {})) {
      if (task.has_request()) {
        *requests.emplace_back().add_tasks() = std::move(task);
        continue;
      }
      ASSIGN_OR_RETURN(
          *task.mutable_program(),
          store_->programs().Get({task.campaign()}, task.program_index()));
      campaigns_.Amend(task);
      *message.add_tasks() = std::move(task);
    }
    server_->Send(worker, std::move(message));
    for (v1::CoordinatorMessage& one : requests)
      server_->Send(worker, std::move(one));
  }
  for (const auto& [worker, why] : effects.disconnects)
    server_->Close(worker, why);
  for (const auto& [id, lease] : effects.discards) artifacts_.Remove(id, lease);
  for (const CampaignId id : effects.ended) artifacts_.RemoveAllOf(id);
  pools_.Carry(effects);
  RETURN_IF_ERROR(campaigns_.Answer(effects));
  for (const CampaignId id : effects.ended)
    RETURN_IF_ERROR(campaigns_.OnEnded(id));
  if (!effects.ended.empty()) Publish();
  // What was read may be work to hand out, so the next step must not wait.
  if (effects.Asks()) mailbox_.Post([] {});
  return absl::OkStatus();
}

void Coordinator::Publish() {
  published_ = Now();
  for (const CampaignId id : campaigns_.Ids())
    metrics_.SetProgress(id, scheduler_.ProgressOf(id),
                         campaigns_.InvestigationsOf(id).CountVetted());
  metrics_.Refresh(scheduler_.Pools(), scheduler_.quarantined());
}

// Pushed and written metrics outlive the coordinator, and must not go on saying
// that anything runs.
void Coordinator::PublishLast() {
  Publish();
  for (const CampaignId id : campaigns_.Ids()) metrics_.OnEnd(id);
  metrics_.Refresh({}, scheduler_.quarantined());
  exporter_.reset();
  mailbox_.Deliver(0ms);
}

absl::Status Coordinator::Step(Duration patience) {
  if (Now() - published_ >= kPublishEvery) {
    RETURN_IF_ERROR(state_.CheckOwned(lock_));
    Publish();
  }
  const absl::Status status = Work(patience);
  if (status.ok()) return status;
  return absl::AbortedError(absl::StrCat(
      status.message(),
      "; nothing is lost: when that is mended, the same command resumes"));
}

absl::Status Coordinator::Work(Duration patience) {
  mailbox_.Deliver(inbox_.empty() ? patience : 0ms);
  if (!inbox_.empty()) RETURN_IF_ERROR(Ingest(TakeBatch()));
  RETURN_IF_ERROR(Apply(scheduler_.Advance(Now())));
  // This comes last, so that the workers are busy meanwhile.
  return store_->summaries().Refresh();
}

void Coordinator::Stop() {
  stopping_ = true;
  if (server_ == nullptr) return;
  server_->DismissAll();
  for (const CampaignId id : campaigns_.Ids())
    store_->campaigns()
        .SetSpent(id, scheduler_.WorkOf(id).budget().spent())
        .IgnoreError();
  pools_.BeginStop();
  auto stopped = std::async(std::launch::async, [this] {
    absl::Status status = pools_.Stop();
    // It waits for the calls in progress, which the other thread answers.
    server_.reset();
    mailbox_.Post([] {});
    return status;
  });
  while (stopped.wait_for(1ms) != std::future_status::ready)
    mailbox_.Deliver(20ms);
  if (const absl::Status status = stopped.get(); !status.ok()) {
    Tell({Notice::kWarning,
          absl::StrCat("pilots may be left in the queue (", status.message(),
                       "); their names start with ", JobPrefix(state_))});
  }
  PublishLast();
  // The folder may be another coordinator's by now.
  if (!state_.CheckOwned(lock_).ok()) return;
  credentials_.clear_address();
  WriteCredentials(state_.credentials(), credentials_).IgnoreError();
}

}  // namespace reprofarm
