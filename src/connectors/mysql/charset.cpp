#include "connectors/mysql/charset.h"

#include <fmt/format.h>
#include <map>
#include <ranges>

#include "connectors/changes/cursor.h"
#include "connectors/mysql/connection.h"
#include "core/strings.h"

namespace penstock::mysql {
namespace {

using changes::Cursor;

constexpr uint32_t kFirstLead = 0x80;  // a lower byte is a character by itself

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

std::unique_ptr<Charset> Charset::learn(const std::string& name, Connection& connection) {
  auto charset = std::make_unique<Charset>(name, std::bind_front(ask_server, std::ref(connection), name));
  if (charset->form_ == Form::euc_jp || charset->form_ == Form::gb18030) return nullptr;
  if (charset->form_ < Form::ucs2) charset->add_pages(0, 1);
  if (charset->form_ == Form::pair || charset->form_ == Form::shift_jis)
    charset->add_pages(kFirstLead, 256 - kFirstLead);
  charset->ask_ = nullptr;
  return charset;
}

Names Charset::ask_server(Connection& connection, const std::string& name, uint32_t first, size_t count) {
  const auto numbers = [](size_t end) {
    return join_each(std::views::iota(size_t{0}, end), " UNION ALL ",
                     [](size_t number) { return fmt::format("SELECT {} n", number); });
  };
  Names answers(count);
  for (const TextRow& row : connection.query(fmt::format(
           "SELECT {0}, HEX(CONVERT(CONVERT(CHAR({1} + {0}) USING {2}) USING utf8mb4)) FROM ({3}) a, ({4}) b",
           "256 * a.n + b.n", first, connection.syntax().name(name), numbers(count / 256), numbers(256)))) {
    answers.at(to_integer(row[0].value_or(""))) = from_hex(row[1].value_or("")).value_or("");
  }
  return answers;
}

void Charset::add_pages(uint32_t first_prefix, size_t count) {
  const Names answers = ask_(first_prefix << 8, count << 8);
  for (uint32_t prefix = first_prefix; prefix < first_prefix + count; ++prefix) {
    Page& added = pages_[prefix];
    if (prefix < short_pages_.size()) short_pages_[prefix] = &added;
    for (uint32_t last = 0; last < added.size(); ++last) {
      const std::string& answer = answers.at((prefix - first_prefix) << 8 | last);
      const bool is_lost = answer.contains('?') && (prefix != 0 || last != '?');
      if (answer.empty() || answer.size() > sizeof Character::bytes || is_lost) continue;
      added[last].size = answer.copy(added[last].bytes, answer.size());
    }
  }
}

const Charset::Page& Charset::page(uint32_t prefix) {
  if (!pages_.contains(prefix)) add_pages(prefix, 1);
  return pages_.at(prefix);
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
  while (!text.empty()) {
    const size_t size = size_of_first(text);
    if (size > text.size()) return out.end_at(store<uint8_t>(next, 0xFF));
    const Page* known = size > 2 ? nullptr : short_pages_[size == 1 ? 0 : static_cast<uint8_t>(text[0])];
    if (known == nullptr) [[unlikely]]
      known = &page(changes::big_endian(text.substr(0, size - 1)));
    const Character& character = (*known)[static_cast<uint8_t>(text[size - 1])];
    std::memcpy(next, character.bytes, sizeof character.bytes);
    next += character.size;
    text.remove_prefix(size);
  }
  out.end_at(next);
}

}  // namespace penstock::mysql
