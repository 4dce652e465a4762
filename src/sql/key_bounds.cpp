#include "sql/key_bounds.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/number_text.h"
#include "core/strings.h"
#include "core/time_text.h"
#include "sql/select.h"

namespace penstock {
namespace {

bool is_exact_number(const Type& type) { return type.kind == Kind::integer || type.kind == Kind::decimal; }

// The place of a value on a number line, for the types that have one.
std::optional<Int128> position(const Type& type, const std::string& text) {
  Int128 unscaled = 0;
  if (is_exact_number(type) && read_decimal(text, type.scale, unscaled) == nullptr) return unscaled;
  if (!has_date(type.kind)) return std::nullopt;
  const auto read = DateTimeText::read(text);
  if (!read) return std::nullopt;
  const CivilDate date =
      is_valid(read->time.date) ? read->time.date : CivilDate{std::max<int64_t>(1, read->time.date.year), 1, 1};
  return type.kind == Kind::date ? make_date(date) : make_timestamp(date, read->time.micros_of_day);
}

std::string at_position(const Type& type, Int128 place) {
  char text[kMaxTimeText];
  if (is_exact_number(type)) return {text, write_decimal(text, place, type.scale)};
  const auto value = static_cast<int64_t>(place);
  return {text, type.kind == Kind::date ? write_date(text, value) : write_timestamp(text, value)};
}

// Only a guess, since the collation may order text otherwise: digits, then letters, after the common beginning.
std::string text_between(const std::string& low, const std::string& high, bool is_hex) {
  const std::string_view alphabet =
      std::string_view("0123456789abcdefghijklmnopqrstuvwxyz").substr(0, is_hex ? 16 : 36);
  auto common = static_cast<size_t>(std::ranges::mismatch(low, high).in2 - high.begin());
  while (common > 0 && (high[common] & 0xC0) == 0x80) --common;
  if (is_hex) common -= common % 2;
  const auto rank = [&](const std::string& text, size_t at) {
    return at < text.size() ? alphabet.find(lower(text.substr(at, 1))) : 0;
  };
  const size_t from = rank(low, common), to = rank(high, common);
  if (from == std::string_view::npos || to == std::string_view::npos || to <= from + 1) {
    if (!is_hex)
      return high.substr(0, common) + std::string(first_characters(std::string_view(high).substr(common), 1));
  }
  if (is_hex) {
    const auto byte = [&](const std::string& text) { return rank(text, common) * 16 + rank(text, common + 1); };
    return high.substr(0, common) + fmt::format("{:02x}", (byte(low) + byte(high) + 1) / 2);
  }
  char middle = alphabet[(from + to + 1) / 2];
  if (middle >= 'a' && high[common] < 'a') middle = static_cast<char>(middle - 'a' + 'A');
  return high.substr(0, common) + middle;
}

// A value above `low` and at most `high`.
std::string value_between(const Type& type, const std::string& low, const std::string& high) {
  const auto from = position(type, low), to = position(type, high);
  if (from && to) return at_position(type, std::clamp(*from / 2 + *to / 2 + 1, std::min(*from + 1, *to), *to));
  if (type.kind == Kind::text || type.kind == Kind::binary) return text_between(low, high, type.kind == Kind::binary);
  return high;
}

// Of the key's column that follows `prefix`.
struct Range {
  Names prefix;
  std::string low, high;  // both are in the table
  double rows = 0;
  bool divisible = true;
};

class Bisector {
 public:
  Bisector(SqlSession& session, const Table& table, const Names& key, const RowEstimator& estimate)
      : session_(session), syntax_(session.syntax()), table_(syntax_.name(table.name)), estimate_(estimate) {
    for (const std::string& name : key) key_.push_back(table.fields[require_field(table.fields, name, "the table")]);
  }

  [[nodiscard]] const Field& column(const Range& range) const { return key_[range.prefix.size()]; }

