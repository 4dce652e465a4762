#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/types.h"

namespace penstock::binlog {

// What decides how a session's SQL is read.
struct Spelling {
  static constexpr uint64_t kRealAsFloat = 1, kAnsiQuotes = 4, kNoBackslashEscapes = 1 << 20, kStrict = 3 << 21;

  bool mariadb = false;
  uint64_t sql_mode = 0;
  std::string space;  // of tables that are named without one
};

// The words of a statement that a server has accepted, so nothing here reports a mistake. Copy it to look ahead.
class Tokens {
 public:
  Tokens(std::string_view sql, Spelling spelling) : rest_(sql), spelling_(std::move(spelling)) { advance(); }

  [[nodiscard]] const Spelling& spelling() const { return spelling_; }
  [[nodiscard]] bool done() const { return kind_ == Kind::end; }
  [[nodiscard]] bool at_name() const { return kind_ == Kind::word || kind_ == Kind::quoted_name; }
  [[nodiscard]] bool at_string() const { return kind_ == Kind::string; }
  // A keyword in any case, or a sign; never something in quotes.
  [[nodiscard]] bool at(std::string_view word) const;
  [[nodiscard]] bool at_any(std::initializer_list<std::string_view> words) const;
  // At the comma or parenthesis after an item of a list, or at the end.
  [[nodiscard]] bool at_item_end() const { return done() || at_any({",", ")", ";"}); }

  // Takes these words if they all come next.
  template <typename... Words>
  bool take(std::string_view first, Words... others) {
    if (!at(first)) return false;
    Tokens ahead = *this;
    ahead.advance();
    if (!(ahead.take(others) && ...)) return false;
    *this = std::move(ahead);
    return true;
  }
  bool take_any(std::initializer_list<std::string_view> words);
  std::string text();  // takes a token, and gives it without its quotes
  TableName table();

  void skip();  // a token, or all that is in parentheses
  void skip_item();

 private:
  enum class Kind : uint8_t { end, word, quoted_name, string, sign };
  void advance();
  void skip_blanks();
  void read_quoted();

  std::string_view rest_;
  Spelling spelling_;
  bool in_version_comment_ = false;
  Kind kind_ = Kind::end;
  std::string text_;
};

}  // namespace penstock::binlog
