#include "connectors/files/cell_parser.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/cast.h"
#include "core/strings.h"
#include "core/time_text.h"

namespace penstock::files {

std::optional<YearLastDate> YearLastDate::read(std::string_view text) {
  if (count_digits(text.substr(0, 3)) == 3) return std::nullopt;
  YearLastDate date;
  for (std::string_view* part : {&date.first, &date.second}) {
    *part = take_digits(text);
    if (part->empty() || part->size() > 2 || text.find_first_of("/.-") != 0) return std::nullopt;
    text.remove_prefix(1);
  }
  date.year = take_digits(text);
  date.rest = text;
  return date.year.size() == 4 ? std::optional(date) : std::nullopt;
}

std::string YearLastDate::year_first(DateOrder order) const {
  const bool day_first = order == DateOrder::day_first;
  return fmt::format("{}-{}-{}{}", year, day_first ? second : first, day_first ? first : second, rest);
}

void set_date_order(Field& field, DateOrder order) { field.native.id = std::to_underlying(order); }

CellParser::CellParser(Field field, bool decimal_comma)
    : field_(std::move(field)),
      parser_(parser_for(field_.type.kind)),
      decimal_comma_(decimal_comma && is_numeric(field_.type.kind)) {}

const char* CellParser::try_parse(std::string_view text, Column& column, size_t row) {
  if (decimal_comma_) {
    if (text.contains('.')) return "has a point, but decimal_comma is set";
    respelled_ = text;
    std::ranges::replace(respelled_, ',', '.');
    text = respelled_;
  } else if (const auto date = has_date(field_.type.kind) ? YearLastDate::read(text) : std::nullopt) {
    const auto order = static_cast<DateOrder>(field_.native.id);
    if (order == DateOrder::unknown) return "needs date_order: day_first or month_first";
    respelled_ = date->year_first(order);
    const char* problem = parser_(field_.type, respelled_, column, row);
    const bool misread = problem != nullptr && !DateTimeText::read(respelled_);
    if (!misread) return problem;
    return order == DateOrder::day_first ? "is not a date written day first" : "is not a date written month first";
  }
  return parser_(field_.type, text, column, row);
}

void CellParser::parse(std::string_view text, Column& column, size_t row, std::vector<Fault>& faults) {
  const char* problem = try_parse(text, column, row);
  if (problem == nullptr) [[likely]] {
    return;
  }
  column.set_null(row);
  Column shown;
  shown.reset(Layout::bytes, 1);
  shown.set_bytes(0, text);
  faults.emplace_back(value_fault(Type::text(), shown, 0, problem, field_)).row = row;
}

}  // namespace penstock::files
