#include <fmt/format.h>
#include <algorithm>

#include "connectors/mysql/types.h"
#include "core/strings.h"

namespace penstock::mysql {
namespace {

constexpr int64_t kKeyBytes = 3072;
constexpr int64_t kRowBytes = 65'535;
constexpr int64_t kPageRowBytes = 8'000;   // InnoDB keeps short columns in half a page
constexpr int64_t kFixedColumnBytes = 32;  // no fixed-size column takes more

bool is_large(const Field& field) {
  const std::string& name = field.native.name;
  return name.ends_with("text") || name.ends_with("blob") || name == "json";
}

bool is_sized_string(const Field& field) {
  const std::string& name = field.native.name;
  return name.starts_with("var") || name.starts_with("char") || name.starts_with("binary");
}

int64_t stored_bytes(const Field& field) {
  if (is_large(field)) return 12;
  if (!is_sized_string(field)) return field.type.kind == Kind::integer ? 8 : kFixedColumnBytes;
  const int64_t length = to_integer(std::string_view(field.native.name).substr(field.native.name.find('(') + 1));
  return length * (field.type.kind == Kind::binary ? 1 : 4) + 2;
}

std::string integer_type(const Type& type) {
  constexpr std::pair<int, const char*> kSizes[] = {
      {8, "tinyint"}, {16, "smallint"}, {24, "mediumint"}, {32, "int"}, {64, "bigint"}};
  const auto* size = std::ranges::find_if(kSizes, [&](const auto& each) { return each.first >= type.bits; });
  return std::string(size->second) + (type.is_unsigned ? " unsigned" : "");
}

std::string string_type(const Type& type) {
  const bool binary = type.kind == Kind::binary;
  if (type.length == 0 || type.length > 16'000) return binary ? "longblob" : "longtext";
  return fmt::format("{}{}({})", type.padded && type.length <= 255 ? "" : "var", binary ? "binary" : "char",
                     type.length);
}

std::string lossless_type(const Field& field) {
  const Type& type = field.type;
  if (type.bits != 0) return integer_type(type);
  switch (type.kind) {
    case Kind::boolean:
      return "tinyint(1)";
    case Kind::integer:
      return "bigint";
    case Kind::float32:
      return "float";
    case Kind::float64:
      return "double";
    case Kind::decimal:
    case Kind::number:
      if (type.precision == 0 || type.precision > 65 || type.scale < 0 || type.scale > std::min(type.precision, 30))
        return "longtext";
      return fmt::format("decimal({},{})", type.precision, type.scale);
    case Kind::text:
    case Kind::binary:
      return string_type(type);
    case Kind::json:  // PostgreSQL's json keeps spacing and repeated keys, which MySQL's does not
      return field.native.family == "postgresql" && field.native.name == "json" ? "longtext" : "json";
    case Kind::uuid:
      return "char(36)";
    case Kind::date:
      return "date";
    case Kind::time:
    case Kind::duration:
      return fmt::format("time({})", type.scale);
    case Kind::interval:
      return "varchar(100)";
    case Kind::vector:
      return "longtext";
    case Kind::timestamp:
    case Kind::instant:  // TIMESTAMP ends in 2038
      return fmt::format("datetime({})", type.scale);
  }
  return "longtext";
}

bool keeps_native_type(const Field& field, const CreateOptions& options) {
  const std::string& name = field.native.name;
  const bool only_mariadb = name == "uuid" || name.starts_with("inet") || name.contains("/*");
  const bool past_mysql_scale = name.starts_with("decimal") && field.type.scale > 30;
  return field.native.family == kFamily && !name.empty() && (options.mariadb || !(only_mariadb || past_mysql_scale));
}

// Keys that differ only in case or trailing spaces must stay distinct.
std::string exact_collation(const CreateOptions& options) {
  for (const char* name : {"utf8mb4_0900_bin", "utf8mb4_nopad_bin"}) {
    if (options.has_collation(name)) return name;
  }
  return "utf8mb4_bin";
}

// An index holds 3,072 bytes, and no TEXT or BLOB: strings that are too long share what the others leave.
void fit_key(Table& table) {
  std::vector<Field*> key;
  for (const std::string& name : table.key)
    key.push_back(&table.fields[require_field(table.fields, name, "the table")]);
  const auto needs = [](const Field* field) { return is_large(*field) ? kKeyBytes + 3 : stored_bytes(*field); };
  std::ranges::stable_sort(key, {}, needs);
  int64_t left = kKeyBytes;
  for (size_t i = 0; i < key.size(); ++i) {
    const int64_t share = left / static_cast<int64_t>(key.size() - i);
    const bool narrow_charset =
        !is_large(*key[i]) && key[i]->native.charset != "utf8mb4" && key[i]->type.kind != Kind::binary;
    if (needs(key[i]) - 2 > share && !narrow_charset) {
      key[i]->native.name = key[i]->type.kind == Kind::binary ? fmt::format("varbinary({})", share)
                                                              : fmt::format("varchar({})", share / 4);
    }
    left -= std::min(share, stored_bytes(*key[i]));
  }
}

// Turns the longest strings into TEXT or BLOB, which are stored outside the row, until the row fits.
void fit_row(Table& table) {
  const auto in_page = [](const Field& field) {
    return is_large(field) || stored_bytes(field) > 257 ? 22 : stored_bytes(field);
  };
  const auto shrink = [&](int64_t limit, auto size_of) {
    while (std::ranges::fold_left(table.fields, int64_t{0},
                                  [&](int64_t sum, const Field& field) { return sum + size_of(field); }) > limit) {
      const auto movable = [&](const Field& field) {
        return is_sized_string(field) && !std::ranges::contains(table.key, field.name) ? size_of(field) : 0;
      };
      Field& longest = *std::ranges::max_element(table.fields, {}, movable);
      if (movable(longest) <= 22) return;
      longest.native.name = longest.type.kind == Kind::binary ? "blob" : "text";
    }
  };
  shrink(kRowBytes - std::ssize(table.fields), stored_bytes);
  shrink(kPageRowBytes, in_page);
}

}  // namespace

Table design_table(Table model, const CreateOptions& options) {
  bool fits = model.transactional;  // a table that InnoDB already holds fits as it is
  for (Field& field : model.fields) {
    if (!keeps_native_type(field, options)) {
      field.native = {.family = std::string(kFamily), .name = lossless_type(field)};
      fits = false;
    }
    if (field.native.name == "json") field.native.charset = field.native.collation = "";
    NativeType& native = field.native;
    if (native.name == "geomcollection") native.name = "geometrycollection";  // the name that MariaDB knows too
    const bool is_text = native.name.contains("char(") || native.name.ends_with("text") || !native.charset.empty();
    if (is_text && (native.collation.empty() || !options.has_collation(native.collation))) {
      fits = false;
      native.charset = "utf8mb4";
      native.collation = exact_collation(options);
    }
  }
  fit_key(model);
  if (!fits) fit_row(model);
  return model;
}

}  // namespace penstock::mysql
