#include "coordinator/server.h"

#include <grpcpp/grpcpp.h>

#include <deque>
#include <mutex>
#include <optional>

#include "base/status.h"
#include "base/time.h"
#include "proto/farm.grpc.pb.h"
#include "proto/version.h"

namespace reprofarm {
namespace {

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message())};
}

template <typename Request>
absl::Status CheckVersion(const Request& request) {
  if (request.protocol() == kProtocolVersion) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "the coordinator is release ", kRelease, " (protocol ", kProtocolVersion,
      "), and this is release ", request.release(), " (protocol ",
      request.protocol(), "); use the same reprofarm for both"));
}

class Stream;

// What the service and its streams share.
struct Switchboard {
  Server::Handlers handlers;
  // Guards `streams` and the state of each.
  std::mutex mutex;
  std::map<WorkerId, Stream*> streams;
  std::uint64_t last_id = 0;
};

class Stream : public grpc::ServerBidiReactor<v1::WorkerMessage,
                                              v1::CoordinatorMessage> {
 public:
  Stream(Switchboard& board, grpc::CallbackServerContext* context)
      : board_(board), context_(context) {
    const std::lock_guard lock(board_.mutex);
    id_ = {++board_.last_id};
    board_.streams[id_] = this;
    StartRead(&incoming_);
  }

  // These two need the switchboard's lock.
  void Send(v1::CoordinatorMessage message) {
    if (closing_) return;
    outgoing_.push_back(std::move(message));
    if (outgoing_.size() == 1) StartWrite(&outgoing_.front());
  }

  void Close(const absl::Status& why) {
    if (closing_) return;
    closing_ = why;
    if (outgoing_.empty()) {
      Finish(ToGrpc(why));
    } else if (absl::IsUnavailable(why)) {
      // A frozen peer would never take what is still to be written.
      context_->TryCancel();
    }
  }

 private:
  void OnReadDone(bool ok) override {
    absl::Status status = ok ? absl::OkStatus() : absl::CancelledError("ended");
    if (ok && !std::exchange(greeted_, true))
      status = CheckVersion(incoming_.hello());
    if (status.ok()) board_.handlers.message(id_, std::exchange(incoming_, {}));
    const std::lock_guard lock(board_.mutex);
    if (!status.ok()) Close(status);
    if (!closing_) StartRead(&incoming_);
  }

  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(board_.mutex);
    outgoing_.pop_front();
    if (!ok) outgoing_.clear();
    if (!outgoing_.empty()) {
      StartWrite(&outgoing_.front());
    } else if (closing_) {
      Finish(ToGrpc(*closing_));
    }
  }

  void OnDone() override {
    {
      const std::lock_guard lock(board_.mutex);
      board_.streams.erase(id_);
    }
    board_.handlers.ended(id_);
    delete this;
  }

  Switchboard& board_;
  grpc::CallbackServerContext* const context_;
  WorkerId id_;
  bool greeted_ = false;
  v1::WorkerMessage incoming_;
  std::deque<v1::CoordinatorMessage> outgoing_;
  std::optional<absl::Status> closing_;
};

// A call that awaits its answer. It is finished exactly once.
template <typename Reply>
class PendingCall {
 public:
  PendingCall(grpc::ServerUnaryReactor* reactor, Reply* reply)
      : reactor_(reactor), reply_(reply) {}
  PendingCall(const PendingCall&) = delete;
  PendingCall& operator=(const PendingCall&) = delete;
  ~PendingCall() {
    Finish(absl::UnavailableError("the coordinator is ending"));
  }

  void Finish(absl::StatusOr<Reply> answer) {
    if (reactor_ == nullptr) return;
    const grpc::Status status = ToGrpc(answer.status());
    if (answer.ok()) *reply_ = *std::move(answer);
    std::exchange(reactor_, nullptr)->Finish(status);
  }

 private:
  grpc::ServerUnaryReactor* reactor_;
  Reply* reply_;
};

template <typename Request, typename Reply, typename Handler>
grpc::ServerUnaryReactor* Serve(grpc::CallbackServerContext* context,
                                const Request& request, Reply* reply,
                                const Handler& handler) {
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  const auto call = std::make_shared<PendingCall<Reply>>(reactor, reply);
  if (const absl::Status version = CheckVersion(request); !version.ok()) {
    call->Finish(version);
  } else {
    handler(request, [call](absl::StatusOr<Reply> answer) {
      call->Finish(std::move(answer));
    });
  }
  return reactor;
}

class GrpcServer final : public Server, public v1::Farm::CallbackService {
 public:
  explicit GrpcServer(Handlers handlers) {
    board_.handlers = std::move(handlers);
  }

  ~GrpcServer() override {
    if (server_ != nullptr)
      server_->Shutdown(std::chrono::system_clock::now() + 500ms);
  }

  absl::Status Listen(const std::string& address,
                      const v1::Credentials& credentials) {
    grpc::SslServerCredentialsOptions tls(
        GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
    tls.pem_root_certs = credentials.certificate();
    tls.pem_key_cert_pairs.push_back(
        {credentials.key(), credentials.certificate()});
    grpc::ServerBuilder builder;
    // Or else a second server binds the same port without an error.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    builder.AddListeningPort(address, grpc::SslServerCredentials(tls), &port_);
    builder.RegisterService(this);
    server_ = builder.BuildAndStart();
    if (server_ != nullptr && port_ != 0) return absl::OkStatus();
    return BadInput("cannot listen on ", address,
                    "; set [coordinator] listen to an address of this host "
                    "with a free port");
  }

  int port() const override { return port_; }

  void Send(WorkerId worker, v1::CoordinatorMessage message) override {
    const std::lock_guard lock(board_.mutex);
    if (const auto it = board_.streams.find(worker);
        it != board_.streams.end()) {
      it->second->Send(std::move(message));
    }
  }

  void Close(WorkerId worker, const absl::Status& why) override {
    const std::lock_guard lock(board_.mutex);
    if (const auto it = board_.streams.find(worker);
        it != board_.streams.end()) {
      it->second->Close(why);
    }
  }

  void DismissAll() override {
    v1::CoordinatorMessage stop;
    stop.set_stop(true);
    const std::lock_guard lock(board_.mutex);
    for (const auto& [id, stream] : board_.streams) {
      stream->Send(stop);
      stream->Close(absl::OkStatus());
    }
  }

 private:
  grpc::ServerBidiReactor<v1::WorkerMessage, v1::CoordinatorMessage>* Work(
      grpc::CallbackServerContext* context) override {
    return new Stream(board_, context);
  }

  grpc::ServerUnaryReactor* Read(grpc::CallbackServerContext* context,
                                 const v1::ReadRequest* request,
                                 v1::ReadReply* reply) override {
    return Serve(context, *request, reply, board_.handlers.read);
  }

  grpc::ServerUnaryReactor* Control(grpc::CallbackServerContext* context,
                                    const v1::ControlRequest* request,
                                    v1::ControlReply* reply) override {
    return Serve(context, *request, reply, board_.handlers.control);
  }

  Switchboard board_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    const std::string& address, const v1::Credentials& credentials,
    Handlers handlers) {
  auto server = std::make_unique<GrpcServer>(std::move(handlers));
  RETURN_IF_ERROR(server->Listen(address, credentials));
  return server;
}

}  // namespace reprofarm
