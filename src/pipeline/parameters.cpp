#include "pipeline/parameters.h"

#include <algorithm>
#include <cstdlib>

#include "core/calendar.h"
#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/date_format.h"
#include "pipeline/mistakes.h"

namespace penstock {
namespace {

constexpr size_t kLongestReference = 256;
constexpr const char* kEscapeHint = "write $${ for a literal ${";

// What is between the two-character opening of `rest` and `closing`.
std::optional<std::string_view> inside(std::string_view rest, char closing) {
  const size_t end = rest.substr(0, kLongestReference).find(closing);
  if (end == std::string_view::npos) return std::nullopt;
  return rest.substr(2, end - 2);
}

}  // namespace

bool is_parameter_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) { return is_word(c) || c == '.' || c == '-'; });
}

Parameters::Parameters(const Confinement& confinement) : scheduled_(confinement.scheduled), sees_environment_(false) {
  if (confinement.pins_day) values_["bizdate"] = "";  // its value always comes from the scheduled time
}

void Parameters::define(const std::string& name, const std::string& value) {
  if (!is_parameter_name(name)) throw mistake("a parameter's name holds only letters, digits, '_', '.' and '-'");
  if (name == "bizdate") scheduled_ = parse_day(value) + kMicrosPerDay;
  values_[name] = value;
}

Names Parameters::names() const {
  Names names = {"bizdate"};
  for (const auto& [name, value] : values_) {
    if (name != "bizdate") names.push_back(name);
  }
  return names;
}

std::string Parameters::look_up(const std::string& name) {
  if (name.starts_with("env:")) {
    if (!sees_environment_)
      throw mistake("a pipeline on the server cannot read the environment", "keep a secret in a data source");
    const char* value = std::getenv(name.substr(4).c_str());
    if (value == nullptr) throw mistake("the environment variable " + shown(name.substr(4)) + " is not set");
    return value;
  }
  used_.insert(name);
  if (const auto found = values_.find(name); found != values_.end() && name != "bizdate") return found->second;
  const int64_t bizdate = make_timestamp(split_timestamp(scheduled_).date, 0) - kMicrosPerDay;
  const std::string format = name.starts_with("bizdate") ? "yyyymmdd" + name.substr(7) : name;
  if (const auto date = format_date(format, bizdate)) return *date;

  const auto guess = nearest(name, names());
  throw mistake("undefined parameter " + shown(name),
                guess ? suggest(name, {*guess}) : std::string("set it under 'params' or with -p; ") + kEscapeHint);
}

std::optional<Reference> Parameters::resolve(std::string_view rest) {
  if (rest.starts_with("$${")) return Reference{.length = 3, .value = "${", .is_escape = true};
  if (rest.starts_with("${")) {
    const auto name = inside(rest, '}');
    if (!name) throw mistake("'${' has no closing '}'", kEscapeHint);
    return Reference{.length = name->size() + 3, .value = look_up(std::string(trim(*name)))};
  }
  if (!rest.starts_with("$[")) return std::nullopt;
  const auto format = inside(rest, ']');
  const auto date = format ? format_date(*format, scheduled_) : std::nullopt;
  if (!format || !date) return std::nullopt;
  return Reference{.length = format->size() + 3, .value = *date};
}

std::string substitute(std::string_view text, const Resolver& resolve, const Protect& protect) {
  std::string result;
  while (!text.empty()) {
    const auto reference = text[0] == '$' ? resolve(text) : std::nullopt;
    if (!reference) {
      result += text[0];
    } else {
      result += protect && !reference->is_escape ? protect(reference->value, result) : reference->value;
    }
    text.remove_prefix(reference ? reference->length : 1);
  }
  return result;
}

}  // namespace penstock
