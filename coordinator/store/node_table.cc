#include "coordinator/store/node_table.h"

#include "base/status.h"
#include "base/time.h"

namespace reprofarm {

absl::Status NodeTable::MarkGoodCheck(const std::string& node,
                                      std::int64_t through) {
  if (const auto begun = checked_through_.extract(node))
    through = begun.mapped();
  return db_.Run(
      "INSERT INTO nodes (name, good_through) VALUES (?, ?) "
      "ON CONFLICT DO UPDATE SET good_through = excluded.good_through",
      {node, through});
}

absl::Status NodeTable::Quarantine(const std::string& node,
                                   const std::string& why) {
  RETURN_IF_ERROR(db_.Run(
      "INSERT INTO nodes (name, quarantine, since_ms) VALUES (?, ?, ?) "
      "ON CONFLICT DO UPDATE SET quarantine = excluded.quarantine, since_ms = "
      "excluded.since_ms",
      {node, why, UnixMillis()}));
  return db_.Run(
      "UPDATE attempts SET set_aside = 1 "
      "WHERE id > (SELECT good_through FROM nodes WHERE name = ?1) "
      "AND +campaign IN (SELECT id FROM campaigns WHERE NOT finished) "
      "AND setting IN (SELECT id FROM settings WHERE node = ?1)",
      {node});
}

absl::Status NodeTable::Release(const std::string& node) {
  RETURN_IF_ERROR(
      db_.Run("UPDATE nodes SET quarantine = NULL WHERE name = ? AND "
              "quarantine NOT NULL",
              {node}));
  if (db_.Changes() > 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto quarantined, Quarantined());
  Strings names;
  for (const auto& [name, why] : quarantined) names.push_back(name);
  return Unknown("quarantined node", node, names);
}

absl::StatusOr<std::map<std::string, std::string>> NodeTable::Quarantined() {
  v1::ReadReply reply;
  RETURN_IF_ERROR(List(reply));
  std::map<std::string, std::string> nodes;
  for (const v1::NodeRecord& node : reply.nodes()) {
    if (!node.quarantine().empty()) nodes[node.name()] = node.quarantine();
  }
  return nodes;
}

absl::Status NodeTable::List(v1::ReadReply& reply) {
  return db_.Run(
      "SELECT name, quarantine, since_ms, "
      "(SELECT body FROM settings WHERE node = name ORDER BY id DESC LIMIT 1) "
      "FROM nodes ORDER BY name",
      {}, [&](const Database::Row& row) {
        v1::NodeRecord& node = *reply.add_nodes();
        node.set_name(std::string(row.Bytes(0)));
        node.set_quarantine(std::string(row.Bytes(1)));
        node.set_since_ms(row.Number(2));
        return db_.Parse(row.Bytes(3), *node.mutable_latest());
      });
}

}  // namespace reprofarm
