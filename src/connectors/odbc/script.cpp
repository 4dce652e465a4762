#include "connectors/odbc/script.h"

#include <algorithm>

#include "core/strings.h"
#include "sql/quoting.h"
#include "sql/spelling.h"

namespace penstock::odbc {
namespace {

// The length of the quote or comment that `sql` starts with, or else 1.
size_t token_length(const Syntax& syntax, std::string_view sql) {
  const auto through = [&](std::string_view end) {
    return std::min(sql.find(end, 2), sql.size() - end.size()) + end.size();
  };
  if (sql.starts_with("--")) return through("\n");
  if (sql.starts_with("/*")) return through("*/");
  if (!std::string_view("'\"`").contains(sql[0])) return 1;
  size_t at = 1;
  while (at < sql.size() && sql[at] != sql[0]) at += sql[at] == '\\' && syntax.backslash_escapes ? 2 : 1;
  return std::min(at + 1, sql.size());
}

bool begins_code(const Names& words) {
  if (words.empty()) return false;
  if (is_listed(words[0], "begin declare")) return true;
  const auto kind = std::find_if_not(words.begin() + 1, words.end(), [](const std::string& word) {
    return is_listed(word, "or replace editionable noneditionable");
  });
  return is_listed(words[0], "create") && kind != words.end() && is_listed(*kind, "procedure function trigger package");
}

// Whether the quote that starts `rest` follows Oracle's q directly.
bool is_q_quote(const Syntax& syntax, const Names& words, char before, std::string_view rest) {
  return syntax.spelling != nullptr && syntax.spelling->has_q_quotes && rest[0] == '\'' &&
         (before == 'q' || before == 'Q') && is_listed(words.back(), "q nq");
}

}  // namespace

Names split_script(const Syntax& syntax, std::string_view script) {
  Names statements, words;
  size_t start = 0;
  for (size_t at = 0, length = 0; at < script.size(); at += length) {
    const std::string_view rest = script.substr(at);
    length = std::ranges::find_if_not(rest, [](unsigned char c) { return std::isalnum(c) || c == '_'; }) - rest.begin();
    if (length > 0) {
      words.emplace_back(rest.substr(0, length));
      continue;
    }
    const bool has_q = at > 0 && is_q_quote(syntax, words, script[at - 1], rest);
    length = has_q ? std::min(q_quote_length(rest), rest.size()) : token_length(syntax, rest);
    if (rest[0] != ';') continue;
    if (begins_code(words)) break;
    if (!words.empty()) statements.emplace_back(trim(script.substr(start, at - start)));
    start = at + 1;
    words.clear();
  }
  if (!words.empty()) statements.emplace_back(trim(script.substr(start)));
  return statements;
}

}  // namespace penstock::odbc
