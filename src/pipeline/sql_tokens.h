#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dialect.h"

namespace penstock {

struct SqlToken {
  enum class Is : uint8_t { word, name, text, mark };  // a name is in quotes
  Is is;
  std::string_view written;

  [[nodiscard]] bool is_word(std::string_view word) const;  // ignoring case
  [[nodiscard]] bool is_mark(char mark) const { return is == Is::mark && written[0] == mark; }
  [[nodiscard]] std::string name() const;  // without its quotes
};

// Cuts SQL where the server would, and leaves out comments. Throws on an open quote or comment, and on a comment that
// the server would run.
std::vector<SqlToken> sql_tokens(const Syntax& syntax, std::string_view sql);

// The text from the first token to the last. Servers disagree about comments, so none is left in it.
std::string without_comments(std::span<const SqlToken> tokens);

// Whether `text` stays inside the definition of one column.
bool is_type_name(const Syntax& syntax, std::string_view text);

}  // namespace penstock
