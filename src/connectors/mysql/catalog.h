#pragma once

#include "connectors/mysql/connection.h"

namespace penstock::mysql {

Names list_spaces(Connection& connection);
std::vector<Catalog::Entry> list_tables(Connection& connection, const std::string& space);
std::vector<Table> describe(Connection& connection, std::span<const TableName> names);
void evict(Connection& connection, const std::string& token);

// What a source and a sink share: one connection, and the catalog seen through it.
template <typename Base>
class WithCatalog : public Base {
 public:
  WithCatalog(const Endpoint& endpoint, const SessionContext& context, Connection::Role role)
      : endpoint_(endpoint), context_(context), connection_(endpoint, context, role) {}

  std::string default_space() override { return endpoint_.database; }
  Names list_spaces() override { return mysql::list_spaces(connection_); }
  std::vector<Catalog::Entry> list_tables(const std::string& space) override {
    return mysql::list_tables(connection_, space);
  }
  std::vector<Table> describe(std::span<const TableName> names) override { return mysql::describe(connection_, names); }
  void evict(const std::string& token) override { mysql::evict(connection_, token); }

 protected:
  Endpoint endpoint_;
  const SessionContext& context_;
  Connection connection_;
};

}  // namespace penstock::mysql
