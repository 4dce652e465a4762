#include "core/cast.h"

#include <fmt/format.h>

#include "core/calendar.h"
#include "core/escape.h"
#include "core/number_text.h"
#include "core/value_text.h"
#include "core/vectors.h"

namespace penstock {
namespace {

// Kinds in one group differ only in the values they allow.
Kind storage_group(Kind kind) {
  switch (kind) {
    case Kind::json:
      return Kind::text;
    case Kind::time:
      return Kind::duration;
    case Kind::instant:
      return Kind::timestamp;
    default:
      return kind;
  }
}

const char* rescale(Int128& value, int digits) {
  if (value == kDecimalNaN || digits == 0) return nullptr;
  if (digits > 0) return __builtin_mul_overflow(value, kPowersOfTen[digits], &value) ? "is out of range" : nullptr;
  if (value % kPowersOfTen[-digits] != 0) return "would be rounded";
  value /= kPowersOfTen[-digits];
  return nullptr;
}

struct Cast {
  const Type& from;
  const Column& in;
  size_t rows;
  const Field& to;
  Column& out;
  std::vector<Fault>& faults;

  // `convert` sets one row and returns nullptr, or returns the problem.
  template <typename Convert>
  void each(Convert convert) const {
    for (size_t row = 0; row < rows; ++row) {
      if (in.is_null(row)) {
        out.set_null(row);
      } else if (const char* problem = convert(row)) [[unlikely]] {
        faults.push_back(value_fault(from, in, row, problem, to));
        out.set_null(row);
      }
    }
  }

  template <typename From, typename To>
  void between_exact_numbers() const {
    each([this](size_t row) -> const char* {
      Int128 value = in.get<From>(row);
      if (const char* problem = rescale(value, to.type.scale - from.scale)) return problem;
      if (static_cast<To>(value) != value) return "is out of range";
      out.set(row, static_cast<To>(value));
      return nullptr;
    });
  }

  void date_to_timestamp() const {
    each([this](size_t row) -> const char* {
      auto value = in.get<int64_t>(row);
      const bool special = is_infinite(value) || is_invalid_date(value);
      if (!special && __builtin_mul_overflow(value, kMicrosPerDay, &value)) return "is out of range";
      out.set(row, value);
      return nullptr;
    });
  }

  void timestamp_to_date() const {
    each([this](size_t row) -> const char* {
      auto value = in.get<int64_t>(row);
      if (!is_infinite(value)) {
        const CivilTime time = split_timestamp(value);
        if (time.micros_of_day != 0) return "would lose its time of day";
        if (!is_invalid_date(value)) value /= kMicrosPerDay;
      }
      out.set(row, value);
      return nullptr;
    });
  }

  void binary_to_uuid() const {
    each([this](size_t row) -> const char* {
      if (in.bytes(row).size() != sizeof(Uuid)) return parser_for(Kind::uuid)(to.type, in.bytes(row), out, row);
      out.set(row, load<Uuid>(in.bytes(row).data()));
      return nullptr;
    });
  }

  void binary_to_hex() const {
    each([this](size_t row) -> const char* {
      append_hex(in.bytes(row), out.heap());
      out.end_bytes(row);
      return nullptr;
    });
  }

  void uuid_to_binary() const {
    each([this](size_t row) -> const char* {
      const auto uuid = in.get<Uuid>(row);
      out.set_bytes(row, {reinterpret_cast<const char*>(uuid.bytes), sizeof uuid});
      return nullptr;
    });
  }

  void integer_to_bit_string() const {
    each([this](size_t row) -> const char* {
      const Int128 value = from.kind == Kind::decimal ? in.get<Int128>(row) : in.get<int64_t>(row);
      const std::string digits = fmt::format("{:0{}b}", static_cast<uint64_t>(value), to.limits.bit_string);
      if (value < 0 || std::ssize(digits) > to.limits.bit_string) return "is out of range";
      out.set_bytes(row, digits);
      return nullptr;
    });
  }

  void binary_to_vector() const {
    each([this](size_t row) { return unpack_vector(to.type, in.bytes(row), out, row); });
  }

  // Text is exact for every kind, so it serves for all the rarer pairs.
  void through_text(Kind read_as) const {
    const Formatter format = formatter_for(read_as);
    const Parser parse = parser_for(to.type.kind);
    Buffer text;
    each([&](size_t row) {
      if (in.layout() == Layout::bytes && read_as != Kind::vector) return parse(to.type, in.bytes(row), out, row);
      text.clear();
      format(from, in, row, text);
      return parse(to.type, text.view(), out, row);
    });
  }
};

}  // namespace

bool same_storage(const Type& from, const Type& to) {
  if (from.kind == Kind::boolean && to.kind == Kind::integer) return true;
  if (layout_of(from.kind) == Layout::bytes && to.kind == Kind::binary) return true;
  if (from.kind == Kind::number && to.kind == Kind::text) return true;
  if (from.kind == Kind::vector && from.element != to.element) return false;
  return storage_group(from.kind) == storage_group(to.kind) && (from.kind != Kind::decimal || from.scale == to.scale);
}

void cast_column(const Type& from, const Column& in, size_t rows, const Field& to, Column& out,
                 std::vector<Fault>& faults) {
  const Cast cast{from, in, rows, to, out, faults};
  const auto is = [&](Kind source, Kind target) {
    return storage_group(from.kind) == source && storage_group(to.type.kind) == target;
  };
  if (same_storage(from, to.type)) {
    out.copy_rows(0, in, 0, rows);
  } else if (is(Kind::integer, Kind::decimal)) {
    cast.between_exact_numbers<int64_t, Int128>();
  } else if (is(Kind::decimal, Kind::integer)) {
    cast.between_exact_numbers<Int128, int64_t>();
  } else if (is(Kind::decimal, Kind::decimal)) {
    cast.between_exact_numbers<Int128, Int128>();
  } else if (is(Kind::date, Kind::timestamp)) {
    cast.date_to_timestamp();
  } else if (is(Kind::timestamp, Kind::date)) {
    cast.timestamp_to_date();
  } else if (is(Kind::binary, Kind::uuid)) {
    cast.binary_to_uuid();
  } else if (is(Kind::binary, Kind::vector)) {
    cast.binary_to_vector();
  } else if (is(Kind::binary, Kind::text) && to.limits.binary_as_hex) {
    cast.binary_to_hex();
  } else if (is(Kind::uuid, Kind::binary)) {
    cast.uuid_to_binary();
  } else if (to.limits.bit_string != 0 && from.bits != 0) {
    cast.integer_to_bit_string();
  } else {
    cast.through_text(from.kind == Kind::boolean && is_numeric(to.type.kind) ? Kind::integer : from.kind);
  }
}

Fault value_fault(const Type& type, const Column& column, size_t row, std::string_view problem, const Field& target) {
  const std::string wanted = target.native.name.empty() ? to_string(target.type) : target.native.name;
  return {.row = row,
          .column = target.name,
          .reason = fmt::format("value {} {} (the column is {})", display_value(type, column, row), problem, wanted)};
}

}  // namespace penstock
