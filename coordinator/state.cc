#include "coordinator/state.h"

#include <sys/stat.h>

#include <thread>

#include "base/status.h"
#include "base/time.h"
#include "coordinator/store.h"
#include "proto/channel.h"
#include "proto/credentials.h"

namespace reprofarm {
namespace {

// A coordinator holds the lock without answering while it starts and ends.
constexpr Duration kPatience = 1min;
constexpr Duration kPause = 50ms;

}  // namespace

absl::StatusOr<v1::ReadReply> State::Ask(const v1::ReadRequest& request) const {
  const absl::StatusOr<v1::Credentials> found = ReadCredentials(credentials());
  if (!found.ok() || found->address().empty()) {
    return absl::UnavailableError("it has not published its address");
  }
  return CallRead(*found, request);
}

absl::StatusOr<Fd> State::Own() const {
  RETURN_IF_ERROR(MakeFolders(folder_.parent_path()));
  for (const fs::path& folder : {folder_, logs()}) {
    if (mkdir(folder.c_str(), 0700) != 0 && !IsFolder(folder)) {
      return BadInput("--state: ", ErrnoError(folder.string()).message());
    }
  }
  for (const Instant deadline = Now() + kPatience;;
       std::this_thread::sleep_for(kPause)) {
    absl::StatusOr<Fd> lock = TryLock(folder_ / "lock");
    if (!absl::IsUnavailable(lock.status())) return lock;
    if (!absl::IsUnavailable(Ask({}).status()) || Now() > deadline) {
      return BadInput("another coordinator is using ", folder_.string(),
                      "; wait for it, or choose another --state");
    }
  }
}

absl::StatusOr<v1::ReadReply> State::Read(
    const v1::ReadRequest& request) const {
  if (!IsFile(store())) {
    return BadInput("no campaign has run in ", folder_.string(),
                    "; start one with `reprofarm run`, or give --state");
  }
  for (const Instant deadline = Now() + kPatience;;
       std::this_thread::sleep_for(kPause)) {
    const absl::StatusOr<Fd> lock = TryLock(folder_ / "lock");
    if (lock.ok()) {
      ASSIGN_OR_RETURN(const auto opened, Store::Open(store()));
      return opened->Answer(request);
    }
    if (!absl::IsUnavailable(lock.status())) return lock.status();
    absl::StatusOr<v1::ReadReply> reply = Ask(request);
    if (!absl::IsUnavailable(reply.status()) &&
        !absl::IsCancelled(reply.status())) {
      return reply;
    }
    if (Now() > deadline) {
      return At(
          "the coordinator that holds " + folder_.string() + " does not answer",
          reply.status());
    }
  }
}

}  // namespace reprofarm
