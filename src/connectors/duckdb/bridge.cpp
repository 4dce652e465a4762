#include "connectors/duckdb/bridge.h"

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <limits>
#include <ranges>

#include "core/calendar.h"
#include "core/value_text.h"

namespace penstock::duckdb {
namespace {

static_assert(std::endian::native == std::endian::little);

// Its size and then either all its bytes, padded with zeros, or the first four and their address.
struct WireText {
  uint32_t size;
  char start[12];
};
struct WireInterval {
  int32_t months, days;
  int64_t micros;
};
struct WireList {
  uint64_t first, count;
};

// A UUID is a signed number that sorts as its bytes do.
constexpr UInt128 kUuidSign = UInt128{1} << 127;

// A date or a timestamp. DuckDB counts from 1970, and its infinities are the greatest value and its negative.
template <typename Wire>
struct Moment {
  static constexpr Wire kEnd = std::numeric_limits<Wire>::max();
  static constexpr bool kIsDate = sizeof(Wire) == sizeof(int32_t);
  static constexpr int64_t kEpoch = kIsDate ? kUnixEpochDays : kUnixEpochDays * kMicrosPerDay;

  static bool is_unfit(int64_t value) {
    return (value < (kIsDate ? kEpoch - kEnd + 1 : kEarliestValid) || value >= kEnd + kEpoch) && !is_infinite(value);
  }
  static Wire to_wire(int64_t value) {
    if (is_infinite(value)) [[unlikely]]
      return value > 0 ? kEnd : -kEnd;
    return static_cast<Wire>(value - kEpoch);
  }
};
using Date = Moment<int32_t>;
using Timestamp = Moment<int64_t>;

// Calls `work` with a zero of the type in which DuckDB stores a decimal of so many digits.
template <typename Work>
void with_decimal_storage(int digits, Work work) {
  if (digits <= 4) return work(int16_t{});
  if (digits <= 9) return work(int32_t{});
  digits <= 18 ? work(int64_t{}) : work(Int128{});
}

c::TypeId type_id(Kind kind) {
  switch (kind) {
    case Kind::float32:
    case Kind::float64:
      return c::TypeId::float64;
    case Kind::binary:
      return c::TypeId::blob;
    case Kind::uuid:
      return c::TypeId::uuid;
    case Kind::date:
      return c::TypeId::date;
    case Kind::time:
      return c::TypeId::time;
    case Kind::interval:
      return c::TypeId::interval;
    case Kind::timestamp:
      return c::TypeId::timestamp;
    case Kind::instant:
      return c::TypeId::instant;
    default:
      return layout_of(kind) == Layout::bytes ? c::TypeId::varchar : c::TypeId::bigint;
  }
}

struct Export {
  const Column& column;
  size_t begin, count;
  c::Vector* vector;
  char* out = static_cast<char*>(c::library().vector_data(vector));

  template <typename Stored, typename Convert>
  void each(Convert convert) const {
    const char* in = static_cast<const char*>(column.raw_values()) + begin * sizeof(Stored);
    char* next = out;
    for (const char* end = in + count * sizeof(Stored); in != end; in += sizeof(Stored))
      next = store(next, convert(load<Stored>(in)));
  }

  void bytes() const {
    for (size_t i = 0; i < count; ++i) {
      const std::string_view value = column.bytes(begin + i);
      char* slot = out + i * sizeof(WireText);
      char* start = slot + offsetof(WireText, start);
      store(slot, WireText{.size = static_cast<uint32_t>(value.size())});
      if (value.size() <= sizeof WireText::start) {
        store_bytes(start, value);
      } else {
        store(store(start, load<uint32_t>(value.data())), value.data());
      }
    }
  }

