#include "connectors/files/json_record.h"

#include <fmt/format.h>
#include <simdjson.h>

#include "connectors/files/parser_errors.h"
#include "core/buffer.h"
#include "core/error.h"
#include "core/escape.h"
#include "core/strings.h"

namespace penstock::files {
namespace {

namespace json = simdjson::ondemand;
using Form = JsonMember::Form;

constexpr int kMaxDepth = 1000;

// The library checks a number only in converting it, and refuses those that no double holds.
bool is_number(std::string_view text) {
  const auto take = [&](char one, char other) {
    const bool found = text.starts_with(one) || text.starts_with(other);
    text.remove_prefix(found ? 1 : 0);
    return found;
  };
  take('-', '-');
  const std::string_view whole = take_digits(text);
  if (whole.empty() || (whole.size() > 1 && whole[0] == '0')) return false;
  if (take('.', '.') && take_digits(text).empty()) return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (take_digits(text).empty()) return false;
  }
  return text.empty();
}

// A number, true, false or null.
std::string_view bare_text(json::value& value) {
  std::string_view text = value.raw_json_token();
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with('\r') || text.ends_with('\n'))
    text.remove_suffix(1);
  if (is_number(text) || text == "null" || text == "true" || text == "false") return text;
  throw Error(ErrorKind::failed,
              fmt::format("is not valid JSON: '{}' is no value", printable(first_characters(text, 40))));
}

void append_compact(json::value value, int depth, Buffer& out) {
  if (depth > kMaxDepth) throw Error(ErrorKind::failed, fmt::format("is nested more than {} levels deep", kMaxDepth));
  const json::json_type type = value.type();
  if (type == json::json_type::string) return append_json_string(value.get_string(), out);
  if (type != json::json_type::array && type != json::json_type::object) return out.append(bare_text(value));
  const std::string_view brackets = type == json::json_type::array ? "[]" : "{}";
  out.push(brackets.front());
  const size_t start = out.size();
  if (type == json::json_type::array) {
    for (json::value item : value.get_array()) {
      if (out.size() != start) out.push(',');
      append_compact(item, depth + 1, out);
    }
  } else {
    for (json::field member : value.get_object()) {
      if (out.size() != start) out.push(',');
      append_json_string(member.unescaped_key(false), out);
      out.push(':');
      append_compact(member.value(), depth + 1, out);
    }
  }
  out.push(brackets.back());
}

}  // namespace

struct JsonRecordParser::State {
  void parse() {
    json::document document = parser.iterate(padded.data(), padded.size(), padded.capacity());
    if (document.type().value() != json::json_type::object) throw Error(ErrorKind::failed, "is not a JSON object");
    // By reference, as each copy of these stalls the processor.
    for (auto&& found : document.get_object()) {
      json::field& field = found.value_unsafe();
      if (found.error() != simdjson::SUCCESS) throw simdjson::simdjson_error(found.error());
      JsonMember& member = members.emplace_back(field.unescaped_key(false).value());
      json::value& value = field.value();
      const json::json_type type = value.type();
      if (type == json::json_type::string) {
        member.form = Form::string;
        member.text = value.get_string();
      } else if (type == json::json_type::array || type == json::json_type::object) {
        const size_t start = nested.size();
        append_compact(value, 1, nested);
        member.form = Form::nested;
        member.text = nested.view().substr(start);
      } else {
        member.text = bare_text(value);
        member.form = member.text == "null" ? Form::null : Form::bare;
      }
    }
    if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    // The buffer may have moved as it grew.
    const char* next = nested.data();
    for (JsonMember& member : members) {
      if (member.form == Form::nested)
        member.text = {std::exchange(next, next + member.text.size()), member.text.size()};
    }
  }

  json::parser parser;
  Buffer padded, nested;
  std::vector<JsonMember> members;
};

JsonRecordParser::JsonRecordParser() : state_(std::make_unique<State>()) {}
JsonRecordParser::~JsonRecordParser() = default;

std::span<const JsonMember> JsonRecordParser::members(std::string_view record) {
  state_->members.clear();
  state_->nested.clear();
  state_->padded.clear();
  state_->padded.append(record);
  std::memset(state_->padded.room(simdjson::SIMDJSON_PADDING), ' ', simdjson::SIMDJSON_PADDING);
  try {
    state_->parse();
  } catch (const simdjson::simdjson_error& problem) {
    if (problem.error() == simdjson::UTF8_ERROR)
      throw Error(ErrorKind::failed, "is not UTF-8 text").hint(kEncodingHint);
    const std::string_view message = problem.what();  // "NAME: Words."
    throw Error(ErrorKind::failed, fmt::format("is not valid JSON:{}", message.substr(message.find(':') + 1)))
        .hint(kOneObjectHint);
  }
  return state_->members;
}

}  // namespace penstock::files
