#pragma once

#include <iconv.h>

#include "connectors/odbc/handle.h"
#include "core/batch.h"

namespace penstock::odbc {

// The values of one column for one execution: an array of equal slots, and an array of their lengths.
class Parameter {
 public:
  Parameter(const Product& product, Field field);

  // The most bytes that a row's slot needs.
  [[nodiscard]] size_t width_of(const Column& column, size_t row) const {
    return column.layout() == Layout::bytes ? (column.bytes(row).size() + 1) * unit_ : fixed_width_;
  }
  // Makes slots for `rows` values. True if they have moved, and so must be bound again.
  bool reserve(size_t rows, size_t width);
  // Fills the slots from rows [begin, end). Throws, with the row counted from `begin`, for a value that the column
  // would change.
  void set(const Column& column, size_t begin, size_t end);
  // Binds a marker to the slots from `row` on.
  SQLRETURN bind(SQLHSTMT statement, size_t marker, size_t row);

 private:
  template <typename Encode>
  void encode(const Column& column, size_t begin, size_t end, Encode value);
  void check(const Column& column, size_t begin, size_t end) const;
  [[nodiscard]] const char* problem_with(const Column& column, size_t row) const;
  [[nodiscard]] bool has_characters(std::string_view text) const;
  [[nodiscard]] std::pair<SQLSMALLINT, SQLULEN> sql_type() const;

  const Product& product_;
  Field field_;
  const TypeRule& rule_;
  SQLSMALLINT c_type_;
  size_t unit_, fixed_width_;
  std::unique_ptr<void, decltype(&iconv_close)> charset_{nullptr, iconv_close};
  size_t width_ = 0;
  Buffer slots_, text_;
  std::vector<SQLLEN> lengths_;
};

}  // namespace penstock::odbc
