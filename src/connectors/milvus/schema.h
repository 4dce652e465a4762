#pragma once

#include <milvus_proto.h>
#include <optional>
#include <string>
#include <vector>

#include "connectors/services/protobuf.h"
#include "core/types.h"

// A collection's definition in Milvus's own terms, and as a Table.
namespace penstock::milvus {

using namespace protobuf;

using proto::DataType;

inline constexpr std::string_view kFamily = "milvus";
inline constexpr const char* kDynamicField = "$meta";  // a JSON object of the values that have no field
inline constexpr size_t kLongestText = 65'535, kLongestJson = 65'536, kLongestArray = 4096;

using Version = std::pair<int64_t, int64_t>;  // major and minor

struct FieldType {
  int type = DataType::None;
  int element = DataType::None;  // of an array
  size_t dimension = 0, max_length = 0, max_capacity = 0;

  static FieldType vector(Element element, size_t dimension);
  // From "Int64", "VarChar(20)", "FLOAT_VECTOR(768)" or "Array<VarChar(20)>(64)". Lengths default to the greatest.
  static std::optional<FieldType> parse(std::string_view text);
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_vector() const;
  [[nodiscard]] bool is_supported() const;
};

struct FieldSchema {
  std::string name, description;
  FieldType type;
  bool is_key = false, auto_id = false, is_partition_key = false, nullable = false, has_default = false;

  [[nodiscard]] bool is_dynamic() const { return name == kDynamicField; }
  [[nodiscard]] Field to_field(Version server) const;
};

bool was_partition_key(const Field& field);  // in the collection that it was read from

struct Collection {
  TableName name;
  int64_t id = 0;
  std::string description;
  std::vector<FieldSchema> fields;  // with kDynamicField last if it is enabled, and without those that functions fill

  static Collection read(TableName name, const Message& described);
  void write_schema(Request& request) const;
  [[nodiscard]] Table to_table(Version server) const;

  [[nodiscard]] const FieldSchema* find(std::string_view field) const;
  [[nodiscard]] const FieldSchema& key() const;
  [[nodiscard]] bool has_partition_key() const;
};

// Throws for a field of a type that has no codec here.
void require_supported(const FieldSchema& field);

}  // namespace penstock::milvus
