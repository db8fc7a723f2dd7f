// The client's end of the wire, with no gRPC type in sight.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "proto/farm.pb.h"

namespace reprofarm {

// These fill in the request's versions. Unavailable: no coordinator answered.
absl::StatusOr<v1::ReadReply> CallRead(const v1::Credentials& credentials,
                                       v1::ReadRequest request);

absl::StatusOr<v1::ControlReply> CallControl(const v1::Credentials& credentials,
                                             v1::ControlRequest request);

// A worker's stream. One thread may read while another writes.
class WorkStream {
 public:
  explicit WorkStream(const v1::Credentials& credentials);
  ~WorkStream();

  // These block, and return false once the stream has ended.
  bool Read(v1::CoordinatorMessage& message);
  bool Write(const v1::WorkerMessage& message);

  // Unblocks both. Safe from any thread.
  void Cancel();

  // Why the stream ended. Call it once, after reading and writing have.
  absl::Status Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace reprofarm
