#pragma once

#include <map>
#include <set>
#include <vector>

#include "connectors/changes/row_lookup.h"
#include "connectors/pgoutput/table_state.h"

namespace penstock::pgoutput {

// Holds the followed tables against what the catalog said of them before, to find what the log does not tell.
class TableWatch : public Inquiries {
 public:
  // The references and `tables` outlive this. Tables that `saved` lacks are taken as they are today.
  TableWatch(postgres::Connection& connection, const Endpoint& endpoint, const SessionContext& context,
             std::string publication, std::span<const Followed> tables, Context saved);

  [[nodiscard]] const std::string& context() const { return context_text_; }
  // Throws if rows have changed unlogged. Gives the tables that have new columns.
  std::vector<size_t> look();
  [[nodiscard]] bool has_seen_new_column() const { return has_seen_new_column_; }  // since the last look

  std::optional<size_t> admit(const Relation& relation) override;
  Field logged_as(size_t table, const Field& wanted, ColumnType type) override;
  bool has_old_rows(size_t table) override { return state(table).has_old_rows; }
  Error lacks_old_row(size_t table) override;
  size_t count_partitions(size_t table) override { return state(table).parts.size(); }
  bool look_up(uint32_t transaction, size_t table, std::span<const size_t> missing, Batch& batch) override;

 private:
  [[nodiscard]] const TableName& name(size_t table) const { return tables_[table].table.name; }
  TableState& state(size_t table) { return known_.tables.at(name(table)); }
  TableStates read_today() { return read_states(connection_, publication_, tables_); }
  const Field& field_of(ColumnType type);
  const TableState& require_same_table(size_t table, const TableStates& today);
  bool may_be_rewritten(size_t table, const TableState& today);
  void require_same_columns(size_t table, const TableState& today);
  void add_partition(size_t table, uint32_t oid);
  bool can_see(uint32_t transaction);

  postgres::Connection& connection_;
  const Watchdog& watchdog_;
  std::string publication_;
  std::span<const Followed> tables_;
  Context known_;
  std::string context_text_;
  std::map<ColumnType, Field> types_;
  std::set<std::pair<size_t, std::string>> announced_;  // new columns
  bool has_seen_new_column_ = false;

  changes::RowLookup lookup_;
  // The latest snapshot: the first transaction that had not begun, and those that had not ended.
  std::optional<uint32_t> first_unseen_;
  std::set<uint32_t> unfinished_;
};

}  // namespace penstock::pgoutput
