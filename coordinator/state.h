#pragma once

#include "base/files.h"
#include "proto/farm.pb.h"

namespace reprofarm {

// The folder that `--state` names.
class State {
 public:
  explicit State(const fs::path& folder) : folder_(Absolute(folder)) {}

  const fs::path& folder() const { return folder_; }
  fs::path store() const { return folder_ / "store.sqlite"; }
  fs::path credentials() const { return folder_ / "credentials.json"; }
  fs::path logs() const { return folder_ / "pilots"; }

  // Makes the folder, for its owner alone, and takes the lock that guards the
  // store. It waits for a command that is reading, but refuses to be a second
  // coordinator.
  absl::StatusOr<Fd> Own() const;

  // Asks the coordinator if one runs, and else reads the store.
  absl::StatusOr<v1::ReadReply> Read(const v1::ReadRequest& request) const;

 private:
  // Unavailable: no coordinator answered.
  absl::StatusOr<v1::ReadReply> Ask(const v1::ReadRequest& request) const;

  const fs::path folder_;
};

}  // namespace reprofarm
