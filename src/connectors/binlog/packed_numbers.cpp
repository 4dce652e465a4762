#include "connectors/binlog/packed_numbers.h"

#include <fmt/format.h>
#include <algorithm>

#include "connectors/changes/cursor.h"

namespace penstock::binlog {

DecimalFormat::DecimalFormat(int precision, int scale) : scale_(scale) {
  constexpr int kMostDigits = 81;  // of a computed value, which JSON keeps as it is
  if (precision < 1 || precision > kMostDigits || scale < 0 || scale > precision) changes::malformed();
  const auto add = [this](int digits) {
    if (digits == 0) return;
    digits_.at(count_++) = digits;
    size_ += size_of(digits);
  };
  const int whole = precision - scale;
  add(whole % 9);
  for (int i = 0; i < whole / 9 + scale / 9; ++i) add(9);
  add(scale % 9);
}

void DecimalFormat::append_text(const char* stored, Buffer& out) const {
  char text[128] = {'0'};
  char* end = text + 1;
  for_each_group(stored, [&](uint32_t group, int digits) { end = fmt::format_to(end, "{:0{}}", group, digits); });
  const char* point = end - scale_;
  if (is_negative(stored)) out.push('-');
  out.append({std::find_if(std::cbegin(text), point - 1, [](char digit) { return digit != '0'; }), point});
  if (scale_ == 0) return;
  out.push('.');
  out.append({point, static_cast<size_t>(scale_)});
}

}  // namespace penstock::binlog
