#include "worker/link.h"

#include "base/status.h"
#include "proto/credentials.h"

namespace reprofarm {
namespace {

constexpr Duration kHeartbeat = 1s;
constexpr Duration kLongestPause = 3s;
constexpr Duration kFarewell = 2s;

}  // namespace

Link::Link(fs::path credentials, Handlers handlers)
    : credentials_(std::move(credentials)),
      handlers_(std::move(handlers)),
      thread_(&Link::Dial, this) {}

Link::~Link() {
  {
    std::unique_lock lock(mutex_);
    closing_ = true;
    changed_.notify_all();
    // The coordinator closes the stream once it has read a goodbye.
    changed_.wait_for(lock, kFarewell, [&] { return stream_ == nullptr; });
  }
  Redial();
  thread_.join();
}

void Link::Send(v1::WorkerMessage message) {
  const std::lock_guard lock(mutex_);
  if (stream_ == nullptr) return;
  outbox_.push_back(std::move(message));
  changed_.notify_all();
}

void Link::Redial() {
  const std::lock_guard lock(mutex_);
  if (stream_ != nullptr) stream_->Cancel();
}

void Link::Dial() {
  for (Duration pause = 100ms;; pause = std::min(2 * pause, kLongestPause)) {
    const Instant began = Now();
    handlers_.ended(Converse());
    if (Now() - began > kLongestPause) pause = 100ms;
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, pause, [&] { return closing_; })) return;
  }
}

absl::Status Link::Converse() {
  ASSIGN_OR_RETURN(const v1::Credentials credentials,
                   ReadCredentials(credentials_));
  if (credentials.address().empty()) {
    return absl::UnavailableError("no coordinator is running");
  }
  WorkStream stream(credentials);
  {
    const std::lock_guard lock(mutex_);
    if (closing_) return absl::CancelledError("closing");
    stream_ = &stream;
    outbox_.clear();
  }
  v1::WorkerMessage hello;
  *hello.mutable_hello() = handlers_.hello();
  std::thread writer;
  if (stream.Write(hello))
    writer = std::thread(&Link::Write, this, std::ref(stream));
  for (v1::CoordinatorMessage message; stream.Read(message);) {
    handlers_.message(std::move(message));
    message = {};
  }
  {
    const std::lock_guard lock(mutex_);
    stream_ = nullptr;
    changed_.notify_all();
  }
  if (writer.joinable()) writer.join();
  return At(credentials.address(), stream.Finish());
}

void Link::Write(WorkStream& stream) {
  while (true) {
    v1::WorkerMessage batch;
    {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, kHeartbeat,
                        [&] { return stream_ == nullptr || !outbox_.empty(); });
      if (stream_ == nullptr) return;
      for (std::size_t bytes = 0; !outbox_.empty() && bytes < kBatchBytes;
           outbox_.pop_front()) {
        bytes += outbox_.front().ByteSizeLong();
        batch.MergeFrom(outbox_.front());
      }
    }
    if (!stream.Write(batch)) return;
  }
}

}  // namespace reprofarm
