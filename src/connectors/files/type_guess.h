#pragma once

#include <string>
#include <string_view>

#include "core/file_options.h"

namespace penstock::files {

// Finds the type of a column from all of its values. A value counts as a number only if it is spelled as that number
// prints, so 00123, +1 and 1e5 are text, and one such value makes the whole column text.
class TypeGuess {
 public:
  TypeGuess(std::string column, const FileOptions& options);

  // False once no further value can change the outcome.
  [[nodiscard]] bool open() const { return shape_ != Shape::text || declared_dates_; }
  void add(std::string_view value);
  void add_quoted(std::string_view value);  // known to be no number: a JSON string

  // Whether all values so far, and there are some, are spelled as any parser takes them.
  [[nodiscard]] bool is_plain() const;
  void leave_as_text() { shape_ = Shape::text; }

  // Throws if the column has dates that can be read two ways.
  [[nodiscard]] Field field() const;

 private:
  enum class Shape : uint8_t { none, boolean, number, date, timestamp, instant, text };

  void merge(Shape shape) { shape_ = shape_ == Shape::none || shape_ == shape ? shape : Shape::text; }
  bool note_number(std::string_view value);
  Shape note_date(std::string_view value);
  static Shape date_shape(std::string_view year_first);
  [[nodiscard]] Type number_type() const;
  [[nodiscard]] Type guessed_type() const;
  [[nodiscard]] DateOrder date_order() const;

  std::string column_;
  const FileOptions& options_;
  const FileField* declared_;
  bool declared_dates_;
  Shape shape_ = Shape::none;

  size_t whole_digits_ = 0, least_scale_ = SIZE_MAX, most_scale_ = 0;
  bool past_64_bits_ = false;
  bool padded_ = false;  // a fraction such as .10

  bool year_last_ = false, needs_day_first_ = false, needs_month_first_ = false;
  std::string ambiguous_;  // a value that is a different date in each order
};

}  // namespace penstock::files
