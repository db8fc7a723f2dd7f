#include "coordinator/state.h"

#include <sys/stat.h>

#include <thread>

#include "absl/strings/match.h"
#include "base/hash.h"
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
constexpr char kNoCoordinator[] = "no coordinator is running in ";

}  // namespace

bool NoCoordinator(const absl::Status& status) {
  return absl::IsInvalidArgument(status) &&
         absl::StartsWith(status.message(), kNoCoordinator);
}

absl::StatusOr<v1::Credentials> State::Published() const {
  absl::StatusOr<v1::Credentials> found = ReadCredentials(credentials());
  if (absl::IsNotFound(found.status()) ||
      (found.ok() && found->address().empty())) {
    return absl::UnavailableError("it has not published its address");
  }
  return found;
}

absl::StatusOr<v1::ReadReply> State::Ask(const v1::ReadRequest& request) const {
  ASSIGN_OR_RETURN(const v1::Credentials found, Published());
  return CallRead(found, request);
}

absl::StatusOr<v1::ControlReply> State::Ask(
    const v1::ControlRequest& request) const {
  ASSIGN_OR_RETURN(const v1::Credentials found, Published());
  return CallControl(found, request);
}

std::string State::Id() const {
  std::error_code error;
  return Hash(fs::weakly_canonical(folder_, error).string()).substr(0, 8);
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
    if (!absl::IsUnavailable(Ask(v1::ReadRequest()).status()) ||
        Now() > deadline) {
      return BadInput("another coordinator is using ", folder_.string(),
                      "; wait for it, or choose another --state");
    }
  }
}

// Whoever holds the lock answers; `alone` is called with it if nobody does.
template <typename Reply, typename Request, typename Alone>
absl::StatusOr<Reply> State::Route(const Request& request,
                                   const Alone& alone) const {
  for (const Instant deadline = Now() + kPatience;;
       std::this_thread::sleep_for(kPause)) {
    const absl::StatusOr<Fd> lock = TryLock(folder_ / "lock");
    if (lock.ok() || absl::IsNotFound(lock.status())) return alone();
    if (!absl::IsUnavailable(lock.status())) return lock.status();
    absl::StatusOr<Reply> reply = Ask(request);
    if (!absl::IsUnavailable(reply.status()) &&
        !absl::IsCancelled(reply.status()))
      return reply;
    if (Now() > deadline)
      return At(
          "the coordinator that holds " + folder_.string() + " does not answer",
          reply.status());
  }
}

absl::StatusOr<v1::ReadReply> State::Read(
    const v1::ReadRequest& request) const {
  return Route<v1::ReadReply>(request, [&]() -> absl::StatusOr<v1::ReadReply> {
    if (!IsFile(store())) {
      return BadInput("no campaign has run in ", folder_.string(),
                      "; start one with `reprofarm run`, or give --state");
    }
    ASSIGN_OR_RETURN(const auto opened, Store::Open(store()));
    return opened->Answer(request);
  });
}

absl::StatusOr<v1::ControlReply> State::Control(
    const v1::ControlRequest& request) const {
  return Route<v1::ControlReply>(request, [&] {
    return BadInput(
        kNoCoordinator, folder_.string(),
        "; start one with `reprofarm serve --detach`, or give --state");
  });
}

}  // namespace reprofarm
