#include "pipeline/sql_tokens.h"

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "pipeline/characters.h"
#include "sql/spelling.h"

namespace penstock {
namespace {

using Is = SqlToken::Is;

constexpr size_t kEnd = std::string_view::npos;

Error not_closed(const std::string& what) { return {ErrorKind::invalid, "a " + what + " in the SQL is not closed"}; }

// 0 if `sql` does not start with a comment.
size_t comment_length(std::string_view sql, bool is_mysql) {
  if (sql.starts_with("--") || (is_mysql && sql[0] == '#')) return std::min(sql.find_first_of("\r\n"), sql.size());
  if (!sql.starts_with("/*")) return 0;
  if (is_mysql && (sql.starts_with("/*!") || sql.starts_with("/*M!"))) {
    throw Error(ErrorKind::invalid, "the server would run what is inside a /*! comment")
        .hint("write it without the comment marks");
  }
  size_t at = 2;
  for (int open = 1; open > 0;) {
    if (at >= sql.size()) throw not_closed("/* comment");
    const std::string_view pair = sql.substr(at, 2);
    const int change = static_cast<int>(!is_mysql && pair == "/*") - static_cast<int>(pair == "*/");
    open += change;
    at += change == 0 ? 1 : 2;
  }
  return at;
}

// 0 if `sql` does not start with a string such as $tag$...$tag$.
size_t dollar_quoted_length(std::string_view sql) {
  if (sql[0] != '$') return 0;
  const std::string_view name = take_while(sql.substr(1), is_word);
  if (!sql.substr(1 + name.size()).starts_with('$') || (!name.empty() && is_digit(name[0]))) return 0;
  const std::string_view tag = sql.substr(0, name.size() + 2);
  const size_t end = sql.find(tag, tag.size());
  if (end == kEnd) throw not_closed(std::string(tag) + " quote");
  return end + tag.size();
}

}  // namespace

bool SqlToken::is_word(std::string_view word) const { return is == Is::word && equals_ignoring_case(written, word); }

std::string SqlToken::name() const { return is == Is::name ? unquote(written) : std::string(written); }

std::vector<SqlToken> sql_tokens(const Syntax& syntax, std::string_view sql) {
  if (sql.contains('\0')) throw Error(ErrorKind::invalid, "the SQL holds a NUL character");
  const bool is_mysql = syntax.protocol == Protocol::mysql;
  std::vector<SqlToken> tokens;
  bool after_escapes = false;  // a string that follows E'...' continues it
  while (!sql.empty()) {
    if (const size_t skipped = is_blank(sql[0]) ? 1 : comment_length(sql, is_mysql)) {
      sql.remove_prefix(skipped);
      continue;
    }
    const char first = sql[0];
    const size_t prefix = !is_mysql && equals_ignoring_case(sql.substr(0, 2), "e'") ? 1 : 0;
    after_escapes = prefix == 1 || (after_escapes && first == '\'');
    SqlToken token{.is = Is::mark, .written = sql.substr(0, 1)};
    if (prefix == 1 || first == '\'' || first == '"' || (first == '`' && is_mysql)) {
      const bool is_name = first == (is_mysql ? '`' : '"');
      const size_t length = quoted_length(sql.substr(prefix), !is_name && (syntax.backslash_escapes || after_escapes));
      if (length == kEnd) throw not_closed("quote");
      token = {.is = is_name ? Is::name : Is::text, .written = sql.substr(0, prefix + length)};
    } else if (first == '[' && syntax.spelling != nullptr && syntax.spelling->has_brackets) {
      size_t end = sql.find(']');
      while (end != kEnd && sql.substr(end).starts_with("]]")) end = sql.find(']', end + 2);
      if (end == kEnd) throw not_closed("bracket");
      token = {.is = Is::name, .written = sql.substr(0, end + 1)};
    } else if (const size_t length = is_mysql ? 0 : dollar_quoted_length(sql)) {
      token = {.is = Is::text, .written = sql.substr(0, length)};
    } else if (is_word(first)) {
      token = {.is = Is::word, .written = take_while(sql, [](char c) { return is_word(c) || c == '$'; })};
    }
    tokens.push_back(token);
    sql.remove_prefix(token.written.size());
  }
  return tokens;
}

std::string without_comments(std::span<const SqlToken> tokens) {
  std::string sql;
  const char* end = tokens.front().written.data();
  for (const SqlToken& token : tokens) {
    const std::string_view gap(end, token.written.data());
    sql.append(trim(gap).empty() ? gap : "\n").append(token.written);
    end = token.written.data() + token.written.size();
  }
  return sql;
}

bool is_type_name(const Syntax& syntax, std::string_view text) {
  const std::vector<SqlToken> tokens = sql_tokens(syntax, text);
  if (tokens.empty() || without_comments(tokens) != text) return false;
  int depth = 0;
  for (const SqlToken& token : tokens) {
    if (token.is != Is::mark) continue;
    const char mark = token.written[0];
    depth += static_cast<int>(std::string_view("(<[").contains(mark)) -
             static_cast<int>(std::string_view(")>]").contains(mark));
    if (depth < 0 || mark == ';' || (mark == ',' && depth == 0)) return false;
  }
  return depth == 0;
}

}  // namespace penstock
