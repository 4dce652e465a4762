#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/types.h"

// All that differs between the products behind ODBC, as data. An empty pattern means that the product has no such
// thing. Lists of words are separated by spaces.
namespace penstock::odbc {

struct Driver {
  std::string_view name;  // a part of the name under which it is usually registered, in lower case
  // The keywords after UID and PWD, with {host}, {port}, {database} and {service}, which says what {database} is.
  std::string_view keywords;
  std::array<std::optional<std::string_view>, 5> tls;  // more of them for each SslMode that it has
  std::string_view authority;                          // one for the file of sslrootcert
  bool takes_braces = true;                            // around a password
  std::string_view never_in_password;
  std::string_view never_in_database;
};

// For a type that its ODBC code does not describe well enough.
struct TypeRule {
  std::string_view name;  // in lower case, and without what is in parentheses
  void (*describe)(Field& field) = nullptr;
  std::string_view read;    // around the column in a SELECT
  std::string_view marker;  // around a value that is written
  // For a time: whether the type holds these microseconds, which it would otherwise round.
  bool (*holds)(int64_t value) = nullptr;
  int significant_digits = 0;  // for a number: past these it would be rounded
};

// These take {table}, {columns}, {rows}, {key}, {first_key}, {same}, {update}, {when_matched} and {incoming}.
struct Writing {
  // A statement takes this many rows at most, or if that is 1, arrays of parameters.
  size_t rows = 1;
  size_t markers = 30'000;  // in one statement
  std::string_view insert = "INSERT INTO {table} ({columns}) VALUES {rows}";
  std::string_view upsert;
  std::string_view incoming;  // a column of the row to store, in an upsert; empty for its marker
  std::string_view stored = "d.{}";
  std::string_view same_text;       // {0} and {1} are equal without regard to collation or padding
  std::string_view padded_marker;   // for comparing with a CHAR(n)
  bool has_unsized_markers = true;  // a long value is an ordinary one of size 0, and not of a LONG type
  std::string_view identity_on, identity_off;
};

// Queries take {space} and {name} as text.
struct Inquiries {
  std::string_view default_space;
  std::string_view from_nothing;  // what a SELECT of constants needs before WHERE
  std::string_view clock;         // the server's own
  std::string_view system_spaces;
  bool spaces_are_catalogs = false;
  std::string_view rows;  // an estimate
  // For each column: its name, whether it is computed, whether it is an identity, its character set unless that is
  // Unicode, its comment and, where the driver may not know them, its digits: of a second, or the significant ones of a
  // floating decimal.
  std::string_view columns;
  // Pairs of a character set's name and iconv's. Any other is "CP" and its name.
  std::string_view charsets;
  // Returns 0 or fails if the account may not create tables in {space}, as {create_text} would. Without it, a table
  // is created and rolled back.
  std::string_view may_create;
};

// Statements are separated by semicolons, and take {milliseconds} and {seconds} of the timeout.
struct Sessions {
  std::string_view set_up;
  std::string_view choose_space;  // {}
  // Makes the transaction read one moment. Without it the reader is serializable, one split at a time.
  std::string_view snapshot;
  std::string_view row_versions;      // lets a serializable reader do without locks where the database can
  std::string_view begin, roll_back;  // without them, the driver begins and ends transactions
  std::string_view mark = "SAVEPOINT penstock";
  std::string_view undo = "ROLLBACK TO SAVEPOINT penstock";
  std::string_view unmark = "RELEASE SAVEPOINT penstock";
  std::string_view lock, unlock;  // of {name}; the first returns 1 if it has the lock
  // The second returns a row if the session {} is not waiting for us, or if the account cannot know.
  std::string_view id, is_working;
  bool runs_scripts = false;  // one request may hold several statements
};

// The product's own error numbers, for those whose SQLSTATE says too little.
struct ErrorCodes {
  std::string_view data, duplicate, denied, contention, lost;
};

struct Product {
  std::string_view system;
  std::span<const Driver> drivers;  // the best first
  std::string_view install;         // what to do if none is there
  std::span<const TypeRule> types;
  bool stores_empty = true;  // or else it takes a value of no length for NULL
  bool stores_nul = true;    // in text
  bool compares_text_exactly = true;
  Writing writing;
  Inquiries inquiries;
  Sessions sessions;
  std::string_view clear = "LOCK TABLE {table} IN EXCLUSIVE MODE; DELETE FROM {table}";
  std::string_view drop = "DROP TABLE {table}";
  std::string_view rename;  // {table} to {name} or {new_table}; the first two are also {table_text} and {name_text}
  ErrorCodes errors;
};

extern const Product kOracle, kSqlServer, kDb2, kDb2ForI, kPostgresql, kMariadb;

// Throws for a system that has no ODBC form.
const Product& product_of(const std::string& system);

// Puts each value in place of its {name}. Text in the values is not looked at.
using Values = std::initializer_list<std::pair<std::string_view, std::string_view>>;
std::string fill(std::string_view pattern, Values values);

}  // namespace penstock::odbc
