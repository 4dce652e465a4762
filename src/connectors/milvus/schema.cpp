#include "connectors/milvus/schema.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/strings.h"

namespace penstock::milvus {
namespace {

using Wire = proto::FieldSchema;

constexpr uint32_t kPartitionKeyMark = 1;

struct KnownType {
  int number;
  std::string_view name;
  std::optional<Type> type;  // nothing if it has no codec
};

const auto& known_types() {
  static const auto kTypes = std::to_array<KnownType>({
      {DataType::Bool, "Bool", Type::of(Kind::boolean)},
      {DataType::Int8, "Int8", Type::integer(8)},
      {DataType::Int16, "Int16", Type::integer(16)},
      {DataType::Int32, "Int32", Type::integer(32)},
      {DataType::Int64, "Int64", Type::integer(64)},
      {DataType::Float, "Float", Type::of(Kind::float32)},
      {DataType::Double, "Double", Type::of(Kind::float64)},
      {DataType::VarChar, "VarChar", Type::text()},
      {DataType::JSON, "JSON", Type::of(Kind::json)},
      {DataType::Array, "Array", Type::of(Kind::json)},
      {DataType::FloatVector, "FloatVector", Type::vector(0, Element::float32)},
      {DataType::Float16Vector, "Float16Vector", Type::vector(0, Element::float16)},
      {DataType::BFloat16Vector, "BFloat16Vector", Type::vector(0, Element::bfloat16)},
      {DataType::Int8Vector, "Int8Vector", Type::vector(0, Element::int8)},
      {DataType::BinaryVector, "BinaryVector", Type::vector(0, Element::bit)},
      {DataType::SparseFloatVector, "SparseFloatVector", Type::vector(0, Element::sparse)},
      {DataType::Geometry, "Geometry", std::nullopt},
      {DataType::Text, "Text", std::nullopt},
      {DataType::Timestamptz, "Timestamptz", std::nullopt},
      {DataType::ArrayOfStruct, "ArrayOfStruct", std::nullopt},
  });
  return kTypes;
}

const KnownType& known_type(int number) {
  static const KnownType kUnknown{.name = "a newer type"};
  const auto* found = std::ranges::find(known_types(), number, &KnownType::number);
  return found == known_types().end() ? kUnknown : *found;
}

FieldType element_of(const FieldType& array) { return {.type = array.element, .max_length = array.max_length}; }

Field field_of(const FieldType& type) {
  Field field{.type = known_type(type.type).type.value_or(Type::text()),
              .native = {.family = std::string(kFamily), .name = type.name()},
              .limits = {.non_finite = false}};
  if (type.type == DataType::VarChar)
    field.type.length = field.limits.max_bytes = static_cast<int64_t>(type.max_length);
  if (type.is_vector()) field.type.dimension = type.dimension;
  if (type.type == DataType::SparseFloatVector) field.limits.min = 0;
  if (type.type == DataType::JSON) {
    field.limits.max_bytes = kLongestJson;
    field.limits.json_unchecked = true;
  }
  if (type.type == DataType::Array) {
    field.nesting = Nesting::json_array;
    field.members = {field_of(element_of(type))};
    field.limits.max_members = static_cast<int64_t>(type.max_capacity);
  }
  return field;
}

FieldSchema read_field(const Message& wire) {
  const auto size = [&](std::string_view key) {
    return static_cast<size_t>(to_integer(wire.property(Wire::type_params, key)));
  };
  const auto type = static_cast<int>(wire.number(Wire::data_type));
  return {.name = wire.text(Wire::name),
          .description = wire.text(Wire::description),
          .type = {.type = type,
                   .element = static_cast<int>(wire.number(Wire::element_type)),
                   .dimension = type == DataType::SparseFloatVector ? 0 : size("dim"),
                   .max_length = size("max_length"),
                   .max_capacity = size("max_capacity")},
          .is_key = wire.number(Wire::is_primary_key) != 0,
          .auto_id = wire.number(Wire::autoID) != 0,
          .is_partition_key = wire.number(Wire::is_partition_key) != 0,
          .nullable = wire.number(Wire::nullable) != 0,
          .has_default = !wire.bytes(Wire::default_value).empty()};
}

void write_field(const FieldSchema& field, Request& request) {
  const FieldType& type = field.type;
  Properties sizes;
  for (const auto& [key, size] : {std::pair("dim", type.dimension), std::pair("max_length", type.max_length),
                                  std::pair("max_capacity", type.max_capacity)}) {
    if (size != 0) sizes.emplace_back(key, std::to_string(size));
  }
  request.bytes(Wire::name, field.name)
      .number(Wire::is_primary_key, field.is_key ? 1 : 0)
      .bytes(Wire::description, field.description)
      .number(Wire::data_type, type.type)
      .properties(Wire::type_params, sizes)
      .number(Wire::autoID, field.auto_id ? 1 : 0)
      .number(Wire::element_type, type.element)
      .number(Wire::is_partition_key, field.is_partition_key ? 1 : 0)
      .number(Wire::nullable, field.nullable ? 1 : 0);
}

}  // namespace

FieldType FieldType::vector(Element element, size_t dimension) {
  const auto* found = std::ranges::find(known_types(), std::optional(Type::vector(0, element)), &KnownType::type);
  return {.type = found->number, .dimension = element == Element::sparse ? 0 : dimension};
}

std::optional<FieldType> FieldType::parse(std::string_view text) {
  std::string name = lower(text);
  std::erase_if(name, [](char c) { return c == '_' || c == ' '; });
  size_t size = 0;
  if (const size_t open = name.rfind('('); name.ends_with(')') && open != std::string::npos) {
    std::string_view rest = std::string_view(name).substr(open + 1);
    size = to_integer(take_digits(rest));
    if (size == 0 || rest != ")") return std::nullopt;
    name.resize(open);
  }
  if (name.starts_with("array<") && name.ends_with('>') && !name.contains("<array")) {
    const auto element = parse(name.substr(6, name.size() - 7));
    if (!element || element->type > DataType::VarChar) return std::nullopt;
    return FieldType{.type = DataType::Array,
                     .element = element->type,
                     .max_length = element->max_length,
                     .max_capacity = size == 0 ? kLongestArray : size};
  }
  const auto* found = std::ranges::find(known_types(), name, [](const KnownType& known) { return lower(known.name); });
  if (found == known_types().end() || !found->type || found->number == DataType::Array) return std::nullopt;
  if (found->type->kind == Kind::vector) return vector(found->type->element, size);
  if (found->number == DataType::VarChar)
    return FieldType{.type = DataType::VarChar, .max_length = size == 0 ? kLongestText : size};
  return FieldType{.type = found->number};
}

std::string FieldType::name() const {
  if (type == DataType::Array) return fmt::format("Array<{}>({})", element_of(*this).name(), max_capacity);
  const size_t size = type == DataType::VarChar ? max_length : dimension;
  return std::string(known_type(type).name) + (size == 0 ? "" : fmt::format("({})", size));
}

bool FieldType::is_vector() const { return type >= DataType::BinaryVector && type <= DataType::Int8Vector; }

bool FieldType::is_supported() const {
  return known_type(type).type.has_value() && (type != DataType::Array || element <= DataType::VarChar);
}

Field FieldSchema::to_field(Version server) const {
  Field field = field_of(type);
  field.name = name;
  field.comment = description;
  field.nullable = nullable && !has_default;  // a NULL would become the default
  field.has_default = has_default || is_dynamic();
  field.generated = auto_id;
  field.limits.json_objects_only = type.type == DataType::JSON && (is_dynamic() || server < Version(2, 4));
  if (is_dynamic()) field.nullable = true;
  if (is_partition_key) field.native.id = kPartitionKeyMark;
  return field;
}

bool was_partition_key(const Field& field) {
  return field.native.family == kFamily && field.native.id == kPartitionKeyMark;
}

Collection Collection::read(TableName name, const Message& described) {
  const Message schema = described.message(proto::DescribeCollectionResponse::schema);
  Collection collection{.name = std::move(name),
                        .id = static_cast<int64_t>(described.number(proto::DescribeCollectionResponse::collectionID)),
                        .description = schema.text(proto::CollectionSchema::description)};
  for (const std::string_view bytes : schema.all_bytes(proto::CollectionSchema::fields)) {
    const Message field(bytes);
    if (field.number(Wire::is_dynamic) == 0 && field.number(Wire::is_function_output) == 0)
      collection.fields.push_back(read_field(field));
  }
  for (const std::string_view bytes : schema.all_bytes(proto::CollectionSchema::struct_array_fields)) {
    collection.fields.push_back(
        {.name = Message(bytes).text(proto::StructArrayFieldSchema::name), .type = {.type = DataType::ArrayOfStruct}});
  }
  if (schema.number(proto::CollectionSchema::enable_dynamic_field) != 0)
    collection.fields.push_back({.name = kDynamicField, .type = {.type = DataType::JSON}});
  if (std::ranges::none_of(collection.fields, &FieldSchema::is_key)) throw_malformed();
  return collection;
}

void Collection::write_schema(Request& request) const {
  request.bytes(proto::CollectionSchema::name, name.name).bytes(proto::CollectionSchema::description, description);
  for (const FieldSchema& field : fields) {
    if (!field.is_dynamic()) request.nested(proto::CollectionSchema::fields, [&] { write_field(field, request); });
  }
  request.number(proto::CollectionSchema::enable_dynamic_field, find(kDynamicField) != nullptr ? 1 : 0);
}

Table Collection::to_table(Version server) const {
  Table table{.name = name, .key = {key().name}, .comment = description};
  for (const FieldSchema& field : fields) table.fields.push_back(field.to_field(server));
  table.takes_other_fields = find(kDynamicField) != nullptr;
  return table;
}

const FieldSchema* Collection::find(std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &FieldSchema::name);
  return found == fields.end() ? nullptr : &*found;
}

const FieldSchema& Collection::key() const { return *std::ranges::find_if(fields, &FieldSchema::is_key); }

bool Collection::has_partition_key() const { return std::ranges::any_of(fields, &FieldSchema::is_partition_key); }

void require_supported(const FieldSchema& field) {
  if (field.type.is_supported()) return;
  throw Error(ErrorKind::failed, "the field is " + field.type.name() + ", which Penstock neither reads nor writes")
      .column(field.name)
      .hint("leave it out of `fields`");
}

}  // namespace penstock::milvus
