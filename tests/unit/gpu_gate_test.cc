#include "worker/gpu_gate.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <thread>

namespace reprofarm {
namespace {

void AwaitWaiting(GpuGate& gate, int count) {
  while (gate.Waiting() != count) std::this_thread::yield();
}

TEST(GpuGate, AdmitsNoMoreRunsThanItHasPlaces) {
  GpuGate gate(2);
  const GpuGate::Pass first(gate, 1);
  std::optional<GpuGate::Pass> second(std::in_place, gate, 1);
  std::jthread third([&] { const GpuGate::Pass pass(gate, 1); });
  AwaitWaiting(gate, 1);
  second.reset();
  third.join();
  EXPECT_EQ(gate.Waiting(), 0);
}

TEST(GpuGate, ARunThatWantsTheWholeGpuIsOvertakenOnlyWhileAnEarlierOneRuns) {
  GpuGate gate(2);
  std::string order;
  const auto run = [&](int places, char name) {
    const GpuGate::Pass pass(gate, places);
    order += name;
  };
  std::optional<GpuGate::Pass> earlier(std::in_place, gate, 1);
  std::jthread alone(run, 2, 'a');
  AwaitWaiting(gate, 1);
  std::optional<GpuGate::Pass> overtaking(std::in_place, gate, 1);
  earlier.reset();
  std::jthread shared(run, 1, 's');
  AwaitWaiting(gate, 2);
  overtaking.reset();
  alone.join();
  shared.join();
  EXPECT_EQ(order, "as");
}

}  // namespace
}  // namespace reprofarm
