#include "sql/table_design.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/strings.h"

namespace penstock {
namespace {

bool has_part(std::string_view name, std::string_view parts) {
  return std::ranges::any_of(split(parts, ' '),
                             [&](std::string_view part) { return !part.empty() && name.contains(part); });
}

bool is_plain_name(std::string_view name) {
  return std::ranges::all_of(name, [](char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0; });
}

bool has_own_type(const TableRules& rules, const TypeTable& types, const Field& field, const ServerFacts& server) {
  const std::string& name = field.native.name;
  if (name.empty() || types.family.empty() || field.native.family != types.family) return false;
  if (server.has_type) return server.has_type(name);
  const bool is_labelled = name.starts_with("enum(") || name.starts_with("set(");
  if (!is_labelled && has_part(name, rules.foreign_types)) return false;
  if (name.starts_with("decimal") && field.type.scale > types.max_scale) return false;
  return rules.usual_types.empty() || is_listed(base_name(name), rules.usual_types);
}

std::string optional_vector_type(const VectorTypes& types, const Type& type, const ServerFacts& server) {
  if (type.kind != Kind::vector || type.element > Element::bfloat16 || type.dimension > types.optional_dimensions)
    return {};
  const std::string name(type.element == Element::float16 ? types.optional_float16 : types.optional_float32);
  if (name.empty() || !server.has_type || !server.has_type(name)) return {};
  return type.dimension == 0 ? name : fmt::format("{}({})", name, type.dimension);
}

// Keys that differ only in case or trailing spaces must stay distinct, unless the source itself took them for one.
void choose_collation(const TableRules& rules, ColumnDesign& column, const ServerFacts& server) {
  const auto exists = [&](std::string_view name) {
    return server.has_collation ? server.has_collation(std::string(name)) : !has_part(name, rules.foreign_collations);
  };
  const NativeType& native = column.field.native;
  const std::string base = base_name(column.type.name);
  if (!base.ends_with("char") && !base.ends_with("text") && base != "enum" && base != "set") return;
  if (native.family == rules.types->family && !native.collation.empty() && exists(native.collation)) {
    column.collation = native.collation;
    return;
  }
  const std::vector<std::string_view> exact = split(rules.exact_collations, ' ');
  column.collation = *std::ranges::find_if(exact.begin(), exact.end() - 1, exists);
  column.is_own = false;
}

void apply_choice(TableDesign& table, const ColumnChoice& choice, const ServerFacts& server) {
  ColumnDesign& column = table.column(choice.name);
  const auto refuse = [&](const std::string& reason) { return Error(ErrorKind::invalid, reason).column(choice.name); };
  if (!choice.type.empty()) {
    if (choice.length != 0 && choice.type.contains('('))
      throw refuse("the type already has its length").hint("leave out `length`");
    const std::string base = base_name(choice.type);
    const bool is_text = base.contains("char") || base.ends_with("text") || base == "string";
    column.type = {.name = choice.length == 0 ? choice.type : fmt::format("{}({})", choice.type, choice.length),
                   .is_hex = column.type.is_hex && is_text};
    column.collation.clear();
    // The user may have named a character set or a collation too.
    if (!table.rules.exact_collations.empty() && !choice.type.contains(' '))
      choose_collation(table.rules, column, server);
  } else if (choice.length != 0) {
    const StringTypes* strings = column.type.strings;
    if (strings == nullptr || strings->varying.empty())
      throw refuse(column.type.name + " takes no length").hint("give the whole `type` instead");
    const auto length = static_cast<int64_t>(choice.length);
    column.type.name = sized_type(*strings, length);
    column.type.bytes = length;
    column.type.is_capped = column.type.is_capped && length > strings->unlimited_bytes;
  } else {
    return;
  }
  column.is_chosen = true;
  column.is_own = false;
}

void note_limits(TableDesign& table) {
  Names capped, hex;
  for (const ColumnDesign& column : table.columns) {
    if (column.type.is_capped) capped.push_back(column.field.name);
    if (column.type.is_hex) hex.push_back(column.field.name);
  }
  if (!capped.empty()) {
    table.notices.push_back(fmt::format("{} holds at most {} bytes in a value, so a longer one in {} is a bad row",
                                        table.dialect.title, table.types.text.unlimited_bytes, join(capped)));
  }
  if (!hex.empty()) table.notices.push_back("the bytes of " + join(hex) + " are stored as hexadecimal text");
}

void note_unused_options(TableDesign& table, const CreateOptions& options) {
  const TableRules& rules = table.rules;
  const bool has_stores = rules.column_store_types != nullptr;
  const bool compresses = &table.types == rules.column_store_types;
  Names unused;
  for (const auto& [name, is_unused] : {std::pair{"backends", options.backends && !rules.spreading.has_buckets},
                                        {"lifetime_rows", options.lifetime_rows && !rules.spreading.has_buckets},
                                        {"row_bytes", options.row_bytes && !rules.spreading.has_buckets},
                                        {"storage_medium", options.storage_medium && !rules.spreading.has_replicas},
                                        {"orientation", options.orientation && !has_stores},
                                        {"compression", options.compression && !compresses},
                                        {"compress_level", options.compress_level && !compresses},
                                        {"properties", !options.properties.empty() && !rules.has_properties}}) {
    if (is_unused) unused.emplace_back(name);
  }
  if (!unused.empty())
    table.notices.push_back(fmt::format("this {} table has no use for {}", table.dialect.title, join(unused)));
}

void choose_store(TableDesign& table, const CreateOptions& options) {
  constexpr const char* kCompressions[] = {"NO", "LOW", "MIDDLE", "HIGH"};
  if (table.rules.column_store_types == nullptr) return;
  if (options.orientation == Orientation::row) {
    table.properties = {{"ORIENTATION", "ROW"}};
    return;
  }
  table.properties = {
      {"ORIENTATION", "COLUMN"},
      {"COMPRESSION", kCompressions[static_cast<size_t>(options.compression.value_or(TableCompression::low))]},
      {"COMPRESSLEVEL", std::to_string(options.compress_level.value_or(0))}};
}

void apply_properties(TableDesign& table, const CreateOptions& options) {
  if (!table.rules.has_properties) return;
  for (const auto& [name, value] : options.properties) {
    if (table.rules.column_store_types != nullptr && equals_ignoring_case(name, "orientation"))
      throw Error(ErrorKind::invalid, "the orientation decides the types, so it is no mere property")
          .hint("set `create.orientation`");
    if (name == "replication_allocation")  // says the same in another way, and the server takes only one
      std::erase_if(table.properties, [](const auto& each) { return each.first == "replication_num"; });
    const auto same = std::ranges::find_if(table.properties,
                                           [&](const auto& each) { return equals_ignoring_case(each.first, name); });
    if (same == table.properties.end()) {
      table.properties.emplace_back(name, value);
    } else {
      same->second = value;
    }
  }
}

}  // namespace

ColumnDesign& TableDesign::column(const std::string& name) {
  const auto exact = std::ranges::find(columns, name, [](const ColumnDesign& each) { return each.field.name; });
  if (exact != columns.end()) return *exact;
  Schema fields;
  for (const ColumnDesign& each : columns) fields.push_back({.name = each.field.name});
  return columns[require_field(fields, name, "the table to create")];
}

ColumnDesign design_column(const TableRules& rules, const TypeTable& types, const Field& field,
                           const ServerFacts& server) {
  ColumnDesign column{.field = field, .type = lossless_type(types, field)};
  if (server.lengths_are_bytes && field.type.kind == Kind::text && field.type.length != 0) {
    column.type.name = types.text.unlimited;
  } else if (has_own_type(rules, types, field, server)) {
    // MariaDB knows MySQL's geomcollection only by its longer name.
    column.type.name = field.native.name == "geomcollection" ? "geometrycollection" : field.native.name;
    column.is_own = true;
  } else if (std::string name = optional_vector_type(types.vectors, field.type, server); !name.empty()) {
    column.type.name = std::move(name);
  }
  if (!rules.exact_collations.empty()) choose_collation(rules, column, server);
  return column;
}

void check_names(TableDesign& table, const std::string& table_name) {
  const TableRules& rules = table.rules;
  Names unusual;
  const auto check = [&](const std::string& name) {
    if (rules.longest_name != 0 &&
        (rules.names_count_bytes ? name.size() : count_characters(name)) > rules.longest_name) {
      throw Error(ErrorKind::failed, fmt::format("the name '{}' is longer than {}'s {} {}", name, table.dialect.title,
                                                 rules.longest_name, rules.names_count_bytes ? "bytes" : "characters"))
          .hint("choose a shorter name for the target");
    }
    if (rules.wants_plain_names && !is_plain_name(name)) unusual.push_back(name);
  };
  check(table_name);
  std::map<std::string, std::string> seen;
  for (const ColumnDesign& column : table.columns) {
    const std::string& name = column.field.name;
    check(name);
    const auto refuse = [&](const std::string& reason) {
      return Error(ErrorKind::failed, reason).column(name).hint("give it another name with `mapping`");
    };
    const auto [other, is_new] = seen.emplace(rules.names_ignore_case ? lower(name) : usual_name(rules, name), name);
    if (!is_new) throw refuse(fmt::format("{} takes this for the name '{}'", table.dialect.title, other->second));
    for (const std::string_view prefix : split(rules.reserved_prefixes, ' ')) {
      if (!prefix.empty() && lower(name).starts_with(prefix))
        throw refuse(fmt::format("{} keeps names that start with {} for itself", table.dialect.title, prefix));
    }
  }
  if (unusual.empty()) return;
  table.notices.push_back(
      fmt::format("{} may refuse the names {}, even with enable_unicode_name_support; `table` and `mapping` can rename",
                  table.dialect.title, join(unusual)));
}

TableDesign design_table(const Dialect& dialect, const Table& model, const CreateOptions& options,
                         const ServerFacts& server) {
  const TableRules& rules = table_rules(dialect);
  const bool in_columns = rules.column_store_types != nullptr && options.orientation != Orientation::row;
  TableDesign table{.dialect = dialect, .rules = rules, .types = in_columns ? *rules.column_store_types : *rules.types};
  if (model.fields.empty()) throw Error(ErrorKind::invalid, "a table needs at least one column");
  for (const Field& field : model.fields) table.columns.push_back(design_column(rules, table.types, field, server));
  check_names(table, model.name.name);
  for (const ColumnChoice& choice : options.fields) apply_choice(table, choice, server);
  choose_key(table, model);
  if (rules.is_innodb) fit_innodb(table, model.transactional);
  choose_store(table, options);
  spread_table(table, model, options, server);
  if (table.is_unique && !rules.unique_property.empty()) table.properties.emplace_back(rules.unique_property, "true");
  apply_properties(table, options);
  note_limits(table);
  note_unused_options(table, options);
  return table;
}

}  // namespace penstock
