// The DDL form: the columns of one CREATE TABLE statement, in the spelling of MySQL, PostgreSQL or DuckDB.
#include <algorithm>
#include <span>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/field_list.h"
#include "pipeline/mistakes.h"
#include "pipeline/type_name.h"

namespace penstock {
namespace {

constexpr size_t kEnd = std::string_view::npos;
using Tokens = std::span<const std::string_view>;

bool is_quote(char c) { return c == '\'' || c == '"' || c == '`'; }

bool is_any_of(std::string_view token, std::string_view words) {
  return std::ranges::contains(split(words, ' '), std::string_view(lower(token)));
}

std::string text_of(std::string_view token) {
  return is_quote(token[0]) ? unquote(token, token[0] == '\'') : std::string(token);
}

size_t token_length(std::string_view text) {
  if (is_word(text[0])) return take_while(text, [](char c) { return is_word(c) || c == '$'; }).size();
  if (!is_quote(text[0])) return 1;
  // Whether a backslash escapes depends on the system. The string '\' is whole in PostgreSQL.
  const size_t length = quoted_length(text, text[0] == '\'' && !text.starts_with("'\\'"));
  if (length == kEnd) throw mistake("a quote in the CREATE TABLE statement is not closed");
  return length;
}

std::vector<std::string_view> tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    size_t length = 1;
    if (text.starts_with("--") || text.starts_with("//") || text.starts_with("# ")) {
      length = text.find('\n');
    } else if (text.starts_with("/*")) {
      length = std::min(text.find("*/", 2), text.size()) + 2;
    } else if (!is_blank(text[0])) {
      length = token_length(text);
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

int nesting(std::string_view token) {
  return static_cast<int>(token == "(" || token == "[") - static_cast<int>(token == ")" || token == "]");
}

// Takes the comma-separated items of the first parenthesis, and all that is before it.
std::vector<Tokens> take_items(Tokens& tokens) {
  std::vector<Tokens> items;
  auto start = std::ranges::find(tokens, "(");
  int depth = 0;
  for (auto token = start; token != tokens.end(); ++token) {
    depth += nesting(*token);
    if (depth > 1 || (depth == 1 && *token != ",")) continue;
    if (token != start + 1) items.emplace_back(start + 1, token);
    start = token;
    if (depth == 0) {
      tokens = {token + 1, tokens.end()};
      return items;
    }
  }
  throw mistake("the CREATE TABLE statement has no complete list of columns in parentheses");
}

// The position of the first of `words` outside parentheses, from `from` on; the size if there is none.
size_t find_word(Tokens tokens, size_t from, std::string_view words) {
  for (int depth = 0; from < tokens.size(); ++from) {
    if (depth == 0 && is_any_of(tokens[from], words)) break;
    depth += nesting(tokens[from]);
  }
  return std::min(from, tokens.size());
}

ListedField read_column(Tokens tokens) {
  size_t end = find_word(tokens, 1,
                         "not null default primary unique references check constraint comment collate charset "
                         "auto_increment generated as on key visible invisible srid");
  end = std::min(end, find_word(tokens, 2, "character"));
  const size_t comment = find_word(tokens, end, "comment") + 1;
  return {.name = text_of(tokens[0]),
          .type = end > 1 ? std::string(tokens[1].begin(), tokens[end - 1].end()) : "",
          .comment = comment < tokens.size() ? text_of(tokens[comment]) : "",
          .is_key = find_word(tokens, end, "primary") < tokens.size()};
}

bool is_constraint(Tokens tokens) {
  if (is_any_of(tokens[0], "primary unique constraint foreign check like")) return true;
  // PostgreSQL allows a column named key or index.
  return is_any_of(tokens[0], "key index fulltext spatial exclude") && std::ranges::contains(tokens, "(") &&
         !parse_type_name(read_column(tokens).type);
}

ListedField& find_column(std::vector<ListedField>& fields, std::string_view token) {
  const std::string name = text_of(token);
  auto found = std::ranges::find(fields, name, &ListedField::name);
  if (found == fields.end()) {
    found = std::ranges::find_if(fields,
                                 [&name](const ListedField& field) { return equals_ignoring_case(field.name, name); });
  }
  if (found == fields.end()) throw mistake("the CREATE TABLE statement has no column " + shown(name));
  return *found;
}

// PostgreSQL gives comments in statements of their own.
void read_later_statements(Tokens tokens, std::vector<ListedField>& fields) {
  for (size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (is_any_of(tokens[i], "create") && is_any_of(tokens[i + 1], "table")) {
      throw mistake("the field list holds more than one CREATE TABLE statement");
    }
    if (!is_any_of(tokens[i], "comment") || !is_any_of(tokens[i + 2], "column")) continue;
    const size_t is = find_word(tokens, i, "is");
    if (is + 1 < tokens.size() && tokens[is + 1].starts_with('\'')) {
      find_column(fields, tokens[is - 1]).comment = unquote(tokens[is + 1]);
    }
    i = is;
  }
}

}  // namespace

std::vector<ListedField> parse_ddl_fields(std::string_view text) {
  const std::vector<std::string_view> all = tokenize(text);
  Tokens tokens = Tokens(all).subspan(find_word(all, 0, "create"));
  std::vector<ListedField> fields;
  std::vector<Tokens> key;
  for (const Tokens item : take_items(tokens)) {
    if (!is_constraint(item)) {
      fields.push_back(read_column(item));
    } else if (Tokens primary = item.subspan(find_word(item, 0, "primary")); !primary.empty()) {
      key = take_items(primary);
    }
  }
  for (const Tokens column : key) find_column(fields, column[0]).is_key = true;
  read_later_statements(tokens, fields);
  return fields;
}

}  // namespace penstock
