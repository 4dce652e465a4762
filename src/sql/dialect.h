#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/types.h"

namespace penstock {

enum class Protocol : uint8_t {
  mysql,
  postgres,
  duckdb,
  streamload,  // MySQL's for statements, and HTTP for rows
  gauss,       // PostgreSQL 9.2's, with rows as text
  milvus,      // gRPC, and no SQL
  odbc,        // whatever the vendor's driver speaks
  other,       // known to its connector alone; any SQL is spelled as in the standard
};

struct Spelling;
struct TableRules;

// A product, as data. Each connector lists those that it serves in its systems.h.
struct Dialect {
  std::string_view system;  // the URL scheme
  std::string_view title;
  Protocol protocol;
  int default_port = 0;
  const TableRules* rules = nullptr;  // for CREATE TABLE; none if it takes no SQL
  bool has_log = false;               // to follow, and one snapshot for several connections
  bool splits_on_request = false;     // without that snapshot, several connections read if the pipeline asks
  // A sharding proxy: no prepared statements, locks, snapshots, LOAD DATA, upsert clause or renames, and any SET
  // may be refused.
  bool plain_sql = false;
  bool has_replace_into = false;  // with plain_sql: REPLACE INTO works
  bool transactions = true;
  bool commits_at_once = true;         // for all readers, on all its nodes
  bool drops_duplicate_keys = false;   // INSERT passes over a row whose key is there already, without an error
  bool ddl_is_local = false;           // DDL works only in the session's own database, and does not name it
  bool own_login = false;              // openGauss's, which needs its own version of the protocol
  const Spelling* spelling = nullptr;  // for Protocol::odbc
  std::string_view url_names,
      url_switches;       // its own URL options, between spaces: those that take a name, and true or false
  std::string_view page;  // in docs/connectors
  std::string_view tested_against;
  std::string_view connector;  // its folder, which dialects() fills in

  [[nodiscard]] bool takes_sql() const { return rules != nullptr; }
};

std::span<const Dialect> dialects();
const Dialect* find_dialect(std::string_view system);

// How names and text are spelled in one session.
struct Syntax {
  Protocol protocol;                   // mysql, postgres, duckdb or odbc: whose SQL it is
  bool backslash_escapes = false;      // in ordinary string literals
  const Spelling* spelling = nullptr;  // for odbc

  [[nodiscard]] std::string name(std::string_view identifier) const;
  [[nodiscard]] std::string name(const TableName& table) const;
  [[nodiscard]] std::string names(const Names& identifiers) const;  // separated by commas
  [[nodiscard]] std::string text(std::string_view value) const;
  // A constant of the type, from text as value_string gives it.
  [[nodiscard]] std::string literal(const Type& type, std::string_view value) const;
};

// The syntax of a Penstock session with that product.
Syntax syntax_of(const Dialect& dialect);

}  // namespace penstock
