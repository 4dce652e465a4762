#include "connectors/binlog/statement.h"

#include <algorithm>

#include "connectors/binlog/column_definition.h"
#include "core/strings.h"

namespace penstock::binlog {
namespace {

class StatementReader {
 public:
  explicit StatementReader(Tokens& tokens) : tokens_(tokens) {
    statement_.strict = (tokens.spelling().sql_mode & Spelling::kStrict) != 0;
  }

  Statement read() {
    skip_prefixes();
    if (tokens_.take("CREATE")) {
      read_create();
    } else if (tokens_.take("ALTER")) {
      read_alter();
    } else if (tokens_.take("DROP")) {
      read_drop();
    } else if (tokens_.take("RENAME")) {
      read_rename();
    } else if (tokens_.take("TRUNCATE")) {
      tokens_.take("TABLE");
      is_about_next_table(Kind::truncate);
    } else {
      read_write();
    }
    while (!tokens_.done() && !tokens_.take(";")) tokens_.skip();
    return std::move(statement_);
  }

 private:
  using Kind = Statement::Kind;

  void is_about_next_table(Kind kind) {
    statement_.kind = kind;
    statement_.tables.push_back(tokens_.table());
  }

  void skip_to(std::initializer_list<std::string_view> words) {
    while (!tokens_.done() && !tokens_.at_any(words)) tokens_.skip();
  }

  void skip_prefixes() {
    while (tokens_.take("SET", "STATEMENT")) {
      skip_to({"FOR"});
      tokens_.skip();
    }
    if (tokens_.take_any({"WITH", "ANALYZE"})) skip_to({"INSERT", "REPLACE", "UPDATE", "DELETE", "TABLE", "TABLES"});
  }

  bool take_condition() { return tokens_.take("IF", "EXISTS") || tokens_.take("IF", "NOT", "EXISTS"); }

  void skip_wait() {
    if (tokens_.take("WAIT") || tokens_.at("NOWAIT")) tokens_.skip();
  }

