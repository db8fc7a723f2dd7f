#pragma once

#include <memory>

#include "base/files.h"
#include "proto/farm.pb.h"

namespace reprofarm {

// True for the bad input that Control gives when no coordinator runs.
bool NoCoordinator(const absl::Status& status);

// The folder that `--state` names.
class State {
 public:
  explicit State(const fs::path& folder) : folder_(Absolute(folder)) {}

  const fs::path& folder() const { return folder_; }
  fs::path store() const { return folder_ / "store.sqlite"; }
  fs::path credentials() const { return folder_ / "credentials.json"; }
  fs::path logs() const { return folder_ / "pilots"; }
  fs::path artifacts() const { return folder_ / "artifacts"; }
  // The same after a restart, and another for each of a user's farms.
  std::string Id() const;

  // Makes the folder, for its owner alone, and takes the lock that guards the
  // store. It waits for a command that is reading, but refuses to be a second
  // coordinator.
  absl::StatusOr<Fd> Own() const;

  // Fails once the folder that `lock` came from, or its store, has been
  // removed.
  absl::Status CheckOwned(const Fd& lock) const;

  // Asks the coordinator if one runs, and else reads the store. SQLite must
  // write to read, so a store that cannot be written is copied first.
  absl::StatusOr<v1::ReadReply> Read(const v1::ReadRequest& request) const;

  // For a running coordinator; see NoCoordinator.
  absl::StatusOr<v1::ControlReply> Control(
      const v1::ControlRequest& request) const;

  // For `prune` and `compact`. Like Read, it needs no coordinator.
  absl::StatusOr<v1::ControlReply> Tidy(
      const v1::ControlRequest& request) const;

  // If no coordinator runs: true if the last one had no chance to clean up.
  bool EndedAbruptly() const { return Published().ok(); }

  // The size of the store's files.
  std::uint64_t StoreBytes() const;

  // One try, which leaves the lock alone. Unavailable: no coordinator answered.
  absl::StatusOr<v1::ReadReply> Ask(const v1::ReadRequest& request) const;
  absl::StatusOr<v1::ControlReply> Ask(const v1::ControlRequest& request) const;

 private:
  absl::StatusOr<v1::Credentials> Published() const;
  template <typename Reply, typename Request, typename Alone>
  absl::StatusOr<Reply> Route(const Request& request, const Alone& alone) const;

  bool ReadOnly() const;
  absl::StatusOr<fs::path> ReadableStore() const;

  const fs::path folder_;
  mutable std::shared_ptr<const TempFolder> copy_;
};

}  // namespace reprofarm
