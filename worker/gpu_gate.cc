#include "worker/gpu_gate.h"

#include <algorithm>

namespace reprofarm {

GpuGate::Pass::Pass(GpuGate& gate, int places) : gate_(gate), places_(places) {
  std::unique_lock lock(gate.mutex_);
  turn_ = gate.arrived_++;
  gate.waiting_[turn_] = places;
  gate.changed_.wait(lock, [&] { return gate.MayEnter(turn_); });
  gate.waiting_.erase(turn_);
  gate.inside_.insert(turn_);
  gate.free_ -= places;
  gate.changed_.notify_all();
}

GpuGate::Pass::~Pass() {
  const std::lock_guard lock(gate_.mutex_);
  gate_.inside_.erase(turn_);
  gate_.free_ += places_;
  gate_.changed_.notify_all();
}

bool GpuGate::MayEnter(std::uint64_t turn) const {
  const auto own = waiting_.find(turn);
  const auto lets_pass = [&](const auto& ahead) {
    return ahead.second > free_ && *inside_.begin() < ahead.first;
  };
  return own->second <= free_ && std::all_of(waiting_.begin(), own, lets_pass);
}

int GpuGate::Waiting() {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(waiting_.size());
}

}  // namespace reprofarm
