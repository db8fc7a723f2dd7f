#include "worker/slots.h"

namespace reprofarm {

Slots::Slots(int count) : runners_(count) {
  for (int slot = 0; slot < count; ++slot) {
    threads_.emplace_back(&Slots::Serve, this, slot);
  }
}

void Slots::Add(bool urgent, Work work) {
  const std::lock_guard lock(mutex_);
  (urgent ? urgent_ : ordinary_).push_back(std::move(work));
  changed_.notify_one();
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
    const Work work = std::move(queue.front());
    queue.pop_front();
    lock.unlock();
    work(slot, runners_[slot]);
  }
}

}  // namespace reprofarm
