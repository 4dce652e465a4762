#include "core/vectors.h"

#include <fast_float/fast_float.h>
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/float_scan.h"
#include "core/number_text.h"
#include "core/strings.h"

namespace penstock {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr const char* kNoList = "is not a list of numbers such as [0.5,-1]";
constexpr const char* kOutOfRange = "has an element that is out of range";

struct SparseEntry {
  uint32_t index;
  float value;
};

constexpr int bits_of(Element element) {
  constexpr int kBits[] = {32, 16, 16, 8, 1, 64};
  return kBits[std::to_underlying(element)];
}

float widen_bfloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

// To the nearest, and ties to even.
uint16_t round_to_bfloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return static_cast<uint16_t>((std::isnan(value) ? bits : bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

// A place in a text. Spaces are passed over.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  bool take(char wanted) {
    skip_spaces();
    const bool found = at_ != end_ && *at_ == wanted;
    at_ += found ? 1 : 0;
    return found;
  }
  bool at_end() {
    skip_spaces();
    return at_ == end_;
  }

  template <typename Number>
  const char* take_number(Number& value) {
    skip_spaces();
    const auto [next, error] = fast_float::from_chars(at_, end_, value);
    if (error == std::errc::invalid_argument) [[unlikely]]
      return kNoList;
    at_ = next;
    // A float that is too small is rounded, to zero.
    const bool overflows = error != std::errc() && (std::is_integral_v<Number> || value != 0);
    return overflows ? kOutOfRange : nullptr;
  }

  // Packs as many of the usual floats, each with the comma after it, as come next.
  char* take_small_floats(char* out) {
    const char* at = at_;
    for (const char* const end = end_; end - at > kBytesScanned;) {
      const auto* comma = static_cast<const char*>(std::memchr(at, ',', end - at));
      float value = 0;
      if (comma == nullptr || !scan_small_float(at + (*at == ' ' ? 1 : 0), comma, value)) break;
      out = store(out, value);
      at = comma + 1;
    }
    at_ = at;
    return out;
  }

  // Calls `take_item` for each item between the brackets or braces that come next.
  template <typename TakeItem>
  const char* take_list(TakeItem take_item) {
    const bool braces = take('{');
    if (!braces && !take('[')) return kNoList;
    const char closer = braces ? '}' : ']';
    if (take(closer)) return nullptr;
    do {
      if (const char* problem = take_item()) [[unlikely]]
        return problem;
    } while (take(','));
    return take(closer) ? nullptr : kNoList;
  }

 private:
  void skip_spaces() {
    while (at_ != end_ && *at_ <= ' ' && (*at_ == ' ' || *at_ == '\n' || *at_ == '\t' || *at_ == '\r')) ++at_;
  }

  const char* at_;
  const char* end_;
};

// `narrow` gives the element for a number, or nothing if it is out of range.
template <typename Number, typename Narrow>
const char* read_dense(std::string_view text, Buffer& out, Narrow narrow) {
  char* next = out.room(2 * text.size() + sizeof(float));  // an element and its comma are at least two characters
  Cursor cursor(text);
  const char* problem = cursor.take_list([&]() -> const char* {
    if constexpr (std::is_same_v<decltype(narrow(0)), std::optional<float>>) next = cursor.take_small_floats(next);
    Number value = 0;
    if (const char* unread = cursor.take_number(value)) [[unlikely]]
      return unread;
    const auto element = narrow(value);
    if (!element) [[unlikely]]
      return kOutOfRange;
    next = store(next, *element);
    return nullptr;
  });
  if (problem != nullptr) return problem;
  out.end_at(next);
  return cursor.at_end() ? nullptr : kNoList;
}

template <typename Small>
std::optional<Small> whole(double value) {
  const bool fits = value >= std::numeric_limits<Small>::min() && value <= std::numeric_limits<Small>::max();
  return fits && value == std::trunc(value) ? std::optional(static_cast<Small>(value)) : std::nullopt;
}

const char* read_bits(std::string_view text, size_t dimension, Buffer& out) {
  Buffer items;
  const bool is_bit_string = text.find_first_not_of("01") == std::string_view::npos;
  if (is_bit_string) {
    for (const char digit : text) items.push(static_cast<char>(digit - '0'));
  } else if (const char* problem = read_dense<double>(text, items, whole<uint8_t>)) {
    return problem;
  } else if (items.size() != dimension) {
    out.append(items.view());
    return nullptr;
  }
  if (items.size() % 8 != 0) return "is not a multiple of 8 bits";
  for (size_t at = 0; at < items.size(); at += 8) {
    unsigned byte = 0;
    for (const char bit : items.view().substr(at, 8)) {
      if (bit != 0 && bit != 1) return kOutOfRange;
      byte = byte << 1 | static_cast<unsigned>(bit);
    }
    out.push(static_cast<char>(byte));
  }
  return nullptr;
}

// {"7": 0.5}, {7=0.5}, ["7:0.5"], or pgvector's {8:0.5}/30, which counts from 1.
const char* read_sparse(std::string_view text, Buffer& out) {
  constexpr const char* kNotSparse = "is not a map from indices to numbers";
  std::vector<SparseEntry> entries;
  Cursor cursor(text);
  const char* problem = cursor.take_list([&]() -> const char* {
    SparseEntry& entry = entries.emplace_back();
    bool quoted = cursor.take('"');
    if (const char* unread = cursor.take_number(entry.index)) return unread;
    quoted = quoted && !cursor.take('"');
    if (!cursor.take(':') && !cursor.take('=')) return kNoList;
    if (const char* unread = cursor.take_number(entry.value)) return unread;
    return quoted && !cursor.take('"') ? kNoList : nullptr;
  });
  if (problem != nullptr) return problem == kNoList ? kNotSparse : problem;
  uint32_t dimension = 0;
  const bool counts_from_one = cursor.take('/');
  if ((counts_from_one && cursor.take_number(dimension) != nullptr) || !cursor.at_end()) return kNotSparse;
  std::ranges::sort(entries, {}, &SparseEntry::index);
  if (std::ranges::adjacent_find(entries, {}, &SparseEntry::index) != entries.end()) return "has an index twice";
  for (SparseEntry entry : entries) {
    entry.index -= counts_from_one ? 1 : 0;
    if (entry.index == UINT32_MAX) return "has an index that is out of range";
    out.end_at(store(out.room(sizeof entry), entry));
  }
  return nullptr;
}

const char* read_packed(Element element, std::string_view bytes, Buffer& out) {
  if (bytes.size() * 8 % bits_of(element) != 0) return "is not a whole number of packed elements";
  for (size_t at = 0; element == Element::sparse && at < bytes.size(); at += sizeof(SparseEntry)) {
    const auto index = load<uint32_t>(&bytes[at]);
    if (index == UINT32_MAX || (at != 0 && index <= load<uint32_t>(&bytes[at - sizeof(SparseEntry)])))
      return "does not have its indices in ascending order";
  }
  out.append(bytes);
  return nullptr;
}

const char* read_vector(const Type& type, std::string_view text, Buffer& out) {
  if (text.starts_with("\\x")) {
    const auto bytes = from_hex(text.substr(2));
    return bytes ? read_packed(type.element, *bytes, out) : kNoList;
  }
  switch (type.element) {
    case Element::float32:
      return read_dense<float>(text, out, [](float value) { return std::optional(value); });
    case Element::float16:
      return read_dense<double>(text, out, [](double value) {
        const auto half = static_cast<_Float16>(value);
        return std::isinf(static_cast<float>(half)) == std::isinf(value) ? std::optional(half) : std::nullopt;
      });
    case Element::bfloat16:
      return read_dense<float>(text, out, [](float value) {
        const uint16_t bits = round_to_bfloat16(value);
        return std::isinf(widen_bfloat16(bits)) == std::isinf(value) ? std::optional(bits) : std::nullopt;
      });
    case Element::int8:
      return read_dense<double>(text, out, whole<int8_t>);
    case Element::bit:
      return read_bits(text, type.dimension, out);
    case Element::sparse:
      return read_sparse(text, out);
  }
  std::unreachable();
}

// NumPy prints [ 0.5 -1. ], and so that is what pandas saves.
const char* read_spaced(const Type& type, std::string_view text, Buffer& out) {
  if (text.contains("...")) return "has ... in place of elements, as NumPy prints a long array";
  text = trim(text);
  if (text.contains(',') || !text.starts_with('[') || !text.ends_with(']')) return kNoList;
  std::string list = "[";
  for (const char c : trim(text.substr(1, text.size() - 2))) {
    const bool is_space = c == ' ' || c == '\n' || c == '\r';
    if (!is_space || list.back() != ',') list += is_space ? ',' : c;
  }
  return read_vector(type, list + "]", out);
}

template <typename Stored, typename Write>
void write_list(std::string_view packed, std::string_view brackets, Buffer& out, Write write) {
  out.push(brackets[0]);
  for (size_t at = 0; at < packed.size(); at += sizeof(Stored)) {
    if (at != 0) out.push(',');
    out.end_at(write(out.room(2 * kMaxNumberText), load<Stored>(&packed[at])));
  }
  out.push(brackets[1]);
}

// Without branches, so that the compiler does many at once.
template <typename Bits>
bool no_exponent_is_full(std::string_view packed, Bits exponent) {
  Bits found = 0;
  for (size_t at = 0; at < packed.size(); at += sizeof(Bits))
    found |= static_cast<Bits>((load<Bits>(packed.data() + at) & exponent) == exponent);
  return found == 0;
}

}  // namespace

