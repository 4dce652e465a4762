#include "connectors/streamload/rows.h"

#include <algorithm>
#include <bit>

#include "core/strings.h"

namespace penstock::streamload {
namespace {

std::string_view key_of(std::string_view row, size_t key_fields) {
  std::string_view rest = row;
  for (size_t i = 0; i < key_fields; ++i) take_until(rest, kFieldEnd);
  return row.substr(0, row.size() - rest.size());
}

void add_line(Rows& rows, std::string_view line) {
  rows.body.tail().append(line);
  rows.body.tail().push(kRowEnd);
  ++rows.count;
}

}  // namespace

std::string literal_text(std::string_view field) {
  std::string text(field);
  std::ranges::transform(text, text.begin(), literal_byte);
  return text;
}

std::array<Rows, 2> halves(const Rows& rows) {
  std::array<Rows, 2> both = {Rows{.odd = rows.odd}, Rows{.odd = rows.odd}};
  std::string_view rest = rows.body.tail().view();
  for (size_t row = 0; row < rows.count; ++row)
    add_line(both.at(row < rows.count / 2 ? 0 : 1), take_until(rest, kRowEnd));
  return both;
}

std::vector<Rows> last_of_each_key(const Rows& rows, size_t key_fields, size_t parts) {
  constexpr uint32_t kFree = UINT32_MAX;
  std::vector<std::optional<std::string_view>> lines;
  lines.reserve(rows.count);
  std::vector<uint32_t> slots(std::bit_ceil(2 * rows.count), kFree);
  for (std::string_view rest = rows.body.tail().view(); !rest.empty();) {
    const std::string_view line = take_until(rest, kRowEnd);
    const std::string_view key = key_of(line, key_fields);
    size_t slot = hash_bytes(key) & (slots.size() - 1);
    while (slots[slot] != kFree && key_of(*lines[slots[slot]], key_fields) != key)
      slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] != kFree) lines[slots[slot]].reset();
    slots[slot] = lines.size();
    lines.emplace_back(line);
  }
  const size_t share = rows.body.size() / parts + 1;
  std::vector<Rows> dealt;
  for (const auto& line : lines) {
    if (!line) continue;
    if (dealt.empty() || dealt.back().body.size() >= share) dealt.push_back({.odd = rows.odd});
    add_line(dealt.back(), *line);
  }
  return dealt;
}

}  // namespace penstock::streamload
