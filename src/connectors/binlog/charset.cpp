#include "connectors/binlog/charset.h"

#include <map>

#include "connectors/binlog/event.h"

namespace penstock::binlog {
namespace {

// A lone surrogate is written like any other, as the server does, and so fails the check for UTF-8.
char* write_utf8(char* out, uint64_t code) {
  if (code < 0x80 || code > 0x10FFFF) return store(out, static_cast<uint8_t>(code < 0x80 ? code : 0xFF));
  int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>(0xFF80 >> more | code >> 6 * more);
  while (more-- > 0) *out++ = static_cast<char>(0x80 | (code >> 6 * more & 0x3F));
  return out;
}

}  // namespace

Charset::Charset(const std::string& name, Ask ask) : ask_(std::move(ask)) {
  static const std::map<std::string_view, Form> kForms = {
      {"big5", Form::pair},      {"euckr", Form::pair},      {"gb2312", Form::pair},     {"gbk", Form::pair},
      {"sjis", Form::shift_jis}, {"cp932", Form::shift_jis}, {"ujis", Form::euc_jp},     {"eucjpms", Form::euc_jp},
      {"ucs2", Form::ucs2},      {"utf16", Form::utf16},     {"utf16le", Form::utf16le}, {"utf32", Form::utf32},
      {"gb18030", Form::gb18030}};
  if (const auto found = kForms.find(name); found != kForms.end()) form_ = found->second;
}

size_t Charset::size_of_first(std::string_view text) const {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x80 || form_ == Form::single) return 1;
  if (form_ == Form::shift_jis) return first >= 0xA0 && first < 0xE0 ? 1 : 2;
  if (form_ == Form::euc_jp && first == 0x8F) return 3;
  return form_ == Form::gb18030 && text.size() > 1 && text[1] >= '0' && text[1] <= '9' ? 4 : 2;
}

const Charset::Page& Charset::page(std::string_view prefix) {
  const auto key = static_cast<uint32_t>(big_endian(prefix));
  if (const auto known = pages_.find(key); known != pages_.end()) return known->second;
  const bool ends_in_digit = prefix.size() == 3;
  const int first = ends_in_digit ? '0' : 0, last = ends_in_digit ? '9' : 0xFF;
  Names characters;
  for (int byte = first; byte <= last; ++byte) characters.push_back(std::string(prefix) + static_cast<char>(byte));
  const Names answers = ask_(characters);
  Page& added = pages_[key];
  for (size_t i = 0; i < characters.size(); ++i) {
    const std::string& answer = answers.at(i);
    Character& character = added.at(first + i);
    if (answer.empty() || answer.size() > sizeof character.bytes || (answer.contains('?') && characters[i] != "?"))
      continue;
    character.size = answer.copy(character.bytes, answer.size());
  }
  return added;
}

char* Charset::write_unicode(char* out, std::string_view text) const {
  const size_t unit = form_ == Form::utf32 ? 4 : 2;
  const auto take = [&](Cursor& in) { return form_ == Form::utf16le ? in.little(unit) : in.big(unit); };
  for (Cursor in(text); !in.done();) {
    uint64_t code = take(in);
    if ((form_ == Form::utf16 || form_ == Form::utf16le) && code >> 10 == 0xD800 >> 10 && !in.done())
      code = 0x10000 + ((code & 0x3FF) << 10 | (take(in) & 0x3FF));
    out = write_utf8(out, code);
  }
  return out;
}

void Charset::append(std::string_view text, Buffer& out) {
  char* next = out.room(text.size() * sizeof Character::bytes);
  if (form_ >= Form::ucs2) return out.end_at(write_unicode(next, text));
  const Page& singles = page({});
  while (!text.empty()) {
    const size_t size = size_of_first(text);
    if (size > text.size()) return out.end_at(store<uint8_t>(next, 0xFF));
    const Character& character =
        (size == 1 ? singles : page(text.substr(0, size - 1)))[static_cast<uint8_t>(text[size - 1])];
    std::memcpy(next, character.bytes, sizeof character.bytes);
    next += character.size;
    text.remove_prefix(size);
  }
  out.end_at(next);
}

}  // namespace penstock::binlog
