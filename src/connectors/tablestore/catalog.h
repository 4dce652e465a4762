#pragma once

#include <optional>
#include <span>

#include "connectors/tablestore/service.h"
#include "connectors/tablestore/values.h"

namespace penstock::tablestore {

struct Description {
  Table table;  // the key's columns, in their order, then the predefined ones
  bool allows_update = true;
  int64_t identity = 0;  // differs for a later table of the same name
};

std::optional<Description> find_table(Service& service, const TableName& name);
Description require_table(Service& service, const TableName& name);
void create_table(Service& service, const Table& model, const CreateOptions& options);
void check_name(const std::string& name, const char* what);

// The rows of a table, page by page, in the order of their keys.
class RangeScan {
 public:
  // No `columns` means all.
  RangeScan(Service& service, const Table& table, Names columns, size_t page_rows);

  const std::vector<Cell>* next();  // null at the end

 private:
  Service& service_;
  std::string table_, start_, end_, page_;
  Names columns_;
  size_t page_rows_;
  RowParser rows_;
};

bool has_rows(Service& service, const Table& table);
// Which of the keys, each a row of only its key, the table has.
std::vector<bool> find_keys(Service& service, const Table& table, std::span<const std::string_view> keys);

// The part of a Source or a Sink that they share.
template <typename Base>
class Browsing : public Base {
 public:
  Browsing(const Endpoint& endpoint, const SessionContext& context)
      : endpoint_(endpoint), context_(context), service_(endpoint, context) {}

  std::string default_space() override { return service_.instance(); }
  Names list_spaces() override { return {service_.instance()}; }
  std::vector<Catalog::Entry> list_tables(const std::string& space) override {
    std::vector<Catalog::Entry> tables;
    if (space != service_.instance()) return tables;
    for (const std::string& name : service_.call("ListTable", {}).texts(1)) tables.push_back({.name = name});
    return tables;
  }
  std::vector<Table> describe(std::span<const TableName> names) override {
    std::vector<Table> tables;
    for (const TableName& name : names) {
      if (auto found = find_table(service_, name)) tables.push_back(std::move(found->table));
    }
    return tables;
  }

 protected:
  Endpoint endpoint_;
  const SessionContext& context_;
  Service service_;
};

}  // namespace penstock::tablestore
