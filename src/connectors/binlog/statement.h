#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/binlog/tokens.h"
#include "core/types.h"

namespace penstock::binlog {

struct ColumnLayout {
  std::string name;
  std::string type;     // as information_schema spells it, without a display width
  std::string charset;  // for text; in a statement, empty for the table's
  bool nullable = true;
  bool counts = false;  // AUTO_INCREMENT
};

struct ColumnChange {
  enum class Kind : uint8_t { add, change, rename, drop };
  Kind kind = Kind::add;
  std::string old_name;
  ColumnLayout column;
  std::optional<std::string> after;  // an empty name: first
  bool conditional = false;          // IF EXISTS, IF NOT EXISTS
  bool generated = false;
};

// A foreign key by which InnoDB changes rows without logging them.
struct Cascade {
  std::string name;
  Names columns;
  bool deletes = false;  // otherwise it only sets the columns
};

// What a logged statement does to tables, as far as a stream must know.
struct Statement {
  enum class Kind : uint8_t {
    other,
    create,
    alter,
    rename,  // `tables` are pairs, from and to
    drop,
    drop_space,
    truncate,
    write,  // changes rows of some of `tables`, and was logged in place of them
    call,   // the same, of tables that it does not name
  };
  Kind kind = Kind::other;
  std::vector<TableName> tables;

  // CREATE and ALTER, of the first of `tables`.
  bool conditional = false;
  bool strict = true;  // the session refused values that did not fit
  std::optional<TableName> like, new_name;
  std::vector<ColumnChange> columns;
  std::optional<Names> key;  // the primary key afterwards, if the statement touches it
  std::string charset;       // the table's default, if given; "default" for the database's
  bool converts = false;     // every column to that
  std::vector<Cascade> cascades;
  Names demands;         // that it adds on rows, sorted: "check", "partition", "references" or "unique" for each
  std::string unlogged;  // a clause that changes rows of all `tables` without logging them
};

// Reads one statement, and the semicolon after it.
Statement read_statement(Tokens& tokens);

}  // namespace penstock::binlog
