// Spells a TableDesign as SQL.
#include "sql/create_table.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "sql/table_design.h"

namespace penstock {
namespace {

using Grammar = TableRules::Grammar;

constexpr std::string_view kHexMark = "[hex]";
constexpr size_t kMysqlColumnComment = 1024, kMysqlTableComment = 2048;

bool is_made_of_words(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || others.contains(c);
  });
}

class Speller {
 public:
  Speller(const TableDesign& table, const TableName& name)
      : table_(table), grammar_(table.rules.grammar), syntax_(syntax_of(table.dialect)), name_(spelled(name)) {}

  // `final_name` is what a staged table will be called.
  [[nodiscard]] std::string create(const std::string& comment, const std::string& final_name) const {
    Names lines, clauses;
    for (const ColumnDesign& each : table_.columns) lines.push_back(column(each, final_name));
    const std::string key =
        fmt::format("{}{}({})", table_.is_unique ? table_.rules.unique_clause : table_.rules.sort_clause,
                    grammar_ == Grammar::olap ? "" : " ", spelled(table_.key));
    if (grammar_ == Grammar::olap) {
      clauses = {"ENGINE=OLAP", key, inline_comment(comment, kMysqlTableComment), spreading(), properties()};
    } else {
      if (table_.is_unique && (final_name.empty() || !table_.rules.builds_key_later)) lines.push_back(key);
      clauses = {properties(), inline_comment(comment, kMysqlTableComment), spreading()};
    }
    std::erase(clauses, "");
    clauses.insert(clauses.begin(), fmt::format("CREATE TABLE {} (\n  {}\n)", name_, join(lines, ",\n  ")));
    return join(clauses, "\n");
  }

  [[nodiscard]] std::string add() const {
    return fmt::format("ALTER TABLE {} {} {}", name_, table_.rules.add_column, column(table_.columns.front(), ""));
  }

  [[nodiscard]] Names comment_statements(const std::string& table_comment) const {
    Names statements;
    const auto comment = [&](const std::string& on, std::string_view text) {
      while (text.size() > table_.rules.longest_comment) text = first_characters(text, count_characters(text) - 1);
      if (grammar_ == Grammar::postgres && !text.empty())
        statements.push_back(fmt::format("COMMENT ON {} IS {}", on, syntax_.text(text)));
    };
    comment("TABLE " + name_, table_comment);
    for (const ColumnDesign& each : table_.columns)
      comment("COLUMN " + name_ + "." + spelled(each.field.name), comment_of(each));
    return statements;
  }

 private:
  [[nodiscard]] std::string spelled(const std::string& name) const {
    return syntax_.name(usual_name(table_.rules, name));
  }
  [[nodiscard]] std::string spelled(const Names& names) const {
    return join_each(names, ", ", [this](const std::string& name) { return spelled(name); });
  }
  [[nodiscard]] std::string spelled(const TableName& name) const {
    return (name.space.empty() || table_.dialect.ddl_is_local ? "" : spelled(name.space) + ".") + spelled(name.name);
  }

  static std::string comment_of(const ColumnDesign& column) {
    const std::string& comment = column.field.comment;
    if (!column.type.is_hex || comment.ends_with(kHexMark)) return comment;
    return comment + (comment.empty() ? "" : " ") + std::string(kHexMark);
  }

  [[nodiscard]] std::string text(std::string_view value) const {
    if (grammar_ != Grammar::olap) return syntax_.text(value);
    std::string quoted = "\"";
    for (const char c : value) {
      if (c == '"' || c == '\\' || c == '\n' || c == '\0') quoted += '\\';
      quoted += c == '\n' ? 'n' : (c == '\0' ? '0' : c);
    }
    return quoted + '"';
  }

  [[nodiscard]] std::string inline_comment(const std::string& comment, size_t longest) const {
    if (comment.empty() || grammar_ == Grammar::postgres) return {};
    return "COMMENT " + text(grammar_ == Grammar::mysql ? first_characters(comment, longest) : comment);
  }

