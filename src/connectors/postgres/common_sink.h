#pragma once

#include "sql/sql_sink.h"

namespace penstock::postgres {

// The part of a sink that PostgreSQL shares with the products that descend from its release 9.2.
class CommonSink : public SqlSink {
 public:
  void check_privileges(const WritePlan& plan, WriteMode mode, bool exists) override;
  void clear(const Table& table) override;
  std::vector<Reference> references(const std::string& space) override;
  bool may_keep_work_tables(const std::string& space) override;

 protected:
  bool has_table(const TableName& table) override;  // in one round trip
  const Syntax& syntax() { return session().syntax(); }
};

}  // namespace penstock::postgres
