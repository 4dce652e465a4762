#include "connectors/milvus/design.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/error.h"
#include "core/strings.h"

namespace penstock::milvus {
namespace {

constexpr size_t kLongestPrinted = 100;  // of a number, a date or a time
constexpr int kDigitsOfDouble = 15;

Error mistake(const std::string& column, const std::string& message, const std::string& hint) {
  return Error(ErrorKind::invalid, message).column(column).hint(hint);
}

FieldType varchar(size_t bytes) {
  return {.type = DataType::VarChar, .max_length = bytes == 0 ? kLongestText : std::min(bytes, kLongestText)};
}

FieldType integer(const Type& type) {
  const int bits = type.bits == 0 ? 64 : type.bits + (type.is_unsigned ? 1 : 0);
  if (bits <= 16) return {.type = bits <= 8 ? DataType::Int8 : DataType::Int16};
  return {.type = bits <= 32 ? DataType::Int32 : DataType::Int64};
}

FieldType scalar_type(const Type& type) {
  switch (type.kind) {
    case Kind::boolean:
      return {.type = DataType::Bool};
    case Kind::integer:
      return integer(type);
    case Kind::float32:
      return {.type = DataType::Float};
    case Kind::float64:
      return {.type = DataType::Double};
    case Kind::decimal:
      if (type.bits == 64 || (type.scale == 0 && type.precision <= 18)) return {.type = DataType::Int64};
      return type.precision <= kDigitsOfDouble ? FieldType{.type = DataType::Double} : varchar(kLongestPrinted);
    case Kind::json:
      return {.type = DataType::JSON};
    case Kind::text:
      return varchar(4 * static_cast<size_t>(type.length));  // Milvus counts bytes
    case Kind::number:
      return varchar(0);
    case Kind::binary:
    case Kind::vector:
      return {};
    default:
      return varchar(kLongestPrinted);
  }
}

FieldType lossless_type(const Field& field) {
  if (field.native.family == kFamily) return FieldType::parse(field.native.name).value_or(FieldType());
  if (field.type.kind == Kind::vector) {
    const size_t declared = field.type.dimension != 0 ? field.type.dimension : field.limits.max_members;
    return FieldType::vector(field.type.element, declared);
  }
  const bool is_array = field.nesting == Nesting::array || field.nesting == Nesting::list;
  const FieldType element = is_array ? scalar_type(field.members.front().type) : FieldType();
  if (element.type == DataType::None || element.type == DataType::JSON) return scalar_type(field.type);
  return {.type = DataType::Array,
          .element = element.type,
          .max_length = element.max_length,
          .max_capacity = kLongestArray};
}

class Designer {
 public:
  Designer(const Table& model, const CreateOptions& options, Version server)
      : model_(model), options_(options), server_(server) {}

  Design design() {
    Design design{.collection = {.name = model_.name, .description = model_.comment},
                  .shards = options_.shards,
                  .properties = options_.properties};
    std::vector<FieldSchema>& fields = design.collection.fields;
    for (const Field& field : model_.fields) {
      fields.push_back({.name = field.name,
                        .description = field.comment,
                        .type = lossless_type(field),
                        .is_partition_key = was_partition_key(field) && options_.partition_key.empty(),
                        .nullable = field.nullable && server_ >= Version(2, 5)});
    }
    apply_choices(fields);
    choose_key(fields);
    const bool is_dynamic =
        std::erase_if(fields, std::mem_fn(&FieldSchema::is_dynamic)) != 0 || options_.dynamic_fields;
    for (FieldSchema& field : fields) {
      require_decided(field);
      field.nullable = field.nullable && !field.is_key && !field.is_partition_key && !field.type.is_vector();
      if (field.type.is_vector()) design.indexes.push_back(index_for(field));
    }
    if (design.indexes.empty()) {
      throw mistake(
          "", "a collection needs a vector field, and the input has none",
          "name the field that holds the vectors, as in create: {dimension: {embedding: 768}}, or add an embed step");
    }
    if (is_dynamic) fields.push_back({.name = kDynamicField, .type = {.type = DataType::JSON}});
    return design;
  }

 private:
  [[nodiscard]] size_t place_of(const std::string& name) const {
    return require_field(model_.fields, name, "the collection to create");
  }

  void apply_choices(std::vector<FieldSchema>& fields) const {
    for (const ColumnChoice& choice : options_.fields) {
      FieldType& type = fields[place_of(choice.name)].type;
      const auto chosen = choice.type.empty() ? type : FieldType::parse(choice.type);
      if (!chosen) {
        throw mistake(choice.name, fmt::format("Milvus has no type '{}'", printable(choice.type)),
                      "write it as Int64, VarChar(200), Array<Float>(16) or Float16Vector(768)");
      }
      type = *chosen;
      if (choice.length != 0 && type.max_length != 0) type.max_length = choice.length;
    }
    for (const auto& [name, dimension] : options_.dimension) {
      FieldType& type = fields[place_of(name)].type;
      if (!type.is_vector()) type = {.type = DataType::FloatVector};
      type.dimension = to_integer(dimension);
    }
    if (options_.partition_key.empty()) return;
    FieldSchema& partition_key = fields[place_of(options_.partition_key)];
    partition_key.is_partition_key = true;
    widen_for_key(partition_key);
  }

