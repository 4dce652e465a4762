#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace penstock {

using Int128 = __int128;
using UInt128 = unsigned __int128;

// What a value means, and (in the comment) how a Column stores it. Dates count from 2000-01-01: see calendar.h.
enum class Kind : uint8_t {
  boolean,    // int64_t, 0 or 1
  integer,    // int64_t; an unsigned 64-bit integer is a decimal(20,0)
  float32,    // double, holding the float exactly
  float64,    // double
  decimal,    // Int128, unscaled, or kDecimalNaN; at most 38 digits
  number,     // bytes: plain decimal digits of any length, NaN, Infinity or -Infinity
  text,       // bytes: valid UTF-8
  json,       // bytes: valid UTF-8
  binary,     // bytes
  uuid,       // Uuid
  date,       // int64_t days
  time,       // int64_t microseconds since midnight
  duration,   // int64_t microseconds, signed
  interval,   // Interval
  timestamp,  // int64_t microseconds on a wall clock, without a zone
  instant,    // int64_t microseconds in UTC
  vector,     // bytes: packed elements, as vectors.h describes
};

enum class Element : uint8_t { float32, float16, bfloat16, int8, bit, sparse };  // of a vector

enum class Layout : uint8_t { word, wide, bytes };  // 8 bytes, 16 bytes, or of any length

struct Uuid {
  uint8_t bytes[16];  // in the order they are printed
};

struct Interval {
  int64_t micros;
  int32_t days;
  int32_t months;
};

inline constexpr int kMaxDecimalDigits = 38;
inline constexpr Int128 kDecimalNaN = std::numeric_limits<Int128>::min();

struct Type {
  Kind kind = Kind::text;
  int bits = 0;                     // integer
  bool is_unsigned = false;         // integer, decimal
  int precision = 0;                // decimal, number: digits in all (0: any number of digits, any scale)
  int scale = 0;                    // decimal, number: digits after the point; times: digits of a second
  int64_t length = 0;               // text: characters; binary: bytes; 0: any
  bool padded = false;              // CHAR(n), BINARY(n)
  std::vector<std::string> labels;  // text: the only values allowed (ENUM), or the members of a SET
  bool is_set = false;
  Element element = Element::float32;  // vector
  size_t dimension = 0;                // vector; 0: any

  bool operator==(const Type&) const = default;

  static Type of(Kind kind);  // the widest type of that kind; times have six digits
  static Type integer(int bits, bool is_unsigned = false);
  static Type decimal(int precision, int scale);  // Kind::number past 38 digits
  static Type text(int64_t length = 0) { return {.kind = Kind::text, .length = length}; }
  static Type vector(size_t dimension = 0, Element element = Element::float32) {
    return {.kind = Kind::vector, .element = element, .dimension = dimension};
  }
  static Type temporal(Kind kind, int scale) { return {.kind = kind, .scale = scale}; }
};

Layout layout_of(Kind kind);
constexpr bool is_numeric(Kind kind) { return kind >= Kind::integer && kind <= Kind::number; }
constexpr bool has_date(Kind kind) { return kind == Kind::date || kind == Kind::timestamp || kind == Kind::instant; }
std::string to_string(const Type& type);  // for messages: "decimal(10,2)"

// What a target column can hold, beyond what its Type says.
struct Limits {
  int64_t min = std::numeric_limits<int64_t>::min();  // for the kinds stored as int64_t
  int64_t max = std::numeric_limits<int64_t>::max();
  int64_t max_bytes = 0;         // 0: any
  int float_decimals = -1;       // FLOAT(M,D) rounds to D places
  bool year = false;             // 0, or 1901 to 2155
  bool non_finite = true;        // NaN and infinities, of numbers and of dates
  bool decimal_nan = true;       // NaN in a decimal of fixed scale
  bool nul = true;               // the character U+0000
  bool empty = true;             // text of no characters, which some products store as NULL
  bool invalid_dates = false;    // 0000-00-00, 2021-04-00
  bool json_as_doubles = false;  // JSON numbers are kept as 64-bit integers or doubles
  bool json_repeated_keys = true;
  bool json_nul_escape = true;  // the escape for U+0000 in a JSON string
  bool json_unchecked = false;  // the target would store text that is not JSON
  bool json_objects_only = false;
  int bit_string = 0;          // text that is this many binary digits
  int64_t interval_unit = 0;   // an interval is cut to this many microseconds or, if negative, months
  int64_t max_members = 0;     // of an array; 0: any
  bool binary_as_hex = false;  // text that takes binary values as hexadecimal digits
};

// A column as its own system spells it. A table created in the same family gets the same type.
struct NativeType {
  std::string family;  // "mysql", "postgresql", "duckdb"
  std::string name;    // "mediumint unsigned", "int4range"
  std::string charset, collation;
  uint32_t id = 0;  // private to the connector
};

// How the text of a value spells the values inside it.
enum class Nesting : uint8_t {
  none,
  array,       // {1,NULL}
  list,        // [1, NULL], as in DuckDB
  json_array,  // [1,2]: flat, and without NULLs
  range,       // [1,5)
  ranges,      // {[1,2),[5,9)}
  record,      // (1,abc)
};

struct Field {
  std::string name;
  Type type;
  bool nullable = true;
  bool has_default = false;  // a target fills it when no value is given
  bool generated = false;    // a target computes it, and takes no value
  std::string comment;
  NativeType native;
  Limits limits;
  Nesting nesting = Nesting::none;
  std::vector<Field> members;  // one for each part of a record, or else the one type of all
};

using Schema = std::vector<Field>;
using Names = std::vector<std::string>;

// The field of that name, or else the only one that differs from it in letter case alone.
std::optional<size_t> find_field(const Schema& schema, std::string_view name);
// As find_field, but throws an Error that names `owner` ("the target") and the nearest field.
size_t require_field(const Schema& schema, const std::string& name, std::string_view owner);
Names names_of(const Schema& schema);

struct TableName {
  std::string space;  // a database in MySQL, a schema in PostgreSQL and DuckDB
  std::string name;

  auto operator<=>(const TableName&) const = default;
  [[nodiscard]] std::string display() const { return space.empty() ? name : space + "." + name; }
};

// Penstock's own tables in a target start with this.
inline constexpr std::string_view kWorkTablePrefix = "_penstock_";

struct Table {
  TableName name;
  Schema fields;
  Names key;                       // the primary key
  std::vector<Names> unique_keys;  // the other unique keys
  Names indexed;                   // columns that lead an index
  std::string comment;
  int64_t rows = 0, bytes = 0;  // the server's estimates
  bool is_view = false;
  bool transactional = true;
  bool hides_rows = false;      // row-level security applies to the account
  bool key_may_repeat = false;  // among the rows of tables that inherit from this one
  bool only = false;            // read without the tables that inherit from it, as they were described along with it
  bool takes_other_fields = false;  // it keeps a field of any other name too, as JSON

  [[nodiscard]] size_t key_count() const { return unique_keys.size() + (key.empty() ? 0 : 1); }
};

}  // namespace penstock
