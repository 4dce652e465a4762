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
  gauss,       // PostgreSQL 9.2's, with a login of its own
  milvus,      // gRPC, and no SQL
};

// A product, as data. Products that share a protocol share a connector.
struct Dialect {
  std::string_view system;  // the URL scheme
  std::string_view title;
  Protocol protocol;
  int default_port = 0;
  std::string_view tables;  // the name of its rules for CREATE TABLE, which products may share; empty if it has none
  // A sharding proxy: no prepared statements, locks, snapshots, LOAD DATA, upsert clause or renames, and any SET
  // may be refused.
  bool plain_sql = false;
};

std::span<const Dialect> dialects();
const Dialect* find_dialect(std::string_view system);

// How names and text are spelled in one session.
struct Syntax {
  Protocol protocol;               // mysql, postgres or duckdb: whose SQL it is
  bool backslash_escapes = false;  // in ordinary string literals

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
