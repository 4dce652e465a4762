#pragma once

#include <map>

#include "connectors/binlog/inquiries.h"
#include "connectors/changes/row_lookup.h"
#include "connectors/mysql/connection.h"

namespace penstock::binlog {

class ServerInquiries : public Inquiries {
 public:
  // The arguments outlive this.
  ServerInquiries(mysql::Connection& connection, const Endpoint& endpoint, const SessionContext& context);

  Names to_utf8(const std::string& charset, uint32_t first, size_t count) override;
  std::string charset_of_collation(unsigned id) override;
  std::string charset_of_space(const std::string& space) override;
  std::optional<std::string> find_label(const TableName& table, const Field& column, size_t index) override;
  std::string code_behind(const TableName& table) override;
  std::vector<Table> describe(const TableName& table) override;
  bool look_up(const Followed& followed, std::span<const size_t> missing, Batch& batch) override {
    return lookup_.complete(followed, missing, batch);
  }
  Transactions::Prepared find_prepared(const std::string& xid, const FilePosition& commit,
                                       const Transactions::FindTable& find_table) override;

 private:
  mysql::Connection& connection_;
  const Endpoint& endpoint_;
  const SessionContext& context_;
  changes::RowLookup lookup_;
  std::map<unsigned, std::string> collations_;
  std::map<TableName, std::string> code_;
  Watchdog::Clock::time_point code_expires_;
};

}  // namespace penstock::binlog
