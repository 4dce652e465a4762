#pragma once

#include <optional>
#include <span>

#include "connectors/milvus/connection.h"
#include "connectors/milvus/schema.h"

namespace penstock::milvus {

inline constexpr const char* kDefaultDatabase = "default";

Version read_version(Connection& connection);  // zero if the server does not say
Names list_databases(Connection& connection);
std::vector<Catalog::Entry> list_collections(Connection& connection, const std::string& database);
Names list_partitions(Connection& connection, const TableName& collection);
std::optional<Collection> find_collection(Connection& connection, const TableName& name);
Collection require_collection(Connection& connection, const TableName& name);
std::vector<Table> describe(Connection& connection, std::span<const TableName> names, Version server);

// The partition that the endpoint's `partition` stands for, which need not exist: as written if there is one of that
// name, and otherwise with what Milvus forbids replaced. Empty if none is asked for.
std::string choose_partition(Connection& connection, const Endpoint& endpoint, const Collection& collection);

// Whether the collection can be queried. If it is being loaded, this waits for that.
bool is_loaded(Connection& connection, const TableName& collection);
// Exact, unless an unloaded collection has had all its rows deleted: it then counts as not empty.
bool is_empty(Connection& connection, const Collection& collection, bool loaded);

// The part of a Source or a Sink that they share.
template <typename Base>
class WithCatalog : public Base {
 public:
  WithCatalog(const Endpoint& endpoint, const SessionContext& context)
      : endpoint_(endpoint), context_(context), connection_(endpoint, context), version_(read_version(connection_)) {}

  std::string default_space() override { return endpoint_.database.empty() ? kDefaultDatabase : endpoint_.database; }
  Names list_spaces() override { return list_databases(connection_); }
  std::vector<Catalog::Entry> list_tables(const std::string& space) override {
    return list_collections(connection_, space);
  }
  std::vector<Table> describe(std::span<const TableName> names) override {
    return milvus::describe(connection_, names, version_);
  }
  Names list_partitions(const TableName& table) override {
    return require_collection(connection_, table).has_partition_key() ? Names()
                                                                      : milvus::list_partitions(connection_, table);
  }

 protected:
  Endpoint endpoint_;
  const SessionContext& context_;
  Connection connection_;
  Version version_;
};

}  // namespace penstock::milvus
