#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock {

enum class TableType : uint8_t { primary_key, detail };
enum class StorageMedium : uint8_t { hdd, ssd };
enum class Orientation : uint8_t { column, row };
enum class TableCompression : uint8_t { no, low, middle, high };

// What the user wants of one column, in place of what would be chosen for it.
struct ColumnChoice {
  std::string name;
  std::string type;   // as the target spells it
  size_t length = 0;  // as the target counts it
};

// An output's `create`: how to make a table that is missing. A target takes what applies to it.
struct CreateOptions {
  std::optional<TableType> table_type;  // by default, a primary key if the rows have one
  std::vector<ColumnChoice> fields;
  std::vector<std::pair<std::string, std::string>> properties;
  std::string sql;  // the user's own statement, which the engine runs in place of Sink::create

  // For a table that is spread over a cluster.
  std::optional<size_t> backends;
  std::optional<size_t> lifetime_rows, row_bytes;
  std::optional<StorageMedium> storage_medium;

  // For a product that has both a row store and a column store.
  std::optional<Orientation> orientation;
  std::optional<TableCompression> compression;
  std::optional<size_t> compress_level;

  // For a vector collection.
  std::vector<std::pair<std::string, std::string>> dimension, index_params;
  std::string metric, index, partition_key;
  size_t shards = 0;
  bool auto_id = false, dynamic_fields = false;
};

}  // namespace penstock
