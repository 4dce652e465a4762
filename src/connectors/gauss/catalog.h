#pragma once

#include "connectors/gauss/connection.h"

// These queries use nothing that PostgreSQL gained after its release 9.2.
namespace penstock::gauss {

Names list_spaces(Connection& connection);
std::vector<Catalog::Entry> list_tables(Connection& connection, const std::string& space);
std::vector<Table> describe(Connection& connection, std::span<const TableName> names);
Schema describe_query(Connection& connection, const std::string& query);
void evict(Connection& connection, const std::string& token);

template <typename Base>
class WithCatalog : public Base {
 public:
  WithCatalog(const Endpoint& endpoint, const SessionContext& context, Connection::Role role)
      : endpoint_(endpoint), context_(context), connection_(endpoint, context, role) {}

  std::string default_space() override {
    const std::string chosen = endpoint_.option("schema");
    return chosen.empty() ? connection_.value("SELECT current_schema()") : chosen;
  }
  Names list_spaces() override { return gauss::list_spaces(connection_); }
  std::vector<Catalog::Entry> list_tables(const std::string& space) override {
    return gauss::list_tables(connection_, space);
  }
  std::vector<Table> describe(std::span<const TableName> names) override { return gauss::describe(connection_, names); }
  void evict(const std::string& token) override { gauss::evict(connection_, token); }

 protected:
  Endpoint endpoint_;
  const SessionContext& context_;
  Connection connection_;
};

}  // namespace penstock::gauss