  void vectors() const {
    const c::Library& duck = c::library();
    const std::string_view packed = column.bytes(begin, begin + count);
    duck.list_reserve(vector, packed.size() / sizeof(float));
    duck.list_set_size(vector, packed.size() / sizeof(float));
    store_bytes(static_cast<char*>(duck.vector_data(duck.list_child(vector))), packed);
    for (size_t i = 0; i < count; ++i) {
      store(out + i * sizeof(WireList), WireList{.first = column.bytes(begin, begin + i).size() / sizeof(float),
                                                 .count = column.bytes(begin + i).size() / sizeof(float)});
    }
  }

  void values(const Type& type) const {
    switch (type.kind) {
      case Kind::vector:
        return vectors();
      case Kind::date:
        return each<int64_t>([](int64_t days) { return Date::to_wire(days); });
      case Kind::timestamp:
      case Kind::instant:
        return each<int64_t>([](int64_t micros) { return Timestamp::to_wire(micros); });
      case Kind::uuid:
        return each<UInt128>([](UInt128 bytes) { return std::byteswap(bytes) ^ kUuidSign; });
      case Kind::interval:
        return each<Interval>([](Interval value) { return WireInterval{value.months, value.days, value.micros}; });
      case Kind::decimal:
        return with_decimal_storage(type.precision, [this]<typename Wire>(Wire /*zero*/) {
          each<Int128>([](Int128 unscaled) { return static_cast<Wire>(unscaled); });
        });
      default:
        return column.layout() == Layout::bytes ? bytes() : each<int64_t>([](int64_t word) { return word; });
    }
  }

  void nulls() const {
    if (!column.has_nulls()) return;
    c::library().ensure_validity(vector);
    uint64_t* validity = c::library().vector_validity(vector);
    for (size_t first = 0; first < count; first += 64) {
      uint64_t nulls = 0;
      for (size_t i = first; i < std::min(first + 64, count); ++i)
        nulls |= uint64_t{column.is_null(begin + i)} << i % 64;
      validity[first / 64] = ~nulls;
    }
  }
};

struct Import {
  const Field& field;
  c::Vector* vector;
  size_t begin, count;
  Column& column;
  size_t at;
  std::vector<Fault>& faults;
  Values in{vector};

  // Calls set(row of the vector, row of the column) for each value that is not NULL.
  template <typename Set>
  void each(Set set) const {
    if (!in.has_nulls()) {
      for (size_t i = 0; i < count; ++i) set(begin + i, at + i);
      return;
    }
    for (size_t i = 0; i < count; ++i) in.is_null(begin + i) ? column.set_null(at + i) : set(begin + i, at + i);
  }

  template <typename Wire, typename Convert>
  void convert(Convert to_stored) const {
    each([&](size_t from, size_t row) { column.set(row, to_stored(in.get<Wire>(from))); });
  }

  void fault(size_t row, const char* reason) const {
    column.set_null(row);
    faults.push_back({row, field.name, reason});
  }

  template <typename Wire>
  void moments() const {
    using Limits = Moment<Wire>;
    each([this](size_t from, size_t row) {
      const int64_t value = in.get<Wire>(from);
      if (value == Limits::kEnd || value == -Limits::kEnd) [[unlikely]]
        return column.set(row, value > 0 ? kInfinity : kMinusInfinity);
      if (value < kEarliestValid - Limits::kEpoch) [[unlikely]]
        return fault(row, "the timestamp is more than 250,000 years ago");
      column.set(row, value + Limits::kEpoch);
    });
  }

  void vectors() const {
    const Values floats(c::library().list_child(vector));
    each([&](size_t from, size_t row) {
      const auto list = in.get<WireList>(from);
      const auto is_missing = [&](size_t element) { return floats.is_null(list.first + element); };
      if (floats.has_nulls() && std::ranges::any_of(std::views::iota(uint64_t{0}, list.count), is_missing))
        return fault(row, "an element of the vector is NULL or out of range");
      column.set_bytes(row, {floats.address<float>(list.first), list.count * sizeof(float)});
    });
  }

