#pragma once

namespace reprofarm {

// From now on SIGINT, SIGTERM and SIGHUP only set a flag, so that the caller
// can end in good order. A SIGHUP that nohup ignores stays ignored.
void CatchStopSignals();

// The signal that asked this process to stop, or 0.
int StopSignal();

}  // namespace reprofarm
