// The numbers of the fields are those of table_store.proto, which the official SDKs carry.
#include "connectors/tablestore/catalog.h"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>
#include <map>

#include "connectors/tablestore/connector.h"
#include "core/strings.h"

namespace penstock::tablestore {
namespace {

constexpr size_t kMostKeyColumns = 4, kMostKeysToFind = 100;

const std::map<uint64_t, ValueType> kKeyTypes = {{1, ValueType::integer}, {2, ValueType::string}, {3, ValueType::blob}};
const std::map<uint64_t, ValueType> kDefinedTypes = {{1, ValueType::integer},
                                                     {2, ValueType::real},
                                                     {3, ValueType::boolean},
                                                     {4, ValueType::string},
                                                     {7, ValueType::blob}};

Field read_column(const Message& column, bool is_key) {
  const std::map<uint64_t, ValueType>& types = is_key ? kKeyTypes : kDefinedTypes;
  if (!types.contains(column.number(2))) protobuf::throw_malformed();
  Field field = column_of(column.text(1), types.at(column.number(2)), is_key);
  field.generated = is_key && column.number(3) == 1;
  return field;
}

struct Design {
  std::vector<std::pair<std::string, ValueType>> key;
  int64_t time_to_live = -1, max_versions = 1;
};

ValueType key_type(const Type& type) {
  const bool is_whole =
      type.kind == Kind::boolean || (type.kind == Kind::decimal && type.scale == 0 && type.precision <= 18);
  if (is_whole) return ValueType::integer;
  return stored_type(type) == ValueType::real ? ValueType::string : stored_type(type);
}

Design design_table(const Table& model, const CreateOptions& options) {
  check_name(model.name.name, "table");
  for (const Field& field : model.fields) check_name(field.name, "column");
  if (model.key.empty() || model.key.size() > kMostKeyColumns) {
    throw Error(ErrorKind::invalid,
                fmt::format("a Tablestore table has 1 to 4 key columns, and these rows have {}", model.key.size()))
        .hint("set `key` on the output");
  }
  if (!options.fields.empty())
    throw Error(ErrorKind::invalid, "create.fields does not apply to Tablestore")
        .hint("cast the fields in a select step");
  Design design;
  for (const std::string& name : model.key)
    design.key.emplace_back(name, key_type(model.fields[require_field(model.fields, name, "the table")].type));
  for (const auto& [name, value] : options.properties) {
    const int64_t number = to_integer(value);
    if ((name != "time_to_live" && name != "max_versions") || std::to_string(number) != value || number > INT32_MAX) {
      throw Error(ErrorKind::invalid,
                  fmt::format("Tablestore cannot take the property {} = {}", printable(name), printable(value)))
          .hint("it takes time_to_live, in seconds, and max_versions");
    }
    (name == "time_to_live" ? design.time_to_live : design.max_versions) = number;
  }
  return design;
}

std::string bound(const Table& table, ValueType end) {
  Buffer bytes;
  RowBuilder row(bytes);
  for (const std::string& name : table.key) row.add_key({.name = name, .type = end});
  row.finish();
  return std::string(bytes.view());
}

}  // namespace

void check_name(const std::string& name, const char* what) {
  const auto is_plain = [](unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '_'); };
  if (!name.empty() && name.size() <= 255 && count_digits(name) == 0 && std::ranges::all_of(name, is_plain)) return;
  throw Error(ErrorKind::invalid, fmt::format("Tablestore cannot call a {} '{}'", what, printable(name)))
      .hint("rename it: a name has up to 255 ASCII letters, digits and _, and starts with no digit");
}

std::optional<Description> find_table(Service& service, const TableName& name) {
  if (name.space != service.instance()) {
    throw Error(ErrorKind::invalid,
                fmt::format("the connection is to the instance {}, not {}", service.instance(), name.space));
  }
  check_name(name.name, "table");
  Message reply;
  try {
    reply = service.call("DescribeTable", Request().bytes(1, name.name));
  } catch (const Error& error) {
    if (error.parts().code == kNoSuchTable) return std::nullopt;
    throw;
  }
  const Message meta = reply.message(1), options = reply.message(3);
  Description found{.table = {.name = name, .takes_other_fields = true},
                    .allows_update = !options.has(6) || options.number(6) != 0,
                    .identity = static_cast<int64_t>(reply.message(2).number(2))};
  for (const std::string_view column : meta.all_bytes(2))
    found.table.key.push_back(found.table.fields.emplace_back(read_column(Message(column), true)).name);
  for (const std::string_view column : meta.all_bytes(3))
    found.table.fields.push_back(read_column(Message(column), false));
  if (found.table.key.empty()) protobuf::throw_malformed();
  return found;
}