  void values() const {
    switch (field.type.kind) {
      case Kind::vector:
        return vectors();
      case Kind::date:
        return moments<int32_t>();
      case Kind::timestamp:
      case Kind::instant:
        return moments<int64_t>();
      case Kind::uuid:
        return convert<UInt128>([](UInt128 number) { return std::byteswap(number ^ kUuidSign); });
      case Kind::interval:
        return convert<WireInterval>([](WireInterval wire) { return Interval{wire.micros, wire.days, wire.months}; });
      case Kind::decimal:
        return with_decimal_storage(field.type.precision, [this]<typename Wire>(Wire /*zero*/) {
          convert<Wire>([](Wire unscaled) { return Int128{unscaled}; });
        });
      default:
        if (column.layout() != Layout::bytes) return convert<int64_t>([](int64_t word) { return word; });
        return each([this](size_t from, size_t row) { column.set_bytes(row, in.bytes(from)); });
    }
  }
};

}  // namespace

std::string_view Values::bytes(size_t row) const {
  const char* start = address<WireText>(row) + offsetof(WireText, start);
  const auto size = load<uint32_t>(address<WireText>(row));
  return {size <= sizeof WireText::start ? start : load<const char*>(start + sizeof(uint32_t)), size};
}

c::Owned<c::Type> bridge_type(const Type& type) {
  const c::Library& duck = c::library();
  if (type.kind == Kind::decimal) return c::Owned<c::Type>(duck.create_decimal_type(type.precision, type.scale));
  if (type.kind != Kind::vector) return c::Owned<c::Type>(duck.create_type(type_id(type.kind)));
  return c::Owned<c::Type>(duck.create_list_type(c::Owned<c::Type>(duck.create_type(c::TypeId::float32)).get()));
}

std::vector<Fault> unfit_values(const Schema& fields, std::span<const Column* const> columns, size_t begin,
                                size_t end) {
  std::vector<Fault> faults;
  for (size_t i = 0; i < fields.size(); ++i) {
    const Field& field = fields[i];
    const Column& column = *columns[i];
    const auto look_for = [&]<typename Stored>(Stored /*zero*/, auto is_unfit) {
      for (size_t row = begin; row < end; ++row) {
        if (!is_unfit(column.get<Stored>(row))) [[likely]]
          continue;
        faults.push_back(
            {row, field.name, fmt::format("DuckDB cannot hold the value {}", display_value(field.type, column, row))});
      }
    };
    const Kind kind = field.type.kind;
    if (kind == Kind::decimal) look_for(Int128{}, [](Int128 value) { return value == kDecimalNaN; });
    if (kind == Kind::interval) look_for(Interval{}, [](Interval value) { return is_infinite(value.micros); });
    if (kind == Kind::date) look_for(int64_t{}, [](int64_t days) { return Date::is_unfit(days); });
    if (kind == Kind::timestamp || kind == Kind::instant)
      look_for(int64_t{}, [](int64_t micros) { return Timestamp::is_unfit(micros); });
  }
  return faults;
}

void export_rows(const Type& type, const Column& column, size_t begin, size_t end, c::Vector* vector) {
  const Export rows{column, begin, end - begin, vector};
  rows.values(type);
  rows.nulls();
}

void import_rows(const Schema& fields, c::Chunk* chunk, size_t begin, size_t end, Batch& batch) {
  for (size_t i = 0; i < fields.size(); ++i) {
    c::Vector* vector = c::library().chunk_vector(chunk, i);
    Import{fields[i], vector, begin, end - begin, batch.columns[i], batch.rows, batch.faults}.values();
  }
  batch.rows += end - begin;
}

size_t text_bytes(const Schema& fields, c::Chunk* chunk) {
  const size_t rows = c::library().chunk_size(chunk);
  size_t total = 0;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (layout_of(fields[i].type.kind) != Layout::bytes || fields[i].type.kind == Kind::vector) continue;
    const Values texts(c::library().chunk_vector(chunk, i));
    for (size_t row = 0; row < rows; ++row) total += texts.is_null(row) ? 0 : texts.get<WireText>(row).size;
  }
  return total;
}

}  // namespace penstock::duckdb
