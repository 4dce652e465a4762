#include "connectors/streamload/layout.h"

#include <algorithm>

#include "connectors/streamload/types.h"

namespace penstock::streamload {
namespace {

bool is_written(const WritePlan& plan, const Field& column) {
  return std::ranges::contains(plan.fields, column.name, &Field::name);
}

// The key goes first, so that it is the start of each row's text.
std::vector<size_t> key_first(const WritePlan& plan, RowFormat& format) {
  std::vector<size_t> order;
  bool is_whole = true;
  for (const std::string& name : plan.table.key) {
    const auto index = find_field(plan.fields, name);
    if (index) order.push_back(*index);
    is_whole &= index.has_value();
  }
  const auto makes_keys = [&](const Field& column) {
    return is_auto_increment(column) && !is_written(plan, column) && std::ranges::contains(plan.table.key, column.name);
  };
  if (!is_whole && std::ranges::none_of(plan.table.fields, makes_keys)) {
    throw Error(ErrorKind::invalid, "a column of the key is not mapped, so rows would overwrite each other")
        .hint("map a field to each of its columns");
  }
  format.key_fields = is_whole ? order.size() : 0;
  for (size_t i = 0; i < plan.fields.size(); ++i) {
    if (!std::ranges::contains(order, i)) order.push_back(i);
  }
  for (const size_t index : order) format.fields.push_back(plan.fields[index]);
  return order;
}

// Any value that the column takes.
std::string filler(const Field& column) {
  if (has_date(column.type.kind)) return "2000-01-01";
  const std::string& type = column.native.name;
  if (type.starts_with("array")) return "[]";
  if (column.type.kind == Kind::json || type.starts_with("map") || type.starts_with("struct")) return "{}";
  if (type.starts_with("ipv")) return type == "ipv4" ? "0.0.0.0" : "::";
  return column.type.kind == Kind::binary ? "" : "0";
}

}  // namespace

RowLayout layout_for_rows(const WritePlan& plan, const Product& product, bool base64) {
  RowFormat format{.product = &product, .table = plan.table.name, .base64 = base64};
  const std::vector<size_t> order = key_first(plan, format);
  format.partial = plan.upsert && std::ranges::any_of(plan.table.fields, [&](const Field& column) {
                     return !column.generated && !is_written(plan, column);
                   });
  return {std::move(format), RowEncoder(plan.fields, order, {})};
}

// A delete is a whole row with a flag, and is checked as one.
RowLayout layout_for_deletes(const WritePlan& plan, const Product& product, bool base64) {
  if (model_of(plan.table) != product.deletable) {
    throw Error(ErrorKind::invalid, "a load cannot delete from this kind of table")
        .hint("use a table that was created with table_type: primary_key");
  }
  RowFormat format{.product = &product, .table = plan.table.name, .base64 = base64};
  const std::vector<size_t> order = key_first(plan, format);
  Names constants;
  for (const Field& column : plan.table.fields) {
    if (column.nullable || column.generated || is_written(plan, column)) continue;
    format.fields.push_back(column);
    constants.push_back(filler(column));
  }
  format.fields.push_back({.name = std::string(product.delete_field), .type = Type::integer(8)});
  constants.emplace_back("1");
  return {std::move(format), RowEncoder(plan.fields, order, constants)};
}

}  // namespace penstock::streamload
