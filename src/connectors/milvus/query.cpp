#include "connectors/milvus/query.h"

#include <fmt/format.h>
#include <algorithm>

#include "connectors/milvus/field_data.h"
#include "sql/quoting.h"

namespace penstock::milvus {
namespace {

using proto::QueryRequest;
using proto::QueryResults;

Message send(Connection& connection, const Collection& collection, const Query& query) {
  Request request = about<QueryRequest>(collection.name);
  request.bytes(QueryRequest::expr, query.expression).number(QueryRequest::guarantee_timestamp, query.at_least);
  for (const FieldSchema* field : query.fields) request.bytes(QueryRequest::output_fields, field->name);
  for (const std::string& partition : query.partitions) request.bytes(QueryRequest::partition_names, partition);
  if (query.limit != 0) {
    request.properties(
        QueryRequest::query_params,
        {{"limit", std::to_string(query.limit)}, {"iterator", "True"}, {"reduce_stop_for_best", "True"}});
  }
  return connection.call(Service::Query, collection.name.space, request);
}

}  // namespace

Found run_query(Connection& connection, const Collection& collection, const Query& query) {
  const Message results = send(connection, collection, query);
  const auto all_data = results.all_bytes(QueryResults::fields_data);
  Found found{.snapshot = results.number(QueryResults::session_ts)};
  for (const FieldSchema* field : query.fields) {
    const auto data = std::ranges::find(
        all_data, field->name, [](std::string_view each) { return Message(each).bytes(proto::FieldData::field_name); });
    const size_t rows =
        read_field_data(*field, data == all_data.end() ? Message() : Message(*data), found.rows.columns.emplace_back());
    if (found.rows.columns.size() > 1 && rows != found.rows.rows) {
      throw Error(ErrorKind::failed, fmt::format("the server gave {} values for {} rows", rows, found.rows.rows))
          .column(field->name);
    }
    found.rows.rows = rows;
  }
  return found;
}

int64_t count_rows(Connection& connection, const Collection& collection, const Query& query) {
  const FieldSchema count{.name = "count(*)", .type = {.type = DataType::Int64}};
  const Batch counted = run_query(connection, collection,
                                  {.expression = query.expression, .fields = {&count}, .partitions = query.partitions})
                            .rows;
  if (counted.rows != 1) throw_malformed();
  return counted.columns.front().get<int64_t>(0);
}

uint64_t current_timestamp(Connection& connection) {
  Request request;
  return connection.call_if_known(Service::AllocTimestamp, "", request)
      .number(proto::AllocTimestampResponse::timestamp);
}

uint64_t delete_keys(Connection& connection, const Collection& collection, const std::string& partition,
                     const Column& keys, size_t begin, size_t end) {
  Request request = about<proto::DeleteRequest>(collection.name);
  request.bytes(proto::DeleteRequest::partition_name, partition)
      .bytes(proto::DeleteRequest::expr, key_in(collection, keys, begin, end));
  return connection.call(Service::Delete, collection.name.space, request).number(proto::MutationResult::timestamp);
}

std::string_view key_bytes(const Column& keys, size_t row) {
  if (keys.layout() == Layout::bytes) return keys.bytes(row);
  return {static_cast<const char*>(keys.raw_values()) + row * sizeof(int64_t), sizeof(int64_t)};
}

std::string key_literal(const Column& keys, size_t row) {
  if (keys.layout() == Layout::word) {
    const auto key = keys.get<int64_t>(row);
    return key == INT64_MIN ? "-9223372036854775807 - 1" : std::to_string(key);  // the sign is an operator to Milvus
  }
  std::string literal = "\"";
  for (const char c : keys.bytes(row)) literal += escape_for_milvus(c, '"');
  return literal + '"';
}

std::string key_in(const Collection& collection, const Column& keys, size_t begin, size_t end) {
  std::string expression = collection.key().name + " in [";
  for (size_t row = begin; row < end; ++row) expression.append(row == begin ? "" : ",").append(key_literal(keys, row));
  return expression + "]";
}

}  // namespace penstock::milvus
