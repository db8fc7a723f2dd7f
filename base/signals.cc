#include "base/signals.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace reprofarm {
namespace {

std::atomic<int> received = 0;

}  // namespace

void CatchStopSignals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = [](int number) { received = number; };
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
  // A closed pipe on our output must not cut the clean-up short.
  std::signal(SIGPIPE, SIG_IGN);
}

int StopSignal() { return received; }

}  // namespace reprofarm
