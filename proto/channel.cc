#include "proto/channel.h"

#include <grpcpp/grpcpp.h>

#include "base/time.h"
#include "proto/credentials.h"
#include "proto/farm.grpc.pb.h"
#include "proto/version.h"

namespace reprofarm {
namespace {

std::unique_ptr<v1::Farm::Stub> Connect(const v1::Credentials& credentials) {
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(kCertificateName);
  // Sites set http_proxy for the world outside, not for their own nodes.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A new attempt to connect must not inherit an old one's back-off.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  const grpc::SslCredentialsOptions tls{
      .pem_root_certs = credentials.certificate(),
      .pem_private_key = credentials.key(),
      .pem_cert_chain = credentials.certificate()};
  return v1::Farm::NewStub(grpc::CreateCustomChannel(
      credentials.address(), grpc::SslCredentials(tls), arguments));
}

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

// Makes a call that the coordinator answers at once.
template <typename Reply, typename Request, typename Method>
absl::StatusOr<Reply> Call(const v1::Credentials& credentials, Request& request,
                           Method method) {
  request.set_protocol(kProtocolVersion);
  request.set_release(kRelease);
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + 2min);
  Reply reply;
  const grpc::Status status =
      (*Connect(credentials).*method)(&context, request, &reply);
  if (!status.ok()) return FromGrpc(status);
  return reply;
}

}  // namespace

absl::StatusOr<v1::ReadReply> CallRead(const v1::Credentials& credentials,
                                       v1::ReadRequest request) {
  return Call<v1::ReadReply>(credentials, request, &v1::Farm::Stub::Read);
}

absl::StatusOr<v1::ControlReply> CallControl(const v1::Credentials& credentials,
                                             v1::ControlRequest request) {
  return Call<v1::ControlReply>(credentials, request, &v1::Farm::Stub::Control);
}

struct WorkStream::State {
  std::unique_ptr<v1::Farm::Stub> stub;
  grpc::ClientContext context;
  std::unique_ptr<
      grpc::ClientReaderWriter<v1::WorkerMessage, v1::CoordinatorMessage>>
      stream;
};

WorkStream::WorkStream(const v1::Credentials& credentials)
    : state_(std::make_unique<State>()) {
  state_->stub = Connect(credentials);
  // Defers connecting to the first write, which Cancel can interrupt.
  state_->context.set_initial_metadata_corked(true);
  state_->stream = state_->stub->Work(&state_->context);
}

WorkStream::~WorkStream() = default;

bool WorkStream::Read(v1::CoordinatorMessage& message) {
  return state_->stream->Read(&message);
}

bool WorkStream::Write(const v1::WorkerMessage& message) {
  return state_->stream->Write(message);
}

void WorkStream::Cancel() { state_->context.TryCancel(); }

absl::Status WorkStream::Finish() { return FromGrpc(state_->stream->Finish()); }

}  // namespace reprofarm