std::string_view vector_type_name(Element element) {
  constexpr std::string_view kNames[] = {"vector",      "float16_vector", "bfloat16_vector",
                                         "int8_vector", "binary_vector",  "sparse_vector"};
  return kNames[std::to_underlying(element)];
}

size_t packed_size(Element element, size_t dimension) { return dimension * bits_of(element) / 8; }

size_t dimension_of(Element element, size_t packed_size) {
  return element == Element::sparse ? 0 : packed_size * 8 / bits_of(element);
}

void format_vector(const Type& type, const Column& column, size_t row, Buffer& out) {
  const std::string_view packed = column.bytes(row);
  switch (type.element) {
    case Element::float32:
      return write_list<float>(packed, "[]", out, [](char* to, float value) { return write_float(to, value); });
    case Element::float16:
      return write_list<_Float16>(packed, "[]", out,
                                  [](char* to, _Float16 value) { return write_float(to, static_cast<float>(value)); });
    case Element::bfloat16:
      return write_list<uint16_t>(packed, "[]", out,
                                  [](char* to, uint16_t bits) { return write_float(to, widen_bfloat16(bits)); });
    case Element::int8:
      return write_list<int8_t>(packed, "[]", out, write_integer);
    case Element::bit:
      for (size_t bit = 0; bit < 8 * packed.size(); ++bit)
        out.push((static_cast<uint8_t>(packed[bit / 8]) >> (7 - bit % 8) & 1) != 0 ? '1' : '0');
      return;
    case Element::sparse:
      return write_list<SparseEntry>(packed, "{}", out, [](char* to, SparseEntry entry) {
        return write_float(store_bytes(write_integer(store(to, '"'), entry.index), "\":"), entry.value);
      });
  }
}