Description require_table(Service& service, const TableName& name) {
  std::optional<Description> found = find_table(service, name);
  if (!found) throw Error(ErrorKind::failed, "the table has gone").table(name.display());
  return std::move(*found);
}

void create_table(Service& service, const Table& model, const CreateOptions& options) {
  const Design design = design_table(model, options);
  Request request;
  request.nested(1, [&] {
    request.bytes(1, model.name.name);
    for (const auto& [name, type] : design.key) {
      const auto code = std::ranges::find(kKeyTypes, type, &decltype(kKeyTypes)::value_type::second);
      request.nested(2, [&] { request.bytes(1, name).number(2, code->first); });
    }
  });
  request.nested(2,
                 [&] { request.nested(1, [&] { request.required(1, 0).required(2, 0); }); });  // no reserved capacity
  request.nested(3, [&] { request.required(1, design.time_to_live).required(2, design.max_versions); });
  try {
    service.call("CreateTable", request);
  } catch (const Error& error) {
    if (error.parts().code != "OTSObjectAlreadyExist" || !service.may_have_run_twice()) throw;
  }
}

std::string definition(const Table& model, const CreateOptions& options) {
  const Design design = design_table(model, options);
  std::string text = fmt::format("TABLE {} (time_to_live = {}, max_versions = {})", model.name.name,
                                 design.time_to_live, design.max_versions);
  for (const auto& [name, type] : design.key)
    text += fmt::format("\n  {} {} {}", name, type_name(type), name == model.key.front() ? "PARTITION KEY" : "KEY");
  for (const Field& field : model.fields) {
    if (!std::ranges::contains(model.key, field.name))
      text += fmt::format("\n  {} {} ATTRIBUTE", field.name, type_name(stored_type(field.type)));
  }
  return text;
}

RangeScan::RangeScan(Service& service, const Table& table, Names columns, size_t page_rows)
    : service_(service),
      table_(table.name.name),
      start_(bound(table, ValueType::least)),
      end_(bound(table, ValueType::greatest)),
      columns_(std::move(columns)),
      page_rows_(page_rows) {}

const std::vector<Cell>* RangeScan::next() {
  // A page may be empty and yet not the last.
  while (rows_.at_end()) {
    if (start_.empty()) return nullptr;
    Request request;
    request.bytes(1, table_).required(2, 0).number(5, 1).number(6, page_rows_).bytes(7, start_).bytes(8, end_);
    for (const std::string& column : columns_) request.bytes(3, column);
    const Message reply = service_.call("GetRange", request);
    if (!reply.bytes(4).empty())
      throw Error(ErrorKind::failed, "a row is too wide for one reply").hint("choose its columns with `fields`");
    if (reply.bytes(3) == start_) protobuf::throw_malformed();
    start_ = reply.bytes(3);
    page_ = reply.bytes(2);
    rows_ = RowParser(page_);
  }
  return &rows_.next();
}

bool has_rows(Service& service, const Table& table) {
  return RangeScan(service, table, {table.key.front()}, 1).next() != nullptr;
}

std::vector<bool> find_keys(Service& service, const Table& table, std::span<const std::string_view> keys) {
  std::vector<bool> found;
  for (Tries tries(service.watchdog()); found.size() < keys.size();) {
    const auto part = keys.subspan(found.size(), std::min(kMostKeysToFind, keys.size() - found.size()));
    Request request;
    request.nested(1, [&] {
      request.bytes(1, table.name.name).bytes(4, table.key.front()).number(6, 1);
      for (const std::string_view key : part) request.bytes(2, key);
    });
    const std::vector<std::string_view> rows = service.call("BatchGetRow", request).message(1).all_bytes(2);
    if (rows.size() != part.size()) protobuf::throw_malformed();
    for (const std::string_view bytes : rows) {
      const Message row(bytes);
      if (row.number(1) == 0) {
        tries.pause_or_throw(error_in(row.message(2)));
        break;
      }
      found.push_back(!row.bytes(4).empty());
      tries.note_progress();
    }
  }
  return found;
}

}  // namespace penstock::tablestore
