#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace penstock {

// A value of a YAML or JSON document, with aliases and merge keys already expanded.
struct Node {
  enum class Kind : uint8_t { null, scalar, list, map };
  Kind kind = Kind::null;
  std::string text;         // of a scalar; "null" for a null that is spelled so
  std::vector<Node> items;  // of a list, or the values of a map
  size_t at = 0;            // where it is written: a byte offset
  std::string key;          // in a map
  size_t key_at = 0;

  [[nodiscard]] const Node* find(std::string_view name) const;
};

struct Problem {
  size_t at = 0;  // as Node::at
  std::string message, hint;
};

struct Position {
  size_t line = 1, column = 1;  // the column counts characters
};

inline constexpr size_t kMaxDocumentBytes = size_t{4} << 20;

// Drops a byte order mark and turns every line ending into a line feed. Offsets refer to the result.
std::string normalize_text(std::string_view bytes);
Position position_in(std::string_view text, size_t offset);

// Repeated keys are problems that leave the rest readable; after any other, the result is null.
Node parse_document(const std::string& text, std::vector<Problem>& problems);

}  // namespace penstock
