#include "pipeline/create_script.h"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/strings.h"
#include "pipeline/look_alikes.h"
#include "pipeline/sql_tokens.h"
#include "sql/table_rules.h"

namespace penstock {
namespace {

using Tokens = std::span<const SqlToken>;

Error refusal(const std::string& reason) {
  return Error(ErrorKind::invalid, reason)
      .hint("only a CREATE TABLE of the step's table is run, with its COMMENT ON statements");
}

// Takes the words if they come next.
bool take(Tokens& tokens, std::string_view phrase) {
  const std::vector<std::string_view> words = split(phrase, ' ');
  if (tokens.size() < words.size() || !std::ranges::equal(tokens.first(words.size()), words, &SqlToken::is_word))
    return false;
  tokens = tokens.subspan(words.size());
  return true;
}

// Slips of pasted text, which would otherwise be taken for parts of names.
void check_spelling(Tokens tokens) {
  for (const SqlToken& token : tokens) {
    if (token.is == SqlToken::Is::word) refuse_look_alikes(token.written, "outside quotes, the SQL");
    if (token.is_mark('`')) {
      throw Error(ErrorKind::invalid, "the SQL holds a `, which quotes nothing in this database")
          .hint("put names in double quotes, and remove any ``` line");
    }
  }
}

class ScriptReader {
 public:
  ScriptReader(const Dialect& dialect, std::span<const TableName> tables, const std::string& default_space)
      : rules_(table_rules(dialect)), protocol_(syntax_of(dialect).protocol), tables_(tables), space_(default_space) {}

  void read(Tokens tokens) {
    const std::string sql = without_comments(tokens);
    const std::string opening = opening_words(tokens);
    if (take(tokens, "create table")) {
      take(tokens, "if not exists");
      const TableName& table = find_table(take_name(tokens), "creates");
      check_definition(tokens);
      if (std::ranges::contains(scripts_, table, &TableScript::table))
        throw refusal("the SQL creates " + table.display() + " twice");
      scripts_.push_back({.table = table, .sql = std::exchange(before_next_, {}) + sql});
    } else if (const bool of_column = take(tokens, "comment on column");
               of_column || take(tokens, "comment on table")) {
      Names name = take_name(tokens);
      if (of_column) name.pop_back();
      const auto script = std::ranges::find(scripts_, find_table(name, "comments on"), &TableScript::table);
      if (script == scripts_.end()) throw refusal("the SQL comments on a table that it has not created");
      script->sql += ";\n" + sql;
    } else if (rules_.creates_space && take(tokens, "create schema if not exists") && names_a_space(tokens)) {
      before_next_ += sql + ";\n";
    } else {
      throw refusal(fmt::format("the SQL holds the statement '{}'", opening));
    }
  }

  std::vector<TableScript> scripts() && {
    if (scripts_.empty()) throw refusal("the SQL holds no CREATE TABLE");
    return std::move(scripts_);
  }

 private:
  static std::string opening_words(Tokens tokens) {
    const auto is_not_text = [](const SqlToken& token) {
      return token.is != SqlToken::Is::text && !token.is_mark('(');
    };
    Names words;
    for (const SqlToken& token : tokens | std::views::take(4) | std::views::take_while(is_not_text))
      words.push_back(printable(first_characters(token.written, 64)));
    return join(words, " ");
  }

  // The parts of a.b.c, as the server will spell them.
  Names take_name(Tokens& tokens) const {
    Names parts;
    while (!tokens.empty() && (tokens[0].is == SqlToken::Is::word || tokens[0].is == SqlToken::Is::name)) {
      const bool folds = protocol_ == Protocol::postgres && tokens[0].is == SqlToken::Is::word;
      parts.push_back(folds ? lower(tokens[0].name()) : tokens[0].name());
      tokens = tokens.subspan(1);
      if (tokens.empty() || !tokens[0].is_mark('.')) return parts;
      tokens = tokens.subspan(1);
    }
    throw refusal("the SQL lacks the name of its table");
  }

  [[nodiscard]] bool same(const std::string& a, const std::string& b) const {
    return protocol_ == Protocol::duckdb || protocol_ == Protocol::odbc ? equals_ignoring_case(a, b) : a == b;
  }

  [[nodiscard]] bool names_a_space(Tokens tokens) const {
    return tokens.size() == 1 &&
           std::ranges::any_of(tables_, [&](const TableName& table) { return same(table.space, tokens[0].name()); });
  }

  [[nodiscard]] const TableName& find_table(const Names& name, std::string_view verb) const {
    const auto found = std::ranges::find_if(tables_, [&](const TableName& table) {
      const std::string& space = name.size() == 2 ? name[0] : space_;
      return (name.size() == 1 || name.size() == 2) && same(name.back(), table.name) &&
             (space.empty() || table.space.empty() || same(space, table.space));
    });
    if (found != tables_.end()) return *found;
    const std::string wanted = tables_.size() == 1 ? tables_[0].display() : "one of the step's tables";
    throw refusal(fmt::format("the SQL {} {}, not {}", verb, printable(join(name, ".")), wanted));
  }

  // A query could change other tables, and a partition or a child changes what its parent holds.
  static void check_definition(Tokens tokens) {
    if (tokens.empty() || (!tokens[0].is_mark('(') && !tokens[0].is_word("like"))) {
      throw refusal(fmt::format("the CREATE TABLE has {} in place of its list of columns",
                                tokens.empty() ? "nothing" : "'" + opening_words(tokens.first(1)) + "'"));
    }
    int depth = 0;
    for (const SqlToken& token : tokens) {
      depth += static_cast<int>(token.is_mark('(')) - static_cast<int>(token.is_mark(')'));
      const std::string_view words = depth == 0 ? "select table as values inherits" : "select table";
      if (Tokens rest(&token, std::to_address(tokens.end())); depth == 0 && take(rest, "comment on"))
        throw refusal("the SQL lacks a ; before COMMENT ON");
      if (token.is == SqlToken::Is::word && is_listed(token.written, words))
        throw refusal(fmt::format("the CREATE TABLE draws on other rows or tables with {}", token.written));
    }
  }

  const TableRules& rules_;
  Protocol protocol_;
  std::span<const TableName> tables_;
  const std::string& space_;
  std::vector<TableScript> scripts_;
  std::string before_next_;
};

}  // namespace

std::vector<TableScript> read_create_script(const Dialect& dialect, std::string_view sql,
                                            std::span<const TableName> tables, const std::string& default_space) {
  const std::vector<SqlToken> tokens = sql_tokens(syntax_of(dialect), sql);
  check_spelling(tokens);
  ScriptReader reader(dialect, tables, default_space);
  for (auto begin = tokens.begin(); begin != tokens.end();) {
    const auto end = std::find_if(begin, tokens.end(), [](const SqlToken& token) { return token.is_mark(';'); });
    if (end != begin) reader.read({begin, end});
    begin = end == tokens.end() ? end : end + 1;
  }
  return std::move(reader).scripts();
}

}  // namespace penstock