  void read_write() {
    if (tokens_.take_any({"INSERT", "REPLACE"})) {
      while (tokens_.take_any({"LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "IGNORE", "INTO"})) {
      }
      is_about_next_table(Kind::write);
    } else if (tokens_.take("LOAD", "DATA") || tokens_.take("LOAD", "XML")) {
      skip_to({"TABLE"});
      tokens_.skip();
      is_about_next_table(Kind::write);
    } else if (tokens_.take_any({"UPDATE", "DELETE"})) {
      // It may name several tables. Each name among them counts, although some are aliases or only read.
      while (!tokens_.done() && !tokens_.at_any({"SET", "WHERE"})) {
        tokens_.at_name() ? is_about_next_table(Kind::write) : void(tokens_.text());
      }
    } else if (tokens_.at_any({"SELECT", "DO"})) {
      statement_.kind = Kind::call;
    }
  }

  void read_rename() {
    if (!tokens_.take_any({"TABLE", "TABLES"})) return;
    take_condition();
    do {
      is_about_next_table(Kind::rename);
      skip_wait();
      tokens_.take("TO");
      is_about_next_table(Kind::rename);
    } while (tokens_.take(","));
  }

  void is_about_next_space() {
    statement_.kind = Kind::drop_space;
    statement_.tables.push_back({.space = tokens_.text()});
  }

  void read_drop() {
    if (tokens_.take_any({"DATABASE", "SCHEMA"})) {
      take_condition();
      is_about_next_space();
    } else if (tokens_.take_any({"TABLE", "TABLES"})) {
      take_condition();
      do {
        is_about_next_table(Kind::drop);
      } while (tokens_.take(","));
    } else if (tokens_.take("INDEX")) {
      read_dropped_index();
      if (tokens_.take("ON")) is_about_next_table(Kind::alter);
    }
  }

  void read_dropped_index() {
    take_condition();
    if (equals_ignoring_case(tokens_.text(), "PRIMARY") && !statement_.key) statement_.key.emplace();
  }

  void read_create() {
    if (tokens_.take("OR", "REPLACE") && tokens_.take_any({"DATABASE", "SCHEMA"})) return is_about_next_space();
    if (!tokens_.take("TABLE")) return;
    statement_.conditional = take_condition();
    is_about_next_table(Kind::create);
    find_demands();
    if (tokens_.take("LIKE") || tokens_.take("(", "LIKE")) {
      statement_.like = tokens_.table();
      return;
    }
    if (tokens_.at("(")) read_additions();
    do {
      read_options();
    } while (tokens_.take(","));
  }

  void read_alter() {
    tokens_.take("ONLINE");
    if (tokens_.take("IGNORE")) statement_.unlogged = "ALTER IGNORE";
    if (!tokens_.take("TABLE")) return;
    take_condition();
    is_about_next_table(Kind::alter);
    find_demands();
    skip_wait();
    do {
      read_alteration();
      tokens_.skip_item();
    } while (tokens_.take(","));
  }

  // These words are reserved, so they mean the same wherever they stand.
  void find_demands() {
    for (Tokens ahead = tokens_; !ahead.done() && !ahead.at(";");) {
      if (ahead.take("DROP", "CHECK")) continue;
      if (ahead.take("PARTITION", "BY", "RANGE") || ahead.take("PARTITION", "BY", "LIST")) {
        statement_.demands.emplace_back("partition");
      } else if (ahead.at_any({"UNIQUE", "CHECK", "REFERENCES"})) {
        statement_.demands.push_back(lower(ahead.text()));
      } else {
        ahead.text();
      }
    }
    std::ranges::sort(statement_.demands);
  }

  void read_alteration() {
    if (read_unlogged_change() || tokens_.take_any({"ALTER", "ORDER"})) return;
    if (tokens_.take("ADD")) {
      read_additions();
    } else if (tokens_.take("DROP")) {
      read_removal();
    } else if (tokens_.at_any({"CHANGE", "MODIFY"})) {
      const bool renames = lower(tokens_.text()) == "change";
      tokens_.take("COLUMN");
      ColumnChange change{.kind = ColumnChange::Kind::change};
      change.conditional = take_condition();
      change.old_name = renames ? tokens_.text() : Tokens(tokens_).text();
      read_column(tokens_, std::move(change), statement_);
    } else if (tokens_.take("RENAME")) {
      read_renaming();
    } else {
      if (tokens_.take("CONVERT", "TO")) statement_.converts = true;
      read_options();
    }
  }

  bool read_unlogged_change() {
    constexpr std::pair<const char*, const char*> kClauses[] = {
        {"DROP", "PARTITION"},     {"TRUNCATE", "PARTITION"}, {"EXCHANGE", "PARTITION"},
        {"CONVERT", "PARTITION"},  {"CONVERT", "TABLE"},      {"DISCARD", "PARTITION"},
        {"DISCARD", "TABLESPACE"}, {"IMPORT", "PARTITION"},   {"IMPORT", "TABLESPACE"}};
    for (const auto& [verb, object] : kClauses) {
      if (!tokens_.take(verb, object)) continue;
      statement_.unlogged = std::string(verb) + " " + object;
      if (std::string_view(object) != "TABLE") skip_to({"TABLE"});
      if (tokens_.take("TABLE") || !tokens_.done()) statement_.tables.push_back(tokens_.table());
      return true;
    }
    return false;
  }

  void read_renaming() {
    if (tokens_.take("COLUMN")) {
      ColumnChange& change = statement_.columns.emplace_back(ColumnChange::Kind::rename);
      change.conditional = take_condition();
      change.old_name = tokens_.text();
      tokens_.take("TO");
      change.column.name = tokens_.text();
    } else if (!tokens_.at_any({"INDEX", "KEY"})) {
      tokens_.take_any({"TO", "AS", "="});
      statement_.new_name = tokens_.table();
    }
  }

  void read_removal() {
    if (tokens_.at("PRIMARY") || tokens_.take_any({"INDEX", "KEY", "CONSTRAINT"})) return read_dropped_index();
    if (tokens_.at_any({"FOREIGN", "CHECK"}) || tokens_.take("PERIOD", "FOR") || tokens_.take("PERIOD", "IF") ||
        tokens_.take("SYSTEM", "VERSIONING"))
      return;
    tokens_.take("COLUMN");
    ColumnChange& change = statement_.columns.emplace_back(ColumnChange::Kind::drop);
    change.conditional = take_condition();
    change.old_name = tokens_.text();
  }

  // One column or constraint, or several in parentheses.
  void read_additions() {
    const bool is_column = tokens_.take("COLUMN");
    const bool conditional = take_condition();
    const bool several = tokens_.take("(");
    do {
      if ((is_column && !several) || !read_constraint()) read_column(tokens_, {.conditional = conditional}, statement_);
      tokens_.skip_item();
    } while (several && tokens_.take(","));
    if (several) tokens_.take(")");
  }

  bool read_constraint() {
    const auto at_kind = [&] { return tokens_.at_any({"PRIMARY", "FOREIGN", "UNIQUE", "CHECK"}); };
    std::string name;
    if (tokens_.take("CONSTRAINT")) {
      take_condition();
      if (!at_kind()) name = tokens_.text();
    }
    if (tokens_.take("PRIMARY")) {
      statement_.key = read_indexed_columns();
    } else if (tokens_.take("FOREIGN")) {
      Cascade cascade{.name = name, .columns = read_indexed_columns()};
      tokens_.take("REFERENCES");
      tokens_.table();
      read_reference(tokens_, std::move(cascade), statement_);
    } else if (tokens_.take("SYSTEM", "VERSIONING")) {
      statement_.unlogged = "SYSTEM VERSIONING";
    } else {
      return at_kind() || tokens_.at_any({"INDEX", "KEY", "FULLTEXT", "SPATIAL", "PARTITION"}) ||
             tokens_.take("PERIOD", "FOR") || tokens_.take("PERIOD", "IF") || tokens_.take("VECTOR", "INDEX") ||
             tokens_.take("VECTOR", "KEY");
    }
    return true;
  }

  Names read_indexed_columns() {
    skip_to({"("});
    tokens_.take("(");
    Names columns;
    do {
      columns.push_back(tokens_.text());
      tokens_.skip_item();
    } while (tokens_.take(","));
    tokens_.take(")");
    return columns;
  }

  void read_options() {
    while (!tokens_.at_item_end() && !tokens_.at_any({"PARTITION", "SELECT"})) {
      if (read_charset(tokens_, statement_.charset)) continue;
      if (tokens_.take("WITH", "SYSTEM", "VERSIONING")) {
        statement_.unlogged = "SYSTEM VERSIONING";
      } else {
        tokens_.skip();
      }
    }
  }

  Tokens& tokens_;
  Statement statement_;
};

}  // namespace

Statement read_statement(Tokens& tokens) { return StatementReader(tokens).read(); }

}  // namespace penstock::binlog
