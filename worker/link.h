#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "base/files.h"
#include "base/time.h"
#include "proto/channel.h"

namespace reprofarm {

// Messages are joined until they are this long.
inline constexpr std::size_t kBatchBytes = 4 << 20;

// A worker's connection to its coordinator. It dials again whenever the stream
// ends, reading the credentials file afresh, and it sends heartbeats.
class Link {
 public:
  // Called from the link's threads.
  struct Handlers {
    std::function<v1::Hello()> hello;
    std::function<void(v1::CoordinatorMessage)> message;
    std::function<void(absl::Status)> ended;
  };

  Link(fs::path credentials, Handlers handlers);
  // Gives what is queued a moment to leave.
  ~Link();

  // Never blocks. What is queued when the stream ends is lost.
  void Send(v1::WorkerMessage message);

  // Abandons the present stream.
  void Redial();

 private:
  void Dial();
  absl::Status Converse();
  void Write(WorkStream& stream);

  const fs::path credentials_;
  const Handlers handlers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<v1::WorkerMessage> outbox_;
  WorkStream* stream_ = nullptr;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace reprofarm