  std::optional<Range> all_with(const Names& prefix, double rows) {
    Range range{.prefix = prefix, .rows = rows};
    const std::string where = prefix.empty() ? "" : " WHERE " + has_prefix(range);
    const TextRow ends = session_
                             .query(fmt::format("SELECT MIN({0}), MAX({0}) FROM {1}{2}",
                                                syntax_.name(column(range).name), table_, where))
                             .at(0);
    if (!ends[0] || !ends[1]) return std::nullopt;
    range.low = *ends[0];
    range.high = *ends[1];
    return range;
  }

  // Shrinks `left` to its lower half and returns the upper.
  std::optional<Range> halve(Range& left) {
    while (left.low == left.high) {
      if (!descend(left)) return std::nullopt;
    }
    const std::string middle = value_between(column(left).type, left.low, left.high);
    const TextRow ends =
        ask_both(extreme("MAX", left, left.low, "<", middle), extreme("MIN", left, middle, "<=", left.high));
    if (!ends[0] || !ends[1] || !is_fit_bound(left, *ends[1])) return std::nullopt;
    Range right{.prefix = left.prefix, .low = *ends[1], .high = left.high};
    left.high = *ends[0];
    const double share = share_of_left(left, right);
    right.rows = left.rows * (1 - share);
    left.rows *= share;
    return right;
  }

 private:
  bool descend(Range& range) {
    if (range.prefix.size() + 1 == key_.size() || !is_fit_bound(range, range.low)) return false;
    Names prefix = range.prefix;
    prefix.push_back(range.low);
    const auto inner = all_with(prefix, range.rows);
    if (!inner || !is_fit_bound(*inner, inner->low)) return false;
    range = *inner;
    return true;
  }

  [[nodiscard]] std::string has_prefix(const Range& range) const {
    return all_equal(syntax_, Schema(key_.begin(), key_.begin() + std::ssize(range.prefix)), range.prefix);
  }
  [[nodiscard]] std::string between(const Range& range, const std::string& low, std::string_view comparison,
                                    const std::string& high) const {
    const Field& field = column(range);
    return fmt::format("{0}{1} >= {2} AND {1} {3} {4}", range.prefix.empty() ? "" : has_prefix(range) + " AND ",
                       syntax_.name(field.name), syntax_.literal(field.type, low), comparison,
                       syntax_.literal(field.type, high));
  }
  [[nodiscard]] std::string extreme(std::string_view function, const Range& range, const std::string& low,
                                    std::string_view comparison, const std::string& high) const {
    return fmt::format("SELECT {}({}) FROM {} WHERE {}", function, syntax_.name(column(range).name), table_,
                       between(range, low, comparison, high));
  }
  TextRow ask_both(const std::string& first, const std::string& second) {
    if (estimate_) return session_.query(fmt::format("SELECT ({}), ({})", first, second)).at(0);
    return {session_.query(first).at(0)[0], session_.query(second).at(0)[0]};
  }
  [[nodiscard]] bool is_fit_bound(const Range& range, const std::string& value) const {
    const auto date = has_date(column(range).type.kind) ? DateTimeText::read(value) : std::nullopt;
    return is_utf8(value) && (!date || is_valid(date->time.date));
  }

  double share_of_left(const Range& left, const Range& right) {
    const auto span = [&](const Range& range) {
      const auto from = position(column(range).type, range.low), to = position(column(range).type, range.high);
      if (from && to) return std::min(left.rows, static_cast<double>(*to) - static_cast<double>(*from) + 1);
      return range.low == range.high ? 1 : left.rows;
    };
    if (!estimate_) return span(left) / (span(left) + span(right));
    const auto rows =
        estimate_({between(left, left.low, "<=", left.high), between(right, right.low, "<=", right.high)});
    return static_cast<double>(rows[0] + 1) / static_cast<double>(rows[0] + rows[1] + 2);
  }

