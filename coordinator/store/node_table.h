#pragma once

#include <map>
#include <string>

#include "coordinator/store/sqlite.h"
#include "proto/farm.pb.h"

namespace reprofarm {

// The store's nodes: their last good checks, and their quarantines.
class NodeTable {
 public:
  explicit NodeTable(Database& database) : db_(database) {}

  // A check says nothing of the attempts after the one with the id `last`,
  // since they may have run on a GPU that it had already left.
  void OnCheckBegun(const std::string& node, std::int64_t last) {
    checked_through_[node] = last;
  }
  // Vouches for the node's attempts up to the start of its check, or if it has
  // begun none, up to the one with this id.
  absl::Status MarkGoodCheck(const std::string& node, std::int64_t through);
  // Sets aside the node's attempts in unfinished campaigns since its last good
  // check, and all that it delivers until it is released.
  absl::Status Quarantine(const std::string& node, const std::string& why);
  // Bad input if it is not quarantined.
  absl::Status Release(const std::string& node);

  // Each node comes with the reason.
  absl::StatusOr<std::map<std::string, std::string>> Quarantined();
  absl::Status List(v1::ReadReply& reply);

 private:
  Database& db_;
  std::map<std::string, std::int64_t> checked_through_;
};

}  // namespace reprofarm
