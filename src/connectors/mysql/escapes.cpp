#include "connectors/mysql/escapes.h"

#include <algorithm>

namespace penstock::mysql {
namespace {

// How much of `rest` is a comment or a quoted name, in which quotes and backslashes mean nothing; else one byte.
size_t inert_length(std::string_view rest) {
  const auto through = [&](std::string_view end, size_t from) {
    const size_t at = rest.find(end, from);
    return at == std::string_view::npos ? rest.size() : at + end.size();
  };
  if (rest.starts_with('`')) return through("`", 1);
  if (rest.starts_with("/*")) return through("*/", 2);
  if (rest.starts_with('#') || (rest.size() > 2 && rest.starts_with("--") && rest[2] <= ' ')) return through("\n", 1);
  return 1;
}

}  // namespace

char unescape(char letter) {
  const size_t known = std::string_view("0bnrtZ").find(letter);
  return known == std::string_view::npos ? letter : "\0\b\n\r\t\x1A"[known];
}

std::string without_backslash_escapes(std::string_view sql) {
  std::string result;
  char quote = '\0';
  while (!sql.empty()) {
    size_t length = quote == '\0' ? inert_length(sql) : 1;
    if (quote != '\0' && sql.size() > 1 && sql[0] == '\\') {
      length = 2;
      if (sql[1] == '%' || sql[1] == '_') result += '\\';  // these keep their backslash, for LIKE
      result.append(sql[1] == quote ? 2 : 1, unescape(sql[1]));
    } else {
      if (sql[0] == quote) {
        quote = '\0';
      } else if (quote == '\0' && (sql[0] == '\'' || sql[0] == '"')) {
        quote = sql[0];
      }
      result += sql.substr(0, length);
    }
    sql.remove_prefix(length);
  }
  return result;
}

}  // namespace penstock::mysql
