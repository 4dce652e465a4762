#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/binlog/transactions.h"
#include "core/change_log.h"

namespace penstock::binlog {

// What decoding needs to know that is not in the events. Each is asked rarely.
class Inquiries {
 public:
  virtual ~Inquiries() = default;

  virtual Names to_utf8(const std::string& charset, uint32_t first, size_t count) = 0;  // see Charset::Ask
  virtual std::string charset_of_collation(unsigned id) = 0;
  virtual std::string charset_of_space(const std::string& space) = 0;
  // The label of an ENUM or a SET, counted from 0, as some row shows it.
  virtual std::optional<std::string> find_label(const TableName& table, const Field& column, size_t index) = 0;
  // The SQL of a view, or of a table's triggers: what a write to it may reach besides.
  virtual std::string code_behind(const TableName& table) = 0;
  virtual std::vector<Table> describe(const TableName& table) = 0;
  // As changes::RowLookup::complete.
  virtual bool look_up(const Followed& followed, std::span<const size_t> missing, Batch& batch) = 0;
  virtual Transactions::Prepared find_prepared(const std::string& xid, const FilePosition& commit,
                                               const Transactions::FindTable& find_table) = 0;
};

}  // namespace penstock::binlog