  SqlSession& session_;
  const Syntax& syntax_;
  std::string table_;
  Schema key_;
  const RowEstimator& estimate_;
};

// An integer key with few gaps is cut by arithmetic alone.
std::optional<Bounds> dense_bounds(const Type& type, const Range& whole, size_t count) {
  const auto from = position(type, whole.low), to = position(type, whole.high);
  if (type.bits == 0 || !from || !to || static_cast<double>(*to - *from) > 2 * whole.rows) return std::nullopt;
  const Int128 span = *to - *from + 1;
  const Int128 parts = std::min<Int128>(span, count);
  Bounds bounds;
  for (Int128 part = 1; part < parts; ++part) bounds.push_back({at_position(type, *from + span * part / parts)});
  return bounds;
}

}  // namespace

Bounds bounds_from_sample(const TextRows& sample, size_t count) {
  Bounds bounds;
  for (size_t part = 1; part < count && !sample.empty(); ++part) {
    const TextRow& row = sample[part * sample.size() / count];
    if (!std::ranges::all_of(row, [](const auto& value) { return value && is_utf8(*value); })) continue;
    Names bound;
    for (const auto& value : row) bound.push_back(*value);
    if (bounds.empty() || bounds.back() != bound) bounds.push_back(std::move(bound));
  }
  return bounds;
}

Bisection bisect(SqlSession& session, const Table& table, const Names& key, size_t count,
                 const RowEstimator& estimate) {
  Bisector bisector(session, table, key, estimate);
  const auto whole = bisector.all_with({}, static_cast<double>(std::max<int64_t>(table.rows, 1)));
  if (!whole) return {.even = true};
  if (const auto bounds = dense_bounds(bisector.column(*whole).type, *whole, count)) {
    const bool even = bounds->size() + 1 == count;
    if (even || key.size() == 1) return {.bounds = *bounds, .even = even};
  }

  const double share = whole->rows / static_cast<double>(count);
  const auto open_rows = [](const Range& range) { return range.divisible ? range.rows : -1; };
  std::vector<Range> ranges = {*whole};
  // Cutting off a few outliers takes a step without making a range worth having, hence the spare steps.
  for (size_t step = 0; step < 2 * count + 16; ++step) {
    const auto fullest = std::ranges::max_element(ranges, {}, open_rows);
    if (open_rows(*fullest) <= 1.5 * share) break;
    if (auto right = bisector.halve(*fullest)) {
      ranges.insert(fullest + 1, std::move(*right));
    } else {
      fullest->divisible = false;
    }
  }

  Bisection result{.even = std::ranges::max(ranges, {}, &Range::rows).rows <= 3 * share};
  double gathered = 0;
  for (const Range& range : ranges) {
    if (gathered >= share / 2) {
      result.bounds.emplace_back(range.prefix).push_back(range.low);
      gathered = 0;
    }
    gathered += range.rows;
  }
  return result;
}

bool ranges_overlap(SqlSession& session, const Table& table, const Names& key, const Bounds& bounds) {
  const Syntax& syntax = session.syntax();
  Names inverted;
  for (size_t i = 1; i < bounds.size(); ++i) {
    inverted.push_back(key_at_least(syntax, table, key, bounds[i]) + " AND " +
                       key_below(syntax, table, key, bounds[i - 1]));
  }
  return !inverted.empty() && !session.query(any_row_sql(syntax, table.name, join(inverted, " OR "))).empty();
}

std::vector<Split> splits_between(const Table& table, const Names& key, const Bounds& bounds) {
  if (bounds.empty()) return {Split{}};
  std::vector<Split> splits;
  for (size_t i = 0; i <= bounds.size(); ++i) {
    splits.push_back({.by = Split::By::key,
                      .key = key,
                      .lower = i == 0 ? Names{} : bounds[i - 1],
                      .upper = i == bounds.size() ? Names{} : bounds[i]});
  }
  if (table.fields[require_field(table.fields, key.front(), "the table")].nullable) {
    splits.push_back({.by = Split::By::null_key, .key = key});
  }
  return splits;
}

Names usable_prefix(const Table& table, const Names& key, const std::function<bool(const Field&)>& is_ordered) {
  Names prefix;
  for (const std::string& name : key) {
    const Field& field = table.fields[require_field(table.fields, name, "the table")];
    // Only the first column has a split for NULL.
    if (!is_ordered(field) || (field.nullable && !prefix.empty())) break;
    prefix.push_back(field.name);
  }
  return prefix;
}

}  // namespace penstock
