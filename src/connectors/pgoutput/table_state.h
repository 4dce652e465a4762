#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "connectors/pgoutput/decoder.h"
#include "connectors/postgres/connection.h"

namespace penstock::pgoutput {

// What the catalog says of a followed table. The log tells nothing of DDL, so a stream keeps this to compare with.
struct TableState {
  struct Column {
    int64_t number = 0;
    ColumnType type;
    uint32_t altered_by = 0;    // the transaction that last changed anything about it
    std::set<uint32_t> labels;  // of an enum: a hash of each, together with its identity
  };
  uint32_t oid = 0;
  uint32_t horizon = 0;     // every transaction before this one had ended when the state was read
  uint32_t membership = 0;  // its entry in the publication, which is another if it was ever taken out
  bool is_published = false;
  bool has_old_rows = false;
  std::string key;           // the numbers of the primary key's columns
  std::set<uint32_t> parts;  // the relations that hold its rows: its partitions, or itself
  std::set<uint32_t> files;  // of the parts; a rewrite gives each another
  std::map<std::string, Column> columns;
};

using TableStates = std::map<TableName, TableState>;

// SQL for the relation `followed (space, name, root)`, of those tables that exist, and for `tree (root, oid)`, which
// adds their partitions at every level.
std::string with_followed(const Syntax& syntax, std::span<const Followed> tables);

TableStates read_states(postgres::Connection& connection, const std::string& publication,
                        std::span<const Followed> tables);

// LogMark::context
struct Context {
  std::string system;  // the identifier of the server and its standbys
  TableStates tables;

  [[nodiscard]] std::string text() const;
  static Context parse(std::string_view text);
};

}  // namespace penstock::pgoutput
