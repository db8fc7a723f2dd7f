#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>

namespace reprofarm {

// Admits runs to one GPU in the order in which they come. Each takes some of
// its places, and a run that takes them all has the GPU to itself.
//
// Such a run may have to wait for a hang to reach its limit. So that the other
// places do not stand empty meanwhile, later runs may go ahead of it, but only
// until the runs that came before it have ended.
class GpuGate {
 public:
  // Waits for its turn and for `places` free places, and holds them until it is
  // destroyed.
  class Pass {
   public:
    Pass(GpuGate& gate, int places);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass();

   private:
    GpuGate& gate_;
    const int places_;
    std::uint64_t turn_ = 0;
  };

  explicit GpuGate(int places) : free_(places) {}

  // How many passes wait.
  int Waiting();

 private:
  // It needs the lock.
  bool MayEnter(std::uint64_t turn) const;

  std::mutex mutex_;
  std::condition_variable changed_;
  int free_;
  std::uint64_t arrived_ = 0;
  // By turn, the places that each waiting pass wants.
  std::map<std::uint64_t, int> waiting_;
  // The turns of the passes that hold places.
  std::set<std::uint64_t> inside_;
};

}  // namespace reprofarm
