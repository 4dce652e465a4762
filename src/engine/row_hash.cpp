#include "engine/row_hash.h"

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/number_text.h"
#include "core/strings.h"

namespace penstock {
namespace {

// One-to-one in each argument, so two rows that differ in a single word never collide.
uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (std::rotl(hash, 27) ^ value) * 0x9E3779B97F4A7C15;
  hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93;
  return (hash ^ hash >> 29) + 1;
}

uint64_t hash_number(std::string_view text) {
  const auto numeral = Numeral::read(text);
  if (!numeral) return hash_bytes(text);
  const Numeral::Span span = numeral->span();
  uint64_t hash = mix(numeral->negative && span != Numeral::Span{} ? 1 : 2, span.last);
  for (int64_t power = span.last; power < span.above; ++power) hash = mix(hash, numeral->digit(power));
  return hash;
}

// The parser's events, so that numbers keep all their digits.
class JsonHasher {
 public:
  static uint64_t hash(std::string_view text) {
    JsonHasher hasher;
    return nlohmann::json::sax_parse(text, &hasher) ? hasher.open_.front().hash : hash_bytes(text);
  }

  bool null() { return add(1); }
  bool boolean(bool value) { return add(value ? 2 : 3); }
  bool number_integer(int64_t value) { return add(hash_number(std::to_string(value))); }
  bool number_unsigned(uint64_t value) { return add(hash_number(std::to_string(value))); }
  bool number_float(double /*rounded*/, const std::string& text) { return add(hash_number(text)); }
  bool string(const std::string& value) { return add(hash_bytes(value)); }
  static bool binary(const nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_object(size_t /*size*/) { return open({.hash = 4, .is_object = true}); }
  bool start_array(size_t /*size*/) { return open({.hash = 5}); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(const std::string& name) {
    open_.back().key = hash_bytes(name);
    return true;
  }
  static bool parse_error(size_t /*at*/, const std::string& /*token*/, const std::exception& /*error*/) {
    return false;
  }

 private:
  struct Container {
    uint64_t hash = 0, key = 0;
    bool is_object = false;
  };
  bool add(uint64_t value) {
    Container& parent = open_.back();
    parent.hash = parent.is_object ? parent.hash + mix(parent.key, value) : mix(parent.hash, value);
    return true;
  }
  bool open(Container container) {
    open_.push_back(container);
    return true;
  }
  bool close() {
    const uint64_t hash = open_.back().hash;
    open_.pop_back();
    return add(hash);
  }

  std::vector<Container> open_ = {{}};
};

uint64_t hash_members(std::string_view set) {
  uint64_t hash = 0;
  for (const std::string_view member : split(set, ',')) hash += hash_bytes(member);
  return hash;
}

}  // namespace

void hash_column(const Type& type, const Column& column, std::span<uint64_t> hashes) {
  const auto each = [&](auto hash_of) {
    constexpr uint64_t kNull = 0xA5C3'1E77'0B94'D26F;
    for (size_t row = 0; row < hashes.size(); ++row)
      hashes[row] = column.is_null(row) ? mix(mix(hashes[row], kNull), 0) : mix(hashes[row], hash_of(row));
  };
  if (type.kind == Kind::float32 || type.kind == Kind::float64) {
    // Every NaN is one value, and MySQL has no minus zero.
    each([&](size_t row) {
      return std::isnan(column.get<double>(row)) ? 1 : std::bit_cast<uint64_t>(column.get<double>(row) + 0.0);
    });
  } else if (column.layout() == Layout::word) {
    each([&](size_t row) { return column.get<uint64_t>(row); });
  } else if (column.layout() == Layout::wide) {
    each([&](size_t row) { return mix(column.get<uint64_t>(2 * row), column.get<uint64_t>(2 * row + 1)); });
  } else if (type.kind == Kind::number) {
    each([&](size_t row) { return hash_number(column.bytes(row)); });
  } else if (type.kind == Kind::json) {
    each([&](size_t row) { return JsonHasher::hash(column.bytes(row)); });
  } else {
    each([&](size_t row) { return type.is_set ? hash_members(column.bytes(row)) : hash_bytes(column.bytes(row)); });
  }
}

}  // namespace penstock
