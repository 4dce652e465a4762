#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/error.h"

// What the readers of change logs share.
namespace penstock::changes {

[[noreturn]] inline void malformed() { throw Error(ErrorKind::failed, "the change log holds a malformed event"); }

// These take at most eight bytes.
inline uint64_t little_endian(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t i = bytes.size(); i-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[i]);
  return value;
}

inline uint64_t big_endian(std::string_view bytes) {
  uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

// Reads a message from its front, and throws instead of passing its end.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes = {}) : rest_(bytes) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool done() const { return rest_.empty(); }

  std::string_view take(uint64_t size) {
    if (size > rest_.size()) [[unlikely]]
      malformed();
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }
  uint8_t byte() { return static_cast<uint8_t>(take(1)[0]); }
  uint64_t little(size_t size) { return little_endian(take(size)); }
  uint64_t big(size_t size) { return big_endian(take(size)); }

  std::string_view until_nul() {
    const std::string_view text = take(rest_.find('\0'));
    take(1);
    return text;
  }

 private:
  std::string_view rest_;
};

}  // namespace penstock::changes
