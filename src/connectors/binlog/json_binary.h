#pragma once

#include <cstdint>
#include <string_view>

#include "core/buffer.h"

// MySQL's binary JSON, printed exactly as a SELECT prints it.
namespace penstock::binlog {

struct JsonValue {
  uint8_t type;
  std::string_view data;  // may go on past the value

  static JsonValue of_document(std::string_view stored);
  [[nodiscard]] bool is_object() const { return type <= 1; }
  [[nodiscard]] bool is_array() const { return type == 2 || type == 3; }
};

// The members of an object or the items of an array.
class JsonContainer {
 public:
  explicit JsonContainer(JsonValue value);
  [[nodiscard]] size_t size() const { return count_; }
  [[nodiscard]] std::string_view key(size_t index) const;
  [[nodiscard]] JsonValue at(size_t index) const;

 private:
  std::string_view data_;
  size_t width_;  // of a count or an offset
  size_t count_;
  size_t values_;  // where their entries start
};

inline constexpr int kDeepestJson = 200;  // the server's limit is 100

void append_json(JsonValue value, Buffer& out);
void append_json_string(std::string_view text, Buffer& out);

// Prints a document after the steps that binlog_row_value_options = PARTIAL_JSON logs in place of its new value.
void append_patched_json(std::string_view stored, std::string_view steps, Buffer& out);

}  // namespace penstock::binlog
