#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "sql/dialect.h"

// What a product's CREATE TABLE can say, as data. Lists of words are separated by spaces.
namespace penstock {

struct IntegerType {
  std::string_view name;
  int bits;
  bool is_unsigned = false;
};

// "{}" stands for a length.
struct StringTypes {
  std::string_view varying;
  int64_t longest = 0;     // that `varying` may be
  std::string_view fixed;  // for a padded source of up to 255
  std::string_view unlimited;
  int64_t unlimited_bytes = 0;  // what `unlimited` holds after all; 0 if more than a row could
};

struct VectorTypes {
  std::string_view floats, sized_floats, bytes;  // "{}" stands for the dimension
  // Better ones, which the server has only with an extension.
  std::string_view optional_float32, optional_float16;
  size_t optional_dimensions = 0;  // the most that those take
};

// A kind without a name here is stored as its text: a boolean as an integer, and bytes as hexadecimal digits.
struct TypeTable {
  std::string_view family;  // a column from this family of products keeps its own type
  std::string_view boolean;
  std::span<const IntegerType> integers;  // the first that holds the range is taken
  std::string_view float32, float64;
  std::string_view decimal;  // "{}" twice: precision and scale
  int max_precision = 0, max_scale = 0;
  std::string_view any_number;
  StringTypes text, binary;
  bool counts_bytes = false;  // in the length of text
  // If set, every text whose length is known gets it, and a character takes this many of the units that are counted.
  int units_per_character = 0;
  std::string_view json;
  std::string_view json_verbatim;  // keeps spacing and repeated keys
  std::string_view uuid;
  VectorTypes vectors;
  // "{}" stands for the digits of a second, in parentheses.
  std::string_view date, time, duration, interval, timestamp, instant;
  int implied_digits = -1;  // which are left out
  int most_time_digits = 6, most_timestamp_digits = 6;
};

// How the rows of a table are spread over the nodes of a cluster.
struct Spreading {
  std::string_view by_hash;  // empty for a product on one node
  std::string_view evenly;   // for rows without a key
  std::string_view copied;   // for a key that cannot be hashed
  std::string_view never_hashed;
  bool hashes_one_column = false;
  bool has_buckets = false;
  std::string_view automatic_buckets;
  bool has_replicas = false;  // and a storage medium
  std::string_view usual_medium;
};

struct TableRules {
  // Where the key, the comments and the properties go.
  enum class Grammar : uint8_t { mysql, postgres, olap };

  Grammar grammar;
  const TypeTable* types;
  const TypeTable* column_store_types = nullptr;  // for a product that has two stores
  std::string_view usual_types;                   // of its own family; empty for all
  std::string_view foreign_types;                 // parts of the names of its family's types that it lacks
  std::string_view foreign_collations;            // the same for collations
  std::string_view exact_collations;              // those that tell all texts apart, best first
  bool is_innodb = false;

  size_t longest_name = 0;  // in characters; 0: any
  bool names_count_bytes = false;
  bool names_ignore_case = false;  // those of columns
  bool tables_ignore_case = false;
  bool folds_to_upper = false;     // a name without quotes
  bool wants_plain_names = false;  // unless a setting of the server says otherwise
  std::string_view reserved_prefixes;

  std::string_view unique_clause = "PRIMARY KEY";
  std::string_view sort_clause;  // if there is one, every table has a key, and its columns come first
  std::string_view never_keys, never_unique_keys;
  int64_t longest_key_text = 0;      // for text that would otherwise be of a type that is never a key
  int64_t key_bytes = 0;             // the most that the values of a primary key may take; 0: any
  std::string_view unique_property;  // set to true in a table with a primary key
  bool builds_key_later = false;
  bool names_not_null = false;  // NOT NULL is a constraint, named after its table

  std::string_view add_column = "ADD COLUMN";
  size_t longest_comment = SIZE_MAX;  // in bytes; 0 if there is no COMMENT ON
  bool creates_space = false;
  bool has_properties = true;
  Spreading spreading;
};

// A record that differs from another in a few members.
template <typename Record, typename Change>
constexpr Record like(Record record, Change change) {
  change(record);
  return record;
}

// Throws for a product that has no CREATE TABLE.
const TableRules& table_rules(const Dialect& dialect);

// A plain name in lower case, as the product would spell it if it stood without quotes. Any other stays as it is.
std::string usual_name(const TableRules& rules, const std::string& name);

}  // namespace penstock
