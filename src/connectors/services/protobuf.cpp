#include "connectors/services/protobuf.h"

#include <bit>

#include "core/error.h"

namespace penstock::protobuf {
namespace {

enum class Wire : uint8_t { varint = 0, fixed64 = 1, counted = 2, fixed32 = 5 };

constexpr size_t kLengthSize = 5;
constexpr int kKey = 1, kValue = 2;  // the fields of a pair

char* write_tag(char* out, int field, Wire wire) {
  return write_varint(out, static_cast<uint64_t>(field) << 3 | std::to_underlying(wire));
}

uint64_t take_varint(std::string_view& rest) {
  uint64_t value = 0;
  for (size_t at = 0; at < std::min(rest.size(), kMaxVarint); ++at) {
    const auto byte = static_cast<uint8_t>(rest[at]);
    value |= static_cast<uint64_t>(byte & 0x7F) << (7 * at);
    if (byte >= 0x80) continue;
    rest.remove_prefix(at + 1);
    return value;
  }
  throw_malformed();
}

// The bytes of the value that comes next, without any length.
std::string_view take_value(std::string_view& rest, Wire wire) {
  size_t size = wire == Wire::fixed64 ? 8 : 4;
  if (wire == Wire::counted) {
    size = take_varint(rest);
  } else if (wire == Wire::varint) {
    std::string_view after = rest;
    take_varint(after);
    size = rest.size() - after.size();
  } else if (wire != Wire::fixed64 && wire != Wire::fixed32) {
    throw_malformed();
  }
  if (size > rest.size()) throw_malformed();
  return std::exchange(rest, rest.substr(size)).substr(0, size);
}

}  // namespace

void throw_malformed() { throw Error(ErrorKind::failed, "the server sent a malformed reply"); }

Request& Request::number(int field, uint64_t value) { return value == 0 ? *this : required(field, value); }

Request& Request::required(int field, uint64_t value) {
  out_.end_at(write_varint(write_tag(out_.room(2 * kMaxVarint), field, Wire::varint), value));
  return *this;
}

Request& Request::bytes(int field, std::string_view value) {
  char* next = write_tag(out_.room(2 * kMaxVarint + value.size()), field, Wire::counted);
  out_.end_at(store_bytes(write_varint(next, value.size()), value));
  return *this;
}

Request& Request::properties(int field, const Properties& pairs) {
  for (const auto& pair : pairs) nested(field, [&] { bytes(kKey, pair.first).bytes(kValue, pair.second); });
  return *this;
}

size_t Request::open(int field) {
  out_.end_at(write_tag(out_.room(kMaxVarint + kLengthSize), field, Wire::counted) + kLengthSize);
  return out_.size();
}

// A varint may be longer than it has to be, which saves moving the content once its size is known.
void Request::close(size_t start) {
  const size_t size = out_.size() - start;
  for (size_t i = 0; i < kLengthSize; ++i)
    out_.data()[start - kLengthSize + i] =
        static_cast<char>((size >> (7 * i) & 0x7F) | (i + 1 < kLengthSize ? 0x80 : 0));
}

std::string_view Request::framed() {
  store(store(out_.data(), '\0'), std::byteswap(static_cast<uint32_t>(message().size())));
  return out_.view();
}

template <typename Visit>
void Message::for_each(int field, Visit visit) const {
  for (std::string_view rest = bytes_; !rest.empty();) {
    const uint64_t tag = take_varint(rest);
    const std::string_view value = take_value(rest, static_cast<Wire>(tag & 7));
    if (std::cmp_equal(tag >> 3, field)) visit(value);
  }
}

bool Message::has(int field) const { return !all_bytes(field).empty(); }

uint64_t Message::number(int field) const {
  std::string_view value = bytes(field);
  return value.empty() ? 0 : take_varint(value);
}

std::string_view Message::bytes(int field) const {
  std::string_view last = bytes_.substr(0, 0);
  for_each(field, [&](std::string_view value) { last = value; });
  return last;
}

std::vector<std::string_view> Message::all_bytes(int field) const {
  std::vector<std::string_view> values;
  for_each(field, [&](std::string_view value) { values.push_back(value); });
  return values;
}

std::vector<std::string> Message::texts(int field) const {
  const auto values = all_bytes(field);
  return {values.begin(), values.end()};
}

std::vector<int64_t> Message::numbers(int field) const {
  std::vector<int64_t> values;
  for_each(field, [&](std::string_view run) {
    while (!run.empty()) values.push_back(static_cast<int64_t>(take_varint(run)));
  });
  return values;
}

std::string Message::property(int field, std::string_view key) const {
  for (const std::string_view pair : all_bytes(field)) {
    if (Message(pair).bytes(kKey) == key) return Message(pair).text(kValue);
  }
  return {};
}

}  // namespace penstock::protobuf
