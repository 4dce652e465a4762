#include "connectors/files/type_guess.h"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>
#include <charconv>

#include "connectors/files/cell_parser.h"
#include "connectors/files/format.h"
#include "core/strings.h"
#include "core/time_text.h"

namespace penstock::files {
namespace {

constexpr size_t kWordDigits = 18;  // what 64 bits always hold

}  // namespace

TypeGuess::TypeGuess(std::string column, const FileOptions& options)
    : column_(std::move(column)), options_(options), declared_(find_declared(options, column_)) {
  const bool typed = declared_ != nullptr && declared_->type;
  declared_dates_ = typed && has_date(declared_->type->kind) && options.date_order == DateOrder::unknown;
  if (typed || !options.guess_types) shape_ = Shape::text;
}

void TypeGuess::add(std::string_view value) {
  if (CivilTime time{}; read_iso(value, time) && is_valid(time.date) && time.date.year != 0 && !declared_dates_) {
    return merge(value.size() == 10 ? Shape::date : Shape::timestamp);
  }
  if (note_number(value)) return merge(Shape::number);
  if (equals_ignoring_case(value, "true") || equals_ignoring_case(value, "false")) return merge(Shape::boolean);
  add_quoted(value);
}

void TypeGuess::add_quoted(std::string_view value) { merge(note_date(value)); }

bool TypeGuess::note_number(std::string_view value) {
  const bool negative = value.starts_with('-');
  const std::string_view digits = value.substr(negative ? 1 : 0);
  const size_t whole = count_digits(digits);
  if (whole == 0 || (whole > 1 && digits[0] == '0')) return false;
  size_t scale = 0;
  if (whole < digits.size()) {
    scale = count_digits(digits.substr(whole + 1));
    if (digits[whole] != (options_.decimal_comma ? ',' : '.') || scale == 0 || whole + 1 + scale != digits.size()) {
      return false;
    }
  }
  if (negative && digits.find_first_of("123456789") == std::string_view::npos) return false;

  whole_digits_ = std::max(whole_digits_, whole);
  least_scale_ = std::min(least_scale_, scale);
  most_scale_ = std::max(most_scale_, scale);
  padded_ |= scale > 1 && digits.ends_with('0');
  if (int64_t word = 0; whole > kWordDigits) {
    past_64_bits_ |= std::from_chars(value.begin(), value.end(), word).ec != std::errc();
  }
  return true;
}

TypeGuess::Shape TypeGuess::date_shape(std::string_view year_first) {
  // With points, 2024.1.5 is as likely a version.
  const bool dated =
      count_digits(year_first) == 4 && year_first.size() > 4 && (year_first[4] == '-' || year_first[4] == '/');
  if (!dated || !(std::isdigit(static_cast<unsigned char>(year_first.back())) != 0 || year_first.ends_with('Z')))
    return Shape::text;
  const auto read = DateTimeText::read(year_first);
  if (!read || read->too_fine || !is_valid(read->time.date) || read->time.date.year == 0) return Shape::text;
  const size_t clock = year_first.find(':');
  if (clock == std::string_view::npos) return Shape::date;
  return year_first.find_first_of("Z+-", clock) == std::string_view::npos ? Shape::timestamp : Shape::instant;
}

TypeGuess::Shape TypeGuess::note_date(std::string_view value) {
  const auto date = YearLastDate::read(value);
  if (!date) return declared_dates_ ? Shape::text : date_shape(value);
  year_last_ = true;
  const Shape day_first = date_shape(date->year_first(DateOrder::day_first));
  const Shape month_first = date_shape(date->year_first(DateOrder::month_first));
  if (day_first != month_first) {
    (month_first == Shape::text ? needs_day_first_ : needs_month_first_) = true;
  } else if (day_first != Shape::text && ambiguous_.empty() && to_integer(date->first) != to_integer(date->second)) {
    ambiguous_ = value;
  }
  return std::min(day_first, month_first);
}

// Numbers of differing scales keep their digits as they flow. Where some are padded with zeros, as in 1.1 and 1.10,
// no one scale would keep them apart.
Type TypeGuess::number_type() const {
  if (most_scale_ == 0 && !past_64_bits_) return Type::integer(64);
  const size_t digits = whole_digits_ + most_scale_;
  const bool one_scale = least_scale_ == most_scale_;
  if (digits > kMaxDecimalDigits || (padded_ && !one_scale)) return Type::of(Kind::number);
  return {.kind = one_scale ? Kind::decimal : Kind::number,
          .precision = digits <= kWordDigits ? static_cast<int>(kWordDigits) : kMaxDecimalDigits,
          .scale = static_cast<int>(most_scale_)};
}

Type TypeGuess::guessed_type() const {
  switch (shape_) {
    case Shape::boolean:
      return Type::of(Kind::boolean);
    case Shape::number:
      return number_type();
    case Shape::date:
      return Type::of(Kind::date);
    case Shape::timestamp:
      return Type::of(Kind::timestamp);
    case Shape::instant:
      return Type::of(Kind::instant);
    default:
      return Type::text();
  }
}

DateOrder TypeGuess::date_order() const {
  if (options_.date_order != DateOrder::unknown) return options_.date_order;
  if (needs_day_first_ != needs_month_first_) return needs_day_first_ ? DateOrder::day_first : DateOrder::month_first;
  return needs_day_first_ || !ambiguous_.empty() ? DateOrder::unknown : DateOrder::day_first;
}

bool TypeGuess::is_plain() const {
  const bool plain_date = (shape_ == Shape::date || shape_ == Shape::timestamp) && !year_last_;
  return !open() || plain_date || (shape_ == Shape::number && !options_.decimal_comma);
}

Field TypeGuess::field() const {
  Field field{.name = column_, .type = declared_ != nullptr && declared_->type ? *declared_->type : guessed_type()};
  if (shape_ != Shape::text) field.native.family = kGuessedFamily;
  if (!has_date(field.type.kind)) return field;
  const DateOrder order = date_order();
  set_date_order(field, order);
  if (order != DateOrder::unknown) return field;
  const bool chosen = options_.fields.empty() || declared_ != nullptr;
  if (!chosen) return {.name = column_, .type = Type::text()};
  throw Error(ErrorKind::failed,
              needs_day_first_ ? "some dates are written day first and some month first, and date_order is not set"
                               : fmt::format("the date '{}' is ambiguous, and date_order is not set", ambiguous_))
      .column(column_)
      .hint("set date_order: day_first or month_first, or give the field the type text");
}

}  // namespace penstock::files
