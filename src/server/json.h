#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::server {

// Requests, rows of the store and messages to a worker. It keeps the JSON library, which takes seconds to compile, in
// one file. Reading a member that is absent, or a value of another kind, gives null, zero or nothing.
class Json {
 public:
  enum class Kind : uint8_t { null, boolean, integer, real, text, array, object };
  struct Member;
  using Array = std::vector<Json>;

  Json();
  Json(std::nullptr_t);
  Json(bool value);
  Json(int64_t value);
  Json(int value) : Json(int64_t{value}) {}
  Json(size_t value) : Json(static_cast<int64_t>(value)) {}
  Json(double value);
  Json(std::string value);
  Json(std::string_view value);
  Json(const char* value);
  Json(Array items);
  Json(const std::vector<std::string>& items);
  Json(std::initializer_list<Member> members);
  template <typename T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  Json(const Json&);
  Json(Json&&) noexcept;
  Json& operator=(const Json&);
  Json& operator=(Json&&) noexcept;
  ~Json();

  static Json real(std::string written);  // which keeps all its digits
  static Json array();
  static Json object();
  // Members are found by a linear search, so what a user writes has at most this many in one object.
  static constexpr size_t kMaxMembers = 20'000;
  // Throws an Error of the kind `invalid`. With `max_values` it limits the members too.
  static Json parse(std::string_view text, std::optional<size_t> max_values = std::nullopt);
  [[nodiscard]] std::string dump() const;

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_null() const { return kind_ == Kind::null; }
  [[nodiscard]] bool flag() const { return integer_ != 0; }
  [[nodiscard]] int64_t integer() const { return integer_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] Json otherwise(const Json& fallback) const { return is_null() ? fallback : *this; }

  // The items of an array, or the values of an object.
  [[nodiscard]] const Array& items() const { return items_; }
  Array& items() { return items_; }
  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] bool contains(const Json& item) const;
  Json& push(Json item);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool has(std::string_view name) const;
  const Json& operator[](std::string_view name) const;
  Json& set(std::string_view name, Json value);
  Json& append(std::string name, Json value);  // as set(), for a name that is known to be new
  Json& merge(const Json& other);
  Json take(std::string_view name);  // removes the member

  bool operator==(const Json& other) const;

 private:
  [[nodiscard]] size_t position(std::string_view name) const;
  void write(std::string& out) const;

  Kind kind_ = Kind::null;
  int64_t integer_ = 0;
  std::string number_;
  std::string text_;
  Array items_;
  std::vector<std::string> names_;
};

struct Json::Member {
  std::string name;
  Json value;
};

}  // namespace penstock::server
