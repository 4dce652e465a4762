#include "stream/accumulator.h"

#include <cmath>

#include "stream/stored_rows.h"

namespace penstock::stream {
namespace {

template <typename T>
void append(Buffer& out, T value) {
  out.end_at(store(out.room(sizeof value), value));
}

template <typename T>
T take(std::string_view& bytes) {
  const T value = load<T>(bytes.data());
  bytes.remove_prefix(sizeof value);
  return value;
}

Error overflow() { return {ErrorKind::failed, "a sum has outgrown its type"}; }

}  // namespace

void ExactSum::add(double value, int sign) {
  if (!std::isfinite(value)) {
    others_.at(std::isnan(value) ? 0 : value > 0 ? 1 : 2) += sign;
    return;
  }
  value *= sign;
  size_t kept = 0;
  for (double part : parts_) {
    if (std::abs(value) < std::abs(part)) std::swap(value, part);
    const double rounded = value + part, lost = part - (rounded - value);
    if (lost != 0) parts_[kept++] = lost;
    value = rounded;
  }
  if (!std::isfinite(value)) throw overflow();
  parts_.resize(kept);
  if (value != 0) parts_.push_back(value);
}

double ExactSum::value() const {
  const auto [nans, highs, lows] = others_;
  if (nans > 0 || (highs > 0 && lows > 0)) return std::numeric_limits<double>::quiet_NaN();
  if (highs > 0 || lows > 0) return highs > 0 ? HUGE_VAL : -HUGE_VAL;
  return static_cast<double>(std::ranges::fold_left(parts_, 0.0L, std::plus()));
}

void ExactSum::save(Buffer& out) const {
  append(out, others_);
  append(out, static_cast<uint16_t>(parts_.size()));
  for (const double part : parts_) append(out, part);
}

std::string_view ExactSum::load_from(std::string_view bytes) {
  others_ = take<decltype(others_)>(bytes);
  parts_.resize(take<uint16_t>(bytes));
  for (double& part : parts_) part = take<double>(bytes);
  return bytes;
}

Accumulator::Accumulator(const transforms::AggregatePart& part, const Schema& input, const std::string& step)
    : function_(part.function),
      is_distinct_(part.is_distinct),
      column_(require_field(input, part.name, "the row")),
      kind_(input[column_].type.kind),
      result_{.name = part.name, .type = input[column_].type},
      prefix_(key_prefix(part.name + step)) {
  const bool adds = function_ == Function::sum || function_ == Function::avg;
  const bool can_add = is_float() || kind_ == Kind::integer || kind_ == Kind::boolean ||
                       (kind_ == Kind::decimal && function_ == Function::sum);
  if (adds ? !can_add : (is_extreme() || is_distinct_) && (kind_ == Kind::interval || kind_ == Kind::number)) {
    throw Error(ErrorKind::invalid,
                "a stream cannot keep this aggregate of a value of type " + to_string(result_.type));
  }
  if (function_ == Function::count) result_.type = Type::integer(64);
  if (adds) {
    result_.type = is_float() || function_ == Function::avg
                       ? Type::of(Kind::float64)
                       : Type::decimal(kMaxDecimalDigits, kind_ == Kind::decimal ? result_.type.scale : 0);
  }
}

void Accumulator::add(State& state, const std::string& group, Tally& tally, const Batch& batch, size_t row, int sign) {
  const Column& column = batch.columns[column_];
  if (column.is_null(row)) return;
  if (is_extreme() || is_distinct_) {
    std::string value;
    append_ordered(kind_, column, row, value);
    if (function_ == Function::max) std::ranges::for_each(value, [](char& byte) { byte = static_cast<char>(~byte); });
    const std::string key = prefix_ + group + value;
    const auto stored = state.get(key);
    const uint32_t had = stored ? Counted::read(*stored).count : 0;
    packed_.clear();
    if (is_extreme()) pack_row(batch, {&column_, 1}, row, packed_);
    Counted{had + sign, packed_.view()}.save(state, key, scratch_);
    if (had != (sign > 0 ? 0U : 1U)) return;  // the set of values stays as it is
    if (is_extreme() && sign < 0) tally.is_stale |= value == tally.extreme.key;
    if (is_extreme() && sign > 0 && (tally.extreme.key.empty() || value <= tally.extreme.key)) {
      tally.extreme = {.key = value, .value = std::string(packed_.view())};
      tally.is_stale = false;
    }
  }
  tally.count += sign;
  if (function_ == Function::sum || function_ == Function::avg) add_to_sum(tally, column, row, sign);
}

void Accumulator::add_to_sum(Tally& tally, const Column& column, size_t row, int sign) const {
  if (is_float()) return tally.float_sum.add(column.get<double>(row), sign);
  const Int128 value = kind_ == Kind::decimal ? column.get<Int128>(row) : column.get<int64_t>(row);
  if (__builtin_add_overflow(tally.sum, value * sign, &tally.sum)) throw overflow();
}

void Accumulator::settle(State& state, const std::string& group, Tally& tally) const {
  if (!std::exchange(tally.is_stale, false)) return;
  const std::string prefix = prefix_ + group;
  const auto next = state.scan(prefix, prefix + tally.extreme.key, 1);
  tally.extreme = {};
  if (!next.empty())
    tally.extreme = {next.front().key.substr(prefix.size()), std::string(Counted::read(next.front().value).bytes)};
}

void Accumulator::put(const Tally& tally, Batch& batch, size_t column, size_t row) const {
  Column& out = batch.columns[column];
  if (function_ == Function::count) return out.set(row, tally.count);
  if (tally.count == 0) return out.set_null(row);
  if (is_extreme()) return void(unpack_row(tally.extreme.value, {&column, 1}, row, batch));
  if (function_ == Function::sum) return is_float() ? out.set(row, tally.float_sum.value()) : out.set(row, tally.sum);
  // In the same precision as DuckDB, so that a batch run gives the same bits.
  out.set(row, is_float()
                   ? tally.float_sum.value() / static_cast<double>(tally.count)
                   : static_cast<double>(static_cast<long double>(tally.sum) / static_cast<long double>(tally.count)));
}

void Accumulator::save(const Tally& tally, Buffer& out) const {
  append(out, tally.count);
  if (function_ == Function::count) return;
  if (!is_extreme()) return is_float() ? tally.float_sum.save(out) : append(out, tally.sum);
  for (const std::string* bytes : {&tally.extreme.key, &tally.extreme.value}) {
    append(out, static_cast<uint32_t>(bytes->size()));
    out.append(*bytes);
  }
}

std::string_view Accumulator::load_from(std::string_view bytes, Tally& tally) const {
  tally.count = take<int64_t>(bytes);
  if (function_ == Function::count) return bytes;
  if (!is_extreme() && is_float()) return tally.float_sum.load_from(bytes);
  if (!is_extreme()) {
    tally.sum = take<Int128>(bytes);
    return bytes;
  }
  for (std::string* text : {&tally.extreme.key, &tally.extreme.value}) {
    const auto size = take<uint32_t>(bytes);
    *text = bytes.substr(0, size);
    bytes.remove_prefix(size);
  }
  return bytes;
}

}  // namespace penstock::stream