  void choose_key(std::vector<FieldSchema>& fields) const {
    if (options_.auto_id) {
      const std::string name = find_field(model_.fields, "id") ? "auto_id" : "id";
      fields.insert(fields.begin(), {.name = name, .type = {.type = DataType::Int64}, .is_key = true, .auto_id = true});
      return;
    }
    if (model_.key.size() != 1) {
      throw mistake("",
                    model_.key.empty() ? "a collection needs a key, and the input has none"
                                       : fmt::format("a collection's key is one field, not ({})", join(model_.key)),
                    "set `key` to one field, which a compute step can make, or let Milvus number the rows with create: "
                    "{auto_id: true}");
    }
    FieldSchema& key = fields[place_of(model_.key.front())];
    key.is_key = true;
    widen_for_key(key);
  }

  static void widen_for_key(FieldSchema& field) {
    if (field.type.type >= DataType::Int8 && field.type.type <= DataType::Int64) field.type.type = DataType::Int64;
    if (field.type.type != DataType::Int64 && field.type.type != DataType::VarChar) field.type = varchar(0);
  }

  static void require_decided(const FieldSchema& field) {
    const std::string hint = fmt::format("if it holds vectors, set create: {{dimension: {{{}: 768}}}}", field.name);
    if (field.type.type == DataType::None)
      throw mistake(field.name, "Milvus has no type for the field", hint + "; or else leave it out of `fields`");
    if (field.type.is_vector() && field.type.type != DataType::SparseFloatVector && field.type.dimension == 0)
      throw mistake(field.name, "the dimension of the vectors is not known", hint);
  }

  // `metric` and `index` apply to the kinds of vector that they are made for.
  [[nodiscard]] Index index_for(const FieldSchema& field) const {
    const bool is_binary = field.type.type == DataType::BinaryVector,
               is_sparse = field.type.type == DataType::SparseFloatVector;
    const std::string metric = lower(options_.metric), index = lower(options_.index);
    const bool metric_applies =
        !metric.empty() && !is_sparse && is_binary == (metric == "hamming" || metric == "jaccard");
    const bool index_applies =
        !index.empty() && is_binary == index.starts_with("bin_") && is_sparse == index.starts_with("sparse_");
    const auto usual = [&](const char* binary, const char* sparse, const char* dense) -> std::string {
      if (is_binary) return binary;
      return is_sparse ? sparse : dense;
    };
    Index chosen{.field = field.name,
                 .parameters = {{"index_type", index_applies ? options_.index
                                                             : usual("BIN_FLAT", "SPARSE_INVERTED_INDEX", "AUTOINDEX")},
                                {"metric_type", metric_applies ? options_.metric : usual("HAMMING", "IP", "COSINE")}}};
    if (index_applies) chosen.parameters.append_range(options_.index_params);
    return chosen;
  }

  const Table& model_;
  const CreateOptions& options_;
  Version server_;
};

std::string pairs_text(const Properties& pairs) {
  return join_each(pairs, ", ", [](const auto& pair) { return pair.first + "=" + pair.second; });
}

}  // namespace

Design design_collection(const Table& model, const CreateOptions& options, Version server) {
  return Designer(model, options, server).design();
}

std::string Design::text() const {
  const auto described = [](const std::string& text) { return text.empty() ? "" : "  -- " + printable(text); };
  std::string lines = fmt::format("collection {}{}\n", collection.name.display(), described(collection.description));
  for (const FieldSchema& field : collection.fields) {
    if (field.is_dynamic()) continue;
    lines += fmt::format("  field {} {}{}{}{}{}{}\n", field.name, field.type.name(), field.is_key ? " primary_key" : "",
                         field.auto_id ? " auto_id" : "", field.is_partition_key ? " partition_key" : "",
                         field.nullable ? " nullable" : "", described(field.description));
  }
  if (collection.find(kDynamicField) != nullptr) lines += "  dynamic fields\n";
  for (const Index& index : indexes) lines += fmt::format("  index {} {}\n", index.field, pairs_text(index.parameters));
  if (shards != 0) lines += fmt::format("  shards {}\n", shards);
  if (!properties.empty()) lines += fmt::format("  properties {}\n", pairs_text(properties));
  lines.pop_back();
  return lines;
}

}  // namespace penstock::milvus
