#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/file_options.h"
#include "core/value_text.h"

namespace penstock::files {

// A date such as 01/02/2024, 1.2.2024 or 1-2-2024, with whatever follows it.
struct YearLastDate {
  std::string_view first, second, year, rest;

  static std::optional<YearLastDate> read(std::string_view text);
  [[nodiscard]] std::string year_first(DateOrder order) const;
};

// A field remembers the order in which its file writes dates.
void set_date_order(Field& field, DateOrder order);

// Turns text, as a file spells it, into exact values of one field.
class CellParser {
 public:
  CellParser(Field field, bool decimal_comma);

  // Sets the row. Text that is no exact value of the type gives NULL and a fault.
  void parse(std::string_view text, Column& column, size_t row, std::vector<Fault>& faults);

 private:
  const char* try_parse(std::string_view text, Column& column, size_t row);

  Field field_;
  Parser parser_;
  bool decimal_comma_;
  std::string respelled_;
};

}  // namespace penstock::files
