#include "worker/slots.h"

namespace reprofarm {

Slots::Slots(int count, int devices) : devices_(devices), runners_(count) {
  for (int slot = 0; slot < count; ++slot) {
    threads_.emplace_back(&Slots::Serve, this, slot);
  }
}

void Slots::Add(bool urgent, Work work) {
  const std::lock_guard lock(mutex_);
  (urgent ? urgent_ : ordinary_).push_back(std::move(work));
  changed_.notify_one();
}

std::size_t Slots::Waiting() {
  const std::lock_guard lock(mutex_);
  return urgent_.size() + ordinary_.size();
}

void Slots::Account() {
  const Duration elapsed = Now() - accounted_;
  accounted_ += elapsed;
  const int busy = std::min(busy_, devices_);
  usage_.busy += elapsed * busy;
  usage_.idle += elapsed * (devices_ - busy);
}

Slots::Usage Slots::TakeUsage() {
  const std::lock_guard lock(mutex_);
  Account();
  return std::exchange(usage_, {});
}

void Slots::Cancel() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
  }
  for (Runner& runner : runners_) runner.Cancel();
}

void Slots::Stop() {
  Cancel();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

void Slots::Serve(int slot) {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      return stopping_ || !urgent_.empty() || !ordinary_.empty();
    });
    if (stopping_) return;
    std::deque<Work>& queue = urgent_.empty() ? ordinary_ : urgent_;
    Work work = std::move(queue.front());
    queue.pop_front();
    Account();
    ++busy_;
    lock.unlock();
    // What the work holds, such as a build's folder, goes outside the lock too.
    std::exchange(work, nullptr)(slot, runners_[slot]);
    lock.lock();
    Account();
    --busy_;
  }
}

}  // namespace reprofarm
