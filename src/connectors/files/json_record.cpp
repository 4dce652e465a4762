#include "connectors/files/json_record.h"

#include <nlohmann/json.hpp>

#include "core/error.h"

namespace penstock::files {
namespace {

using Form = JsonMember::Form;
using nlohmann::json;

// The events of nlohmann's parser.
class Collector {
 public:
  explicit Collector(std::vector<JsonMember>& members) : members_(members) {}

  bool null() { return value(Form::null, "null"); }
  bool boolean(bool truth) { return value(Form::bare, truth ? "true" : "false"); }
  bool number_integer(int64_t number) { return value(Form::bare, std::to_string(number)); }
  bool number_unsigned(uint64_t number) { return value(Form::bare, std::to_string(number)); }
  bool number_float(double /*rounded*/, const std::string& digits) { return value(Form::bare, digits); }
  bool string(const std::string& text) {
    return depth_ > 1 ? value(Form::string, to_json_string(text)) : value(Form::string, text);
  }
  static bool binary(const json::binary_t& /*bytes*/) { return false; }

  bool start_object(size_t /*size*/) {
    if (depth_ != 0 && !value(Form::nested, "{")) return false;
    ++depth_;
    return true;
  }
  bool start_array(size_t /*size*/) { return value(Form::nested, "[") && ++depth_ != 0; }
  bool end_object() { return close('}'); }
  bool end_array() { return close(']'); }

  bool key(const std::string& name) {
    if (depth_ > 1) return value(Form::string, to_json_string(name) + ":");
    members_.push_back({.key = name});
    return true;
  }

  static bool parse_error(size_t /*position*/, const std::string& /*token*/, const json::exception& problem) {
    const std::string_view message = problem.what();
    throw Error(ErrorKind::failed, "is not valid JSON:" + std::string(message.substr(message.find(']') + 1)));
  }

 private:
  bool value(Form form, std::string_view text) {
    if (depth_ == 0) return false;
    JsonMember& member = members_.back();
    if (depth_ == 1) {
      member.form = form;
    } else if (!std::string_view("{[:").contains(member.text.back())) {
      member.text += ',';
    }
    member.text += text;
    return true;
  }

  bool close(char bracket) {
    if (--depth_ != 0) members_.back().text += bracket;
    return true;
  }

  std::vector<JsonMember>& members_;
  size_t depth_ = 0;
};

}  // namespace

void read_members(std::string_view record, std::vector<JsonMember>& members) {
  members.clear();
  Collector collector(members);
  if (!json::sax_parse(record, &collector)) throw Error(ErrorKind::failed, "is not a JSON object");
}

std::string to_json_string(std::string_view text) { return json(text).dump(); }

}  // namespace penstock::files
