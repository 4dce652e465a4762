#include "server/reading_sql.h"

#include <algorithm>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"
#include "pipeline/sql_parameters.h"

namespace penstock::server {
namespace {

bool is_among(const std::string& word, std::string_view words) {
  return std::ranges::contains(split(words, ' '), word);
}

// Reserved words and built-in functions: before a parenthesis, none of them can be a stored function.
constexpr std::string_view kHarmlessBeforeParenthesis =
    "all and as between by case char convert decimal distinct else exists from having if in interval join left like "
    "mod not on or over right select then union using when where xor "
    "abs avg cast ceil coalesce concat concat_ws count curdate date date_add date_format date_sub datediff day floor "
    "from_unixtime greatest hour ifnull least length lower lpad max min month now nullif replace round row_number "
    "str_to_date substr substring sum timestampdiff trim unix_timestamp upper year";

}  // namespace

void require_reading_sql(const std::string& sql, bool is_query, const Dialect& dialect) {
  const auto refuse = [](const std::string& reason) {
    return mistake("an input's SQL may only read, but " + reason, "SQL that writes belongs in an output's `before`");
  };
  Names tokens = sql_tokens(sql, syntax_of(dialect));
  while (is_query && !tokens.empty() && tokens.back() == ";") tokens.pop_back();
  if (is_query && (tokens.empty() || !is_among(tokens.front(), "select with ( values table from")))
    throw refuse("this is no SELECT");
  int depth = 0;
  for (size_t i = 0; i < tokens.size() && depth >= 0; ++i) {
    const std::string &token = tokens[i], &next = i + 1 < tokens.size() ? tokens[i + 1] : ";";
    depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
    if (token == ";") throw refuse("this is more than one statement");
    if (token == kUnclearToken) throw refuse("a /*! comment or a \\\" could hide more of it");
    const bool is_column = i > 0 && tokens[i - 1] == "." && token != "outfile" && token != "dumpfile";
    const bool is_function = token == "insert" && next == "(";
    if (is_among(token, "insert update delete into outfile dumpfile") && !is_column && !is_function)
      throw refuse("this holds the word " + shown(token));
  }
  if (depth != 0) throw refuse("its parentheses do not pair up");
}

bool could_write_through_call(const std::string& sql, const Dialect& dialect) {
  if (!dialect.plain_sql) return false;
  const Names tokens = sql_tokens(sql, syntax_of(dialect));
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (tokens[i] == "nextval" || (tokens[i] == "next" && tokens[i + 1] == "value")) return true;
    const char first = tokens[i].front();
    if (tokens[i + 1] != "(" || !(is_word(first) || std::string_view("$`\"").contains(first))) continue;
    if ((i > 0 && tokens[i - 1] == ".") || !is_among(tokens[i], kHarmlessBeforeParenthesis)) return true;
  }
  return false;
}

}  // namespace penstock::server
