#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "base/time.h"

namespace reprofarm {

// Carries work from any thread to the one thread that owns some state.
class Mailbox {
 public:
  using Letter = std::function<void()>;

  void Post(Letter letter) {
    const std::lock_guard lock(mutex_);
    letters_.push_back(std::move(letter));
    arrived_.notify_one();
  }

  // Runs all that has been posted, waiting up to `patience` for the first.
  void Deliver(Duration patience) {
    std::unique_lock lock(mutex_);
    arrived_.wait_for(lock, patience, [&] { return !letters_.empty(); });
    const std::vector<Letter> letters = std::exchange(letters_, {});
    lock.unlock();
    for (const Letter& letter : letters) letter();
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<Letter> letters_;
};

}  // namespace reprofarm
