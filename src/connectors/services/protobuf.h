#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/buffer.h"

// The wire format of Protocol Buffers.
namespace penstock::protobuf {

using Properties = std::vector<std::pair<std::string, std::string>>;

inline constexpr size_t kMaxVarint = 10;

inline char* write_varint(char* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  return store(out, static_cast<char>(value));
}

// A request, built in place behind the room for its gRPC frame header.
class Request {
 public:
  Request() { clear(); }
  void clear() { out_.resize(kFrameHeader); }

  Request& number(int field, uint64_t value);  // left out if it is zero
  Request& required(int field, uint64_t value);
  Request& bytes(int field, std::string_view value);
  Request& properties(int field, const Properties& pairs);  // as a map is sent

  // A message or a packed run, of whatever `fill` adds.
  template <typename Fill>
  void nested(int field, Fill fill) {
    const size_t start = open(field);
    fill();
    close(start);
  }
  Buffer& out() { return out_; }

  [[nodiscard]] std::string_view message() const { return out_.view().substr(kFrameHeader); }
  std::string_view framed();

  static constexpr size_t kFrameHeader = 5;

 private:
  size_t open(int field);
  void close(size_t start);

  Buffer out_;
};

// A view of a message. Every call throws if the bytes are malformed.
class Message {
 public:
  Message() = default;
  explicit Message(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] bool has(int field) const;
  [[nodiscard]] uint64_t number(int field) const;
  [[nodiscard]] std::string_view bytes(int field) const;
  [[nodiscard]] std::string text(int field) const { return std::string(bytes(field)); }
  [[nodiscard]] Message message(int field) const { return Message(bytes(field)); }

  // Of a repeated field.
  [[nodiscard]] std::vector<std::string_view> all_bytes(int field) const;
  [[nodiscard]] std::vector<std::string> texts(int field) const;
  [[nodiscard]] std::vector<int64_t> numbers(int field) const;
  [[nodiscard]] std::string property(int field, std::string_view key) const;

 private:
  template <typename Visit>
  void for_each(int field, Visit visit) const;

  std::string_view bytes_;
};

[[noreturn]] void throw_malformed();

}  // namespace penstock::protobuf