  [[nodiscard]] std::string column(const ColumnDesign& column, const std::string& final_name) const {
    const Field& field = column.field;
    Names words = {spelled(field.name), column.type.name};
    if (!column.collation.empty()) words.push_back("COLLATE " + column.collation);
    // The server would name the constraint after the work table.
    const std::string constraint = fmt::format("{}_{}_not_null", final_name, field.name);
    if (table_.rules.names_not_null && !final_name.empty() && !field.nullable &&
        constraint.size() <= table_.rules.longest_name)
      words.push_back("CONSTRAINT " + syntax_.name(constraint));
    if (!field.nullable || grammar_ != Grammar::postgres) words.emplace_back(field.nullable ? "NULL" : "NOT NULL");
    words.push_back(inline_comment(comment_of(column), kMysqlColumnComment));
    std::erase(words, "");
    return join(words, " ");
  }

  [[nodiscard]] std::string spreading() const {
    std::string clause(table_.spreading);
    if (!table_.spread_by.empty())
      clause += fmt::format("{}({})", grammar_ == Grammar::olap ? "" : " ", spelled(table_.spread_by));
    return table_.buckets.empty() ? clause : clause + " BUCKETS " + table_.buckets;
  }

  [[nodiscard]] std::string property(const std::string& name, const std::string& value) const {
    if (grammar_ == Grammar::olap) return text(name) + " = " + text(value);
    if (name != "DEFAULT CHARSET" && !is_made_of_words(name, "_."))
      throw Error(ErrorKind::invalid, "'" + name + "' is not the name of a table property");
    return name + " = " + (is_made_of_words(value, "_") ? value : text(value));
  }

  [[nodiscard]] std::string properties() const {
    Names all;
    for (const auto& [name, value] : table_.properties) all.push_back(property(name, value));
    if (all.empty() || grammar_ == Grammar::mysql) return join(all, " ");
    return grammar_ == Grammar::olap ? "PROPERTIES (\n  " + join(all, ",\n  ") + "\n)" : "WITH (" + join(all) + ")";
  }

  const TableDesign& table_;
  Grammar grammar_;
  Syntax syntax_;
  std::string name_;
};

}  // namespace

std::string TableDefinition::script() const {
  return join_each(reasoning, "", [](const std::string& line) { return "-- " + line + "\n"; }) +
         join_each(statements, "", [](const std::string& statement) { return statement + ";\n"; });
}

TableDefinition create_table(const Dialect& dialect, const Table& model, const CreateOptions& options,
                             const ServerFacts& server, const std::optional<TableName>& staged_as) {
  const TableDesign table = design_table(dialect, model, options, server);
  const TableName& name = staged_as ? *staged_as : model.name;
  const Speller speller(table, name);
  TableDefinition definition{.notices = table.notices, .reasoning = table.reasoning};
  if (table.rules.creates_space && !name.space.empty())
    definition.statements.push_back("CREATE SCHEMA IF NOT EXISTS " + syntax_of(dialect).name(name.space));
  definition.statements.push_back(speller.create(model.comment, staged_as ? model.name.name : ""));
  definition.statements.append_range(speller.comment_statements(model.comment));
  return definition;
}

TableDefinition add_column_to(const Dialect& dialect, const TableName& table, const Field& field,
                              const ServerFacts& server) {
  const TableRules& rules = table_rules(dialect);
  // What a column store can hold, a row store can too.
  const TypeTable& types = rules.column_store_types != nullptr ? *rules.column_store_types : *rules.types;
  TableDesign design{
      .dialect = dialect, .rules = rules, .types = types, .columns = {design_column(rules, types, field, server)}};
  design.columns.front().field.nullable = true;
  check_names(design, "");
  const Speller speller(design, table);
  TableDefinition definition{.statements = {speller.add()}, .notices = design.notices};
  definition.statements.append_range(speller.comment_statements(""));
  return definition;
}

bool holds_hex(const Field& field) { return field.type.kind == Kind::text && field.comment.ends_with(kHexMark); }

}  // namespace penstock