const char* parse_vector(const Type& type, std::string_view text, Column& column, size_t row) {
  const size_t start = column.heap_size();
  const char* problem = read_vector(type, text, column.heap());
  if (problem == kNoList) [[unlikely]] {
    column.heap().resize(start);
    problem = read_spaced(type, text, column.heap());
  }
  problem == nullptr ? column.end_bytes(row) : column.heap().resize(start);
  return problem;
}

const char* unpack_vector(const Type& type, std::string_view bytes, Column& column, size_t row) {
  const size_t start = column.heap_size(), wanted = packed_size(type.element, type.dimension);
  const bool is_text = (bytes.starts_with('[') || bytes.starts_with('{')) &&
                       read_vector(type, bytes, column.heap()) == nullptr &&
                       (bytes.size() != wanted || column.heap_size() - start == wanted);
  if (!is_text) {
    column.heap().resize(start);
    if (const char* problem = read_packed(type.element, bytes, column.heap())) return problem;
  }
  column.end_bytes(row);
  return nullptr;
}

bool has_negative_weight(std::string_view sparse) {
  for (size_t at = 0; at < sparse.size(); at += sizeof(SparseEntry)) {
    if (load<SparseEntry>(&sparse[at]).value < 0) return true;
  }
  return false;
}

bool is_finite_vector(Element element, std::string_view packed) {
  switch (element) {
    case Element::float32:
      return no_exponent_is_full<uint32_t>(packed, 0x7F80'0000);
    case Element::float16:
      return no_exponent_is_full<uint16_t>(packed, 0x7C00);
    case Element::bfloat16:
      return no_exponent_is_full<uint16_t>(packed, 0x7F80);
    case Element::sparse:
      return no_exponent_is_full<uint64_t>(packed, uint64_t{0x7F80'0000} << 32);
    default:
      return true;
  }
}

}  // namespace penstock
