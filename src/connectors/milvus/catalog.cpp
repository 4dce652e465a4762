#include "connectors/milvus/catalog.h"

#include <fmt/format.h>
#include <algorithm>

#include "connectors/milvus/query.h"
#include "core/back_off.h"
#include "core/strings.h"
#include "core/vectors.h"

namespace penstock::milvus {
namespace {

using namespace std::chrono_literals;

// Rows that are not yet flushed may be missing from it, and deleted ones count.
int64_t estimate_rows(Connection& connection, const TableName& name) {
  Request request = about<proto::GetCollectionStatisticsRequest>(name);
  try {
    return to_integer(connection.call(Service::GetCollectionStatistics, name.space, request)
                          .property(proto::GetCollectionStatisticsResponse::stats, "row_count"));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied) throw;
    return 0;
  }
}

int64_t estimate_row_bytes(const Table& table) {
  constexpr size_t kUsualValue = 32;
  size_t bytes = 0;
  for (const Field& field : table.fields)
    bytes += std::max(kUsualValue, packed_size(field.type.element, field.type.dimension));
  return static_cast<int64_t>(bytes);
}

// Only a flush tells of the segments that are still growing.
bool has_segments(Connection& connection, const TableName& name) {
  Request request;
  request.bytes(proto::FlushRequest::db_name, name.space).bytes(proto::FlushRequest::collection_names, name.name);
  const Message flushed = connection.call(Service::Flush, name.space, request);
  return flushed.message(proto::FlushResponse::coll_segIDs)
             .message(proto::CollSegIDsEntry::value)
             .has(proto::LongArray::data) ||
         flushed.message(proto::FlushResponse::flush_coll_segIDs)
             .message(proto::FlushCollSegIDsEntry::value)
             .has(proto::LongArray::data);
}

// ds='2024-01-02' becomes ds_2024_01_02. Other scripts are spelled in hexadecimal, so that their names stay apart.
std::string legal_partition_name(std::string_view written) {
  std::string name;
  for (const char c : written) {
    if (static_cast<uint8_t>(c) >= 0x80) {
      name += to_hex({&c, 1});
    } else if (c != '\'' && c != '"') {
      name += std::isalnum(c) != 0 ? c : '_';
    }
  }
  return name.empty() ? "_" : name;
}

}  // namespace

Version read_version(Connection& connection) {
  Request request;
  std::string_view text;
  try {
    text = connection.call_if_known(Service::GetVersion, "", request).bytes(proto::GetVersionResponse::version);
  } catch (Error& error) {
    // This is the first call of a session.
    if (error.kind() == ErrorKind::transient)
      error.reclassify(ErrorKind::unreachable)
          .hint("check the port, and that sslmode agrees with the server's tlsMode");
    throw;
  }
  text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
  const int64_t major = to_integer(take_digits(text));
  return {major, text.starts_with('.') ? to_integer(text.substr(1)) : 0};
}

Names list_databases(Connection& connection) {
  Request request;
  Names names =
      connection.call_if_known(Service::ListDatabases, "", request).texts(proto::ListDatabasesResponse::db_names);
  std::ranges::sort(names);
  return names.empty() ? Names{kDefaultDatabase} : names;
}

std::vector<Catalog::Entry> list_collections(Connection& connection, const std::string& database) {
  Request request;
  request.bytes(proto::ShowCollectionsRequest::db_name, database);
  Names names = connection.call(Service::ShowCollections, database, request)
                    .texts(proto::ShowCollectionsResponse::collection_names);
  std::ranges::sort(names);
  std::vector<Catalog::Entry> entries;
  for (std::string& name : names) entries.push_back({.name = std::move(name)});
  return entries;
}

Names list_partitions(Connection& connection, const TableName& collection) {
  Request request = about<proto::ShowPartitionsRequest>(collection);
  return connection.call_if_known(Service::ShowPartitions, collection.space, request)
      .texts(proto::ShowPartitionsResponse::partition_names);
}

std::optional<Collection> find_collection(Connection& connection, const TableName& name) {
  Request request = about<proto::DescribeCollectionRequest>(name);
  try {
    return Collection::read(name, connection.call(Service::DescribeCollection, name.space, request));
  } catch (const Error& error) {
    if (error.parts().code != kNoSuchCollection) throw;
  }
  if (name.space != kDefaultDatabase)
    list_collections(connection, name.space);  // it may be the database that is missing
  return std::nullopt;
}

Collection require_collection(Connection& connection, const TableName& name) {
  auto collection = find_collection(connection, name);
  if (!collection) throw Error(ErrorKind::failed, "there is no such collection").table(name.display());
  return std::move(*collection);
}

std::vector<Table> describe(Connection& connection, std::span<const TableName> names, Version server) {
  std::vector<Table> tables;
  for (const TableName& name : names) {
    const auto collection = find_collection(connection, name);
    if (!collection) continue;
    Table& table = tables.emplace_back(collection->to_table(server));
    table.rows = estimate_rows(connection, name);
    table.bytes = table.rows * estimate_row_bytes(table);
  }
  return tables;
}

std::string choose_partition(Connection& connection, const Endpoint& endpoint, const Collection& collection) {
  std::string written = endpoint.option("partition");
  if (written.empty()) return written;
  if (collection.has_partition_key()) {
    throw Error(ErrorKind::invalid, "the collection has a partition key, so Milvus chooses each row's partition itself")
        .hint("leave out `partition`");
  }
  if (std::ranges::contains(list_partitions(connection, collection.name), written)) return written;
  std::string name = legal_partition_name(written);
  if (name != written) {
    connection.context().notice(
        fmt::format("Milvus does not allow the partition name {}, so it stands for {}", printable(written), name));
  }
  return name;
}

bool is_loaded(Connection& connection, const TableName& collection) {
  Watchdog& watchdog = connection.context().watchdog;
  const auto deadline = Watchdog::Clock::now() + watchdog.timeout();
  Request request = about<proto::GetLoadStateRequest>(collection);
  for (;; pause_for(watchdog, 100ms)) {
    const uint64_t state =
        connection.call(Service::GetLoadState, collection.space, request).number(proto::GetLoadStateResponse::state);
    if (state != proto::LoadState::LoadStateLoading) return state == proto::LoadState::LoadStateLoaded;
    if (Watchdog::Clock::now() >= deadline) throw Error(ErrorKind::transient, "the collection is still being loaded");
  }
}

bool is_empty(Connection& connection, const Collection& collection, bool loaded) {
  if (loaded) return run_query(connection, collection, {.fields = {&collection.key()}, .limit = 1}).rows.rows == 0;
  return estimate_rows(connection, collection.name) == 0 && !has_segments(connection, collection.name);
}

}  // namespace penstock::milvus
