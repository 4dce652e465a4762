#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/types.h"

// Arrays, ranges and records travel as text. This takes that text apart.
namespace penstock {

class NestedText {
 public:
  using Member = std::optional<std::string_view>;  // nothing for NULL, or for a range without that bound

  // Each of these is false if the text is no such value.
  // An array as PostgreSQL, JSON or DuckDB writes it. The members of inner arrays are listed in their place.
  bool read_array(std::string_view text);
  bool read_record(std::string_view text);  // or a range
  bool read_ranges(std::string_view text);  // a multirange: every bound

  // Of the last text read, which they may point into.
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] bool has_inner_arrays() const { return has_inner_arrays_; }

 private:
  void start(std::string_view text);
  bool take(char wanted);
  bool take_array(int depth, bool is_postgres);
  bool take_element(bool is_postgres);
  bool take_quoted(bool is_json);
  bool take_record();

  std::string_view rest_;
  std::vector<Member> members_;
  std::deque<std::string> unescaped_;
  bool has_inner_arrays_ = false;
};

}  // namespace penstock
