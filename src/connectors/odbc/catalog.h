#pragma once

#include "connectors/odbc/connection.h"

// Tables as ODBC's own catalog functions describe them, which every driver has.
namespace penstock::odbc {

Names list_spaces(Connection& connection);
std::vector<Catalog::Entry> list_tables(Connection& connection, const std::string& space);
// The table of that name, or else of the name that the product would make of it without quotes.
std::optional<Catalog::Entry> find_table(Connection& connection, TableName& name);
std::vector<Table> describe(Connection& connection, std::span<const TableName> names);
Schema describe_query(Connection& connection, const std::string& query);

struct ForeignKey {
  TableName child, parent;
  bool acts_on_delete = false;
};
enum class Side : uint8_t { parent, child };
std::vector<ForeignKey> foreign_keys(Connection& connection, const TableName& table, Side side);

template <typename Base>
class WithCatalog : public Base {
 public:
  WithCatalog(const Endpoint& endpoint, const SessionContext& context)
      : endpoint_(endpoint), context_(context), connection_(endpoint, context) {}

  std::string default_space() override {
    const Product& product = connection_.product();
    std::string chosen = endpoint_.option("schema");
    if (!chosen.empty() && product.sessions.choose_space.empty()) return chosen;
    return connection_.value(std::string(product.inquiries.default_space));
  }
  Names list_spaces() override { return odbc::list_spaces(connection_); }
  std::vector<Catalog::Entry> list_tables(const std::string& space) override {
    return odbc::list_tables(connection_, space);
  }
  std::vector<Table> describe(std::span<const TableName> names) override { return odbc::describe(connection_, names); }

 protected:
  Endpoint endpoint_;
  const SessionContext& context_;
  Connection connection_;
};

}  // namespace penstock::odbc
