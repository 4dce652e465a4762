#include "connectors/binlog/tokens.h"

#include <algorithm>

#include "connectors/mysql/escapes.h"
#include "core/strings.h"

namespace penstock::binlog {
namespace {

bool is_blank(char c) { return static_cast<uint8_t>(c) <= ' '; }

bool is_word_part(char c) {
  return static_cast<uint8_t>(c) >= 0x80 || c == '_' || c == '$' || (c >= '0' && c <= '9') ||
         ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

void skip_past(std::string_view& text, std::string_view end, size_t from) {
  const size_t at = text.find(end, from);
  text.remove_prefix(at == std::string_view::npos ? text.size() : at + end.size());
}

}  // namespace

bool Tokens::at(std::string_view word) const {
  return (kind_ == Kind::word || kind_ == Kind::sign) && equals_ignoring_case(text_, word);
}

bool Tokens::at_any(std::initializer_list<std::string_view> words) const {
  return std::ranges::any_of(words, [this](std::string_view word) { return at(word); });
}

bool Tokens::take_any(std::initializer_list<std::string_view> words) {
  const bool found = at_any(words);
  if (found) advance();
  return found;
}

std::string Tokens::text() {
  std::string taken = std::move(text_);
  advance();
  return taken;
}

TableName Tokens::table() {
  take(".");
  std::string first = text();
  if (!take(".")) return {spelling_.space, std::move(first)};
  return {std::move(first), text()};
}

void Tokens::skip() {
  int64_t depth = 0;
  do {
    depth += (at("(") ? 1 : 0) - (at(")") ? 1 : 0);
    advance();
  } while (depth > 0 && !done());
}

void Tokens::skip_item() {
  while (!at_item_end()) skip();
}

void Tokens::advance() {
  skip_blanks();
  text_.clear();
  if (rest_.empty()) {
    kind_ = Kind::end;
  } else if (rest_[0] == '`' || rest_[0] == '"' || rest_[0] == '\'') {
    read_quoted();
  } else {
    const size_t size = std::ranges::find_if_not(rest_, is_word_part) - rest_.begin();
    kind_ = size == 0 ? Kind::sign : Kind::word;
    text_ = rest_.substr(0, std::max<size_t>(size, 1));
    rest_.remove_prefix(text_.size());
  }
}

void Tokens::skip_blanks() {
  while (!rest_.empty()) {
    if (is_blank(rest_[0])) {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with("/*!") || (spelling_.mariadb && rest_.starts_with("/*M!"))) {
      // A server logs such a comment as a plain one if it did not run what is inside.
      skip_past(rest_, "!", 0);
      if (count_digits(rest_) >= 5) rest_.remove_prefix(std::min<size_t>(count_digits(rest_), 6));
      in_version_comment_ = true;
    } else if (in_version_comment_ && rest_.starts_with("*/")) {
      rest_.remove_prefix(2);
      in_version_comment_ = false;
    } else if (rest_.starts_with("/*")) {
      skip_past(rest_, "*/", 2);
    } else if (rest_[0] == '#' || (rest_.starts_with("--") && (rest_.size() == 2 || is_blank(rest_[2])))) {
      skip_past(rest_, "\n", 1);
    } else {
      return;
    }
  }
}

void Tokens::read_quoted() {
  const char quote = rest_[0];
  const bool is_name = quote == '`' || (quote == '"' && (spelling_.sql_mode & Spelling::kAnsiQuotes) != 0);
  const bool has_escapes = !is_name && (spelling_.sql_mode & Spelling::kNoBackslashEscapes) == 0;
  kind_ = is_name ? Kind::quoted_name : Kind::string;
  size_t at = 1;
  for (; at < rest_.size(); ++at) {
    const bool has_next = at + 1 < rest_.size();
    if (rest_[at] == '\\' && has_escapes && has_next) {
      ++at;
      if (rest_[at] == '%' || rest_[at] == '_') text_ += '\\';
      text_ += mysql::unescape(rest_[at]);
    } else if (rest_[at] != quote) {
      text_ += rest_[at];
    } else if (has_next && rest_[at + 1] == quote) {
      text_ += rest_[++at];
    } else {
      break;
    }
  }
  rest_.remove_prefix(std::min(at + 1, rest_.size()));
}

}  // namespace penstock::binlog
