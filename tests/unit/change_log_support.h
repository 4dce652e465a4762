#pragma once

#include "connectors/binlog/inquiries.h"
#include "connectors/changes/schema_change.h"
#include "connectors/pgoutput/decoder.h"
#include "connectors/postgres/types.h"

// Answers for the decoders of change logs, in place of a server in which no row can be found.
namespace penstock {

inline bool find_no_row(std::span<const size_t> missing, Batch& batch) {
  for (const size_t index : missing) batch.columns[index].set_null(batch.rows);
  return false;
}

class NoMysqlServer : public binlog::Inquiries {
 public:
  Names to_utf8(const std::string& /*charset*/, uint32_t first, size_t count) override {
    Names characters;
    for (size_t code = first; code < first + count; ++code) characters.emplace_back(1, static_cast<char>(code));
    return characters;
  }
  std::string charset_of_collation(unsigned id) override { return id == 8 ? "latin1" : "utf8mb4"; }
  std::string charset_of_space(const std::string& /*space*/) override { return "utf8mb4"; }
  std::optional<std::string> find_label(const TableName& /*table*/, const Field& /*column*/,
                                        size_t /*index*/) override {
    return std::nullopt;
  }
  std::string code_behind(const TableName& /*table*/) override { return {}; }
  std::vector<Table> describe(const TableName& /*table*/) override { return {}; }
  bool look_up(const Followed& /*followed*/, std::span<const size_t> missing, Batch& batch) override {
    return find_no_row(missing, batch);
  }
  binlog::Transactions::Prepared find_prepared(const std::string& /*xid*/, const binlog::FilePosition& /*commit*/,
                                               const binlog::Transactions::FindTable& /*find_table*/) override {
    return {};
  }
};

// Every relation is the one followed table.
class NoPostgresServer : public pgoutput::Inquiries {
 public:
  explicit NoPostgresServer(bool has_old_rows) : has_old_rows_(has_old_rows) {}

  std::optional<size_t> admit(const pgoutput::Relation& /*relation*/) override { return 0; }
  Field logged_as(size_t /*table*/, const Field& wanted, pgoutput::ColumnType /*type*/) override { return wanted; }
  bool has_old_rows(size_t /*table*/) override { return has_old_rows_; }
  Error lacks_old_row(size_t /*table*/) override { return {ErrorKind::failed, "no old row"}; }
  size_t count_partitions(size_t /*table*/) override { return 1; }
  bool look_up(uint32_t /*transaction*/, size_t /*table*/, std::span<const size_t> missing, Batch& batch) override {
    return find_no_row(missing, batch);
  }

 private:
  bool has_old_rows_;
};

}  // namespace penstock
