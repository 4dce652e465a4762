#pragma once

#include <span>

#include "connectors/milvus/connection.h"
#include "connectors/milvus/schema.h"

// Reading and deleting rows by an expression.
namespace penstock::milvus {

inline constexpr size_t kKeysAtOnce = 4096;  // in one expression

struct Query {
  std::string expression;
  std::vector<const FieldSchema*> fields;
  Names partitions;       // empty for all
  size_t limit = 0;       // if given, about so many rows, and those of the lowest keys
  uint64_t at_least = 0;  // a timestamp whose writes must be seen; 0 for all that the server has acknowledged
};

struct Found {
  Batch rows;
  uint64_t snapshot = 0;  // as `at_least` of a query with a limit, it gives the same moment again; 0 before Milvus 2.4
};

Found run_query(Connection& connection, const Collection& collection, const Query& query);
int64_t count_rows(Connection& connection, const Collection& collection, const Query& query);
uint64_t current_timestamp(Connection& connection);  // 0 if the server does not say

// Returns the timestamp of the deletion. An empty partition means all.
uint64_t delete_keys(Connection& connection, const Collection& collection, const std::string& partition,
                     const Column& keys, size_t begin, size_t end);

// A key is a 64-bit integer or a string.
std::string_view key_bytes(const Column& keys, size_t row);
std::string key_literal(const Column& keys, size_t row);
std::string key_in(const Collection& collection, const Column& keys, size_t begin, size_t end);

}  // namespace penstock::milvus
