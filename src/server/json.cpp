#include "server/json.h"

#include <fmt/format.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.h"

namespace penstock::server {
namespace {

constexpr size_t kMaxDepth = 64;

class Builder final : public nlohmann::json::json_sax_t {
 public:
  explicit Builder(std::optional<size_t> max_values) : max_values_(max_values) {}

  Json take() { return std::move(root_); }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override { return add(value); }
  bool number_unsigned(uint64_t value) override { return add(value > INT64_MAX ? Json(std::to_string(value)) : value); }
  bool number_float(double /*value*/, const std::string& written) override { return add(Json::real(written)); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*count*/) override { return open(Json::object()); }
  bool start_array(size_t /*count*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(std::string& name) override {
    if (max_values_ && open_.back().value.names().size() == Json::kMaxMembers)
      throw Error(ErrorKind::invalid, fmt::format("a JSON object has more than {} members", Json::kMaxMembers));
    open_.back().name = std::move(name);
    return true;
  }
  // The library's own words quote the text, which may hold a password.
  bool parse_error(size_t at, const std::string& /*token*/, const nlohmann::json::exception& /*error*/) override {
    throw Error(ErrorKind::invalid, fmt::format("invalid JSON at byte {}", at));
  }

 private:
  bool open(Json container) {
    if (open_.size() == kMaxDepth)
      throw Error(ErrorKind::invalid, fmt::format("the JSON is nested more than {} deep", kMaxDepth));
    open_.push_back({.value = std::move(container)});
    return true;
  }

  bool close() {
    Json container = std::move(open_.back().value);
    open_.pop_back();
    return add(std::move(container));
  }

  bool add(Json value) {
    if (max_values_ && ++values_ > *max_values_)
      throw Error(ErrorKind::invalid, fmt::format("the JSON has more than {} values", *max_values_));
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (auto& [name, container] = open_.back(); container.kind() == Json::Kind::array) {
      container.push(std::move(value));
    } else {
      container.append(name, std::move(value));
    }
    return true;
  }

  std::vector<Json::Member> open_;  // each with the name of its next member
  Json root_;
  std::optional<size_t> max_values_;
  size_t values_ = 0;
};

std::string quoted(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

Json::Json() = default;
Json::Json(std::nullptr_t) {}
Json::Json(bool value) : kind_(Kind::boolean), integer_(value ? 1 : 0) {}
Json::Json(int64_t value) : kind_(Kind::integer), integer_(value) {}
Json::Json(double value) : Json(real(nlohmann::json(value).dump())) {}
Json::Json(std::string value) : kind_(Kind::text), text_(std::move(value)) {}
Json::Json(std::string_view value) : Json(std::string(value)) {}
Json::Json(const char* value) : Json(value == nullptr ? Json() : Json(std::string(value))) {}
Json::Json(Array items) : kind_(Kind::array), items_(std::move(items)) {}
Json::Json(const std::vector<std::string>& items) : Json(Array(items.begin(), items.end())) {}
Json::Json(std::initializer_list<Member> members) : kind_(Kind::object) {
  for (const Member& member : members) append(member.name, member.value);
}
Json::Json(const Json&) = default;
Json::Json(Json&&) noexcept = default;
Json& Json::operator=(const Json&) = default;
Json& Json::operator=(Json&&) noexcept = default;
Json::~Json() = default;
bool Json::operator==(const Json& other) const = default;

Json Json::real(std::string written) {
  Json number;
  number.kind_ = Kind::real;
  number.number_ = std::move(written);
  return number;
}

Json Json::array() { return Array(); }
Json Json::object() { return std::initializer_list<Member>(); }

Json Json::parse(std::string_view text, std::optional<size_t> max_values) {
  Builder builder(max_values);
  nlohmann::json::sax_parse(text, &builder);
  return builder.take();
}

std::string Json::dump() const {
  std::string out;
  write(out);
  return out;
}

void Json::write(std::string& out) const {
  if (kind_ == Kind::null) out += "null";
  if (kind_ == Kind::boolean) out += flag() ? "true" : "false";
  if (kind_ == Kind::integer) out += std::to_string(integer_);
  if (kind_ == Kind::real) out += number_;
  if (kind_ == Kind::text) out += quoted(text_);
  if (kind_ < Kind::array) return;
  out += kind_ == Kind::array ? '[' : '{';
  for (size_t i = 0; i < items_.size(); ++i) {
    if (i > 0) out += ',';
    if (kind_ == Kind::object) out.append(quoted(names_[i])).append(":");
    items_[i].write(out);
  }
  out += kind_ == Kind::array ? ']' : '}';
}

bool Json::contains(const Json& item) const { return std::ranges::contains(items_, item); }

Json& Json::push(Json item) {
  kind_ = Kind::array;
  items_.push_back(std::move(item));
  return *this;
}

size_t Json::position(std::string_view name) const { return std::ranges::find(names_, name) - names_.begin(); }

bool Json::has(std::string_view name) const { return position(name) < names_.size(); }

const Json& Json::operator[](std::string_view name) const {
  static const Json kAbsent;
  const size_t at = position(name);
  return at < names_.size() ? items_[at] : kAbsent;
}

Json& Json::set(std::string_view name, Json value) {
  if (!has(name)) return append(std::string(name), std::move(value));
  items_[position(name)] = std::move(value);
  return *this;
}

Json& Json::append(std::string name, Json value) {
  if (kind_ != Kind::object) *this = object();
  names_.push_back(std::move(name));
  items_.push_back(std::move(value));
  return *this;
}

Json& Json::merge(const Json& other) {
  for (size_t i = 0; i < other.names_.size(); ++i) set(other.names_[i], other.items_[i]);
  return *this;
}

Json Json::take(std::string_view name) {
  if (!has(name)) return {};
  const auto at = static_cast<ptrdiff_t>(position(name));
  Json value = std::move(items_[at]);
  items_.erase(items_.begin() + at);
  names_.erase(names_.begin() + at);
  return value;
}

}  // namespace penstock::server
