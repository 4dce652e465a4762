#include "connectors/streamload/payload.h"

#include <fmt/format.h>
#include <simdutf.h>
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "connectors/streamload/types.h"
#include "core/json_check.h"
#include "core/strings.h"

namespace penstock::streamload {
namespace {

constexpr size_t kPieceBytes = size_t{4} << 20;

// Doris would drop it.
bool starts_with_byte_order_mark(const Body& body) {
  std::string start(std::min<size_t>(body.size(), kByteOrderMark.size()), ' ');
  body.read(0, start.data(), start.size());
  return start == kByteOrderMark;
}

std::string column_name(const Field& field, const Product& product) {
  return field.name == product.delete_field ? field.name : enclose(field.name, '`');
}

void append_base64(std::string_view hex, Buffer& out) {
  const std::string bytes = *from_hex(hex);
  char* text = out.room(simdutf::base64_length_from_binary(bytes.size()));
  out.end_at(text + simdutf::binary_to_base64(bytes.data(), bytes.size(), text));
}

std::string json_string(const std::string& text) { return nlohmann::json(text).dump(); }

bool is_map_or_struct(const Field& field) {
  return field.native.name.starts_with("map<") || field.native.name.starts_with("struct<");
}

// StarRocks' CSV reader takes no struct, and no map that holds an escape, a space or an array.
bool only_json_fills(const Field& field) {
  return field.native.name.contains("map<") || field.native.name.contains("struct<");
}

// StarRocks prints a map of numbers as {1:"a"}, but loads it only as JSON.
std::string with_quoted_keys(std::string_view text) {
  std::string json;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!in_string && text[at] == ':') {
      const size_t start = json.find_last_not_of("0123456789+-.eE") + 1;
      if (start < json.size()) json.insert(start, 1, '"').push_back('"');
    }
    in_string ^= text[at] == '"';
    json += text[at];
    if (in_string && text[at] == '\\' && at + 1 < text.size()) json += text[++at];
  }
  return json;
}

// One member of the objects in a JSON body.
struct Member {
  enum class As : uint8_t { number, string, json, wrapped_json, object };
  std::string label;  // "name":
  As as;

  void append(std::string_view field, bool typed_json, Buffer& out) const {
    out.append(label);
    if (field == kNull || as == As::number) return out.append(field == kNull ? "null" : field);
    std::string text = literal_text(field);
    if (as == As::wrapped_json) text = "{\"v\":" + text + "}";
    if (as == As::object) text = with_quoted_keys(text);
    // Text that is no JSON goes as a string, which the server refuses for a map or a struct.
    const bool nests = as == As::object
                           ? is_json(text) && trim(text).starts_with('{')
                           : as == As::json && (typed_json || std::string_view("{[").contains(trim(text).front()));
    if (nests) std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    out.append(nests ? text : json_string(text));
  }
};

}  // namespace

Payload::Payload(const RowFormat& format, const Rows& rows) : format_(format), rows_(rows) {
  const bool needs_types = rows.odd.json_scalar || std::ranges::any_of(format.fields, only_json_fills);
  const bool needs_json = rows.odd.beyond_csv || (needs_types && format.product->typed_json) ||
                          starts_with_byte_order_mark(rows.body) || (rows.odd.separator && !find_separators());
  needs_json ? spell_json() : spell_csv();
  if (format.partial) headers_.emplace_back(format.product->partial_update_header, "true");
}

// Two control characters that no value holds.
bool Payload::find_separators() {
  std::array<bool, 256> taken{};
  rows_.body.for_each_piece([&](std::string_view piece) {
    for (const char byte : piece) taken[static_cast<uint8_t>(byte)] = true;
  });
  std::string free;
  for (char byte = kRowEnd + 1; byte < ' '; ++byte) {
    if (!taken[byte] && (byte < '\t' || byte > '\r')) free += byte;
  }
  if (free.size() < 2) return false;
  field_end_ = free[0];
  row_end_ = free[1];
  return true;
}

void Payload::respell(const std::function<void(std::string_view, Buffer&)>& spell_row) {
  Body& body = respelled_.emplace();
  rows_.body.for_each_piece([&](std::string_view piece) {
    while (!piece.empty()) {
      if (rows_.body.has_spilled() || body.size() > 2 * rows_.body.size()) body.spill_past(kPieceBytes);
      spell_row(take_until(piece, kRowEnd), body.tail());
    }
  });
}

void Payload::spell_csv() {
  const Product& product = *format_.product;
  headers_ = {
      {"format", "csv"},
      {"column_separator", fmt::format("\\x{:02x}", int{field_end_})},
      {std::string(product.row_delimiter_header), fmt::format("\\x{:02x}", int{row_end_})},
      {"columns", join_each(format_.fields, ",", [&](const Field& field) { return column_name(field, product); })}};
  const bool recodes = format_.base64 && std::ranges::any_of(format_.fields, is_varbinary);
  if (!recodes && !rows_.odd.separator) return;
  respell([&](std::string_view row, Buffer& out) {
    for (const Field& field : format_.fields) {
      const std::string_view value = take_until(row, kFieldEnd);
      if (recodes && is_varbinary(field) && value != kNull) {
        append_base64(value, out);
      } else {
        out.end_at(std::ranges::transform(value, out.room(value.size()), literal_byte).out);
      }
      out.push(&field == &format_.fields.back() ? row_end_ : field_end_);
    }
  });
}

void Payload::spell_json() {
  const Product& product = *format_.product;
  std::vector<Member> members;
  Names columns, derived;
  for (const Field& field : format_.fields) {
    const Kind kind = field.type.kind;
    // A typed body cannot fill a binary column, and takes JSON's null for SQL's: those arrive by way of an expression.
    const bool wraps = product.typed_json && rows_.odd.json_null && field.native.name == "json";
    const bool is_derived = wraps || is_varbinary(field);
    const std::string name = is_derived ? fmt::format("penstock_field_{}", members.size()) : field.name;
    const std::string column = column_name(field, product);
    columns.push_back(is_derived ? name : column);
    if (wraps) derived.push_back(fmt::format("{}=json_query(parse_json({}),'$.v')", column, name));
    if (is_varbinary(field)) derived.push_back(fmt::format("{}=hex_decode_binary({})", column, name));
    Member& member = members.emplace_back(json_string(name) + ":", Member::As::string);
    if (kind == Kind::integer || kind == Kind::boolean) member.as = Member::As::number;
    if (kind == Kind::json) member.as = wraps ? Member::As::wrapped_json : Member::As::json;
    if (product.typed_json && is_map_or_struct(field)) member.as = Member::As::object;
  }
  columns.append_range(derived);
  headers_ = {{"format", "json"}, {"columns", join(columns, ",")}};
  headers_.emplace_back(product.typed_json ? "strip_outer_array" : "read_json_by_line", "true");
  if (product.typed_json) headers_.emplace_back("ignore_json_size", "true");

  size_t written = 0;
  respell([&](std::string_view row, Buffer& out) {
    if (product.typed_json) out.push(written == 0 ? '[' : ',');
    for (size_t i = 0; i < members.size(); ++i) {
      out.push(i == 0 ? '{' : ',');
      members[i].append(take_until(row, kFieldEnd), product.typed_json, out);
    }
    out.append(!product.typed_json ? "}\n" : ++written == rows_.count ? "}]" : "}");
  });
}

}  // namespace penstock::streamload
