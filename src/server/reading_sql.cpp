#include "server/reading_sql.h"

#include <algorithm>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"
#include "pipeline/sql_parameters.h"

namespace penstock::server {
namespace {

// Reserved words and built-in functions, which a stored function does not override.
constexpr std::string_view kHarmlessBeforeParenthesis =
    "all and as between by case char convert decimal distinct else exists from having if in interval join left like "
    "mod not on or over right select then union using when where xor "
    "abs avg cast ceil coalesce concat concat_ws count curdate date date_add date_format date_sub datediff day floor "
    "from_unixtime greatest hour ifnull least length lower lpad max min month now nullif replace round row_number "
    "str_to_date substr substring sum timestampdiff trim unix_timestamp upper year";

// SQL Server needs no semicolon before a second statement.
constexpr std::string_view kStatementWords =
    "add alter backup begin bulk call checkpoint commit conversation create dbcc declare deny disable drop enable exec "
    "execute grant kill merge receive reconfigure restore revoke rollback send set setuser shutdown truncate "
    "updatetext use waitfor while writetext";

// Parts of the names of PostgreSQL's functions that act outside a transaction, or run SQL that is given as text. "u&"
// starts a name that is spelled in escapes.
constexpr std::string_view kPostgresEscapes =
    "replication_slot pg_logical_ pg_replication_origin pg_terminate_backend pg_cancel_backend pg_stat_reset "
    "pg_promote "
    "lo_export dblink _to_xml ts_stat ts_rewrite crosstab connectby xpath_table u&";
constexpr std::string_view kWritingWords = "insert update delete into outfile dumpfile";

// To SQL Server 1DELETE is two words, and some characters beyond ASCII are spaces.
bool hides_statement(std::string token) {
  std::ranges::replace_if(token, [](char c) { return !is_ascii_word(c); }, ' ');
  return std::ranges::any_of(split(token, ' '), [](std::string_view word) {
    return !word.empty() && ((is_digit(word[0]) && !is_digits(word)) || is_listed(word, kStatementWords) ||
                             is_listed(word, kWritingWords));
  });
}

// A warehouse has no such sessions, but neither has it functions that write.
bool reads_are_read_only(const Dialect& dialect) {
  constexpr Protocol kSafe[] = {Protocol::mysql, Protocol::postgres, Protocol::duckdb};
  return dialect.protocol == Protocol::streamload ||
         (std::ranges::contains(kSafe, dialect.protocol) && !dialect.plain_sql);
}

// Where products disagree on what is quoted, a word could hide from sql_tokens.
bool has_foreign_quoting(const std::string& sql) {
  if (sql.find_first_of("\\$\r") != std::string::npos || sql.contains("/*") || lower(sql).contains("q'")) return true;
  const auto after_brackets = split(sql, '[');
  return std::ranges::any_of(after_brackets.begin() + 1, after_brackets.end(), [](std::string_view rest) {
    const size_t end = rest.find_first_of("]'\"-()");
    return end == std::string_view::npos || rest[end] != ']' || rest.substr(end).starts_with("]]");
  });
}

}  // namespace

void require_reading_sql(const std::string& sql, bool is_query, const Dialect& dialect) {
  const auto refuse = [](const std::string& reason) {
    return mistake("an input's SQL may only read, but " + reason, "SQL that writes belongs in an output's `before`");
  };
  Names tokens = sql_tokens(sql, syntax_of(dialect));
  while (is_query && !tokens.empty() && tokens.back() == ";") tokens.pop_back();
  if (is_query && (tokens.empty() || !is_listed(tokens.front(), "select with ( values table from")))
    throw refuse("this is no SELECT");
  int depth = 0;
  for (size_t i = 0; i < tokens.size() && depth >= 0; ++i) {
    const std::string &token = tokens[i], &next = i + 1 < tokens.size() ? tokens[i + 1] : ";";
    depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
    if (token == ";") throw refuse("this is more than one statement");
    if (token == kUnclearToken) throw refuse("a /*! comment or a \\\" could hide more of it");
    const bool is_column = i > 0 && tokens[i - 1] == "." && token != "outfile" && token != "dumpfile";
    const bool is_function = token == "insert" && next == "(";
    if (is_listed(token, kWritingWords) && !is_column && !is_function)
      throw refuse("this holds the word " + shown(token));
  }
  if (depth != 0) throw refuse("its parentheses do not pair up");
}

bool could_still_write(const std::string& sql, const Dialect& dialect) {
  const auto is_named = [text = lower(sql)](std::string_view part) { return text.contains(part); };
  if (syntax_of(dialect).protocol == Protocol::postgres && std::ranges::any_of(split(kPostgresEscapes, ' '), is_named))
    return true;
  if (reads_are_read_only(dialect)) return false;
  if (dialect.protocol == Protocol::odbc && has_foreign_quoting(sql)) return true;
  const Names tokens = sql_tokens(sql, syntax_of(dialect));
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string &token = tokens[i], &next = i + 1 < tokens.size() ? tokens[i + 1] : "";
    if (token == "nextval" || (token == "next" && next == "value")) return true;
    if (dialect.protocol == Protocol::odbc && hides_statement(token)) return true;
    if (next != "(" || !(is_word(token[0]) || std::string_view("$`\"]").contains(token[0]))) continue;
    if ((i > 0 && tokens[i - 1] == ".") || !is_listed(token, kHarmlessBeforeParenthesis)) return true;
  }
  return false;
}

}  // namespace penstock::server
