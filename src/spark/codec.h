#pragma once

#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/buffer.h"
#include "core/error.h"

// Plain structs as bytes. Both ends are the same executable, so there is no format to keep, and a member that is added
// to a step's options travels without anyone having to list it.
namespace penstock::spark {

struct AnyMember {
  template <typename T>
  operator T() const;
};

template <typename T, typename... Members>
consteval size_t count_members() {
  if constexpr (requires { T{Members{}..., AnyMember{}}; }) {
    return count_members<T, Members..., AnyMember>();
  } else {
    return sizeof...(Members);
  }
}

template <typename T, typename Visit>
void for_each_member(T& value, Visit& visit) {
  constexpr size_t count = count_members<std::remove_const_t<T>>();
  static_assert(count >= 1 && count <= 24, "add a line below");
  const auto all = [&](auto&... members) { (visit(members), ...); };
#define PENSTOCK_WITH_MEMBERS(number, ...) \
  if constexpr (count == (number)) {       \
    auto& [__VA_ARGS__] = value;           \
    all(__VA_ARGS__);                      \
  }
  PENSTOCK_WITH_MEMBERS(1, a)
  PENSTOCK_WITH_MEMBERS(2, a, b)
  PENSTOCK_WITH_MEMBERS(3, a, b, c)
  PENSTOCK_WITH_MEMBERS(4, a, b, c, d)
  PENSTOCK_WITH_MEMBERS(5, a, b, c, d, e)
  PENSTOCK_WITH_MEMBERS(6, a, b, c, d, e, f)
  PENSTOCK_WITH_MEMBERS(7, a, b, c, d, e, f, g)
  PENSTOCK_WITH_MEMBERS(8, a, b, c, d, e, f, g, h)
  PENSTOCK_WITH_MEMBERS(9, a, b, c, d, e, f, g, h, i)
  PENSTOCK_WITH_MEMBERS(10, a, b, c, d, e, f, g, h, i, j)
  PENSTOCK_WITH_MEMBERS(11, a, b, c, d, e, f, g, h, i, j, k)
  PENSTOCK_WITH_MEMBERS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  PENSTOCK_WITH_MEMBERS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  PENSTOCK_WITH_MEMBERS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  PENSTOCK_WITH_MEMBERS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  PENSTOCK_WITH_MEMBERS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  PENSTOCK_WITH_MEMBERS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  PENSTOCK_WITH_MEMBERS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  PENSTOCK_WITH_MEMBERS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  PENSTOCK_WITH_MEMBERS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  PENSTOCK_WITH_MEMBERS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  PENSTOCK_WITH_MEMBERS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  PENSTOCK_WITH_MEMBERS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  PENSTOCK_WITH_MEMBERS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
#undef PENSTOCK_WITH_MEMBERS
}

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

struct Encoder {
  Buffer out;

  template <typename T>
  void operator()(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      out.end_at(store(out.room(sizeof value), value));
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, Buffer>) {
      (*this)(value.size());
      out.append({value.data(), value.size()});
    } else if constexpr (kIsA<T, std::vector> || kIsA<T, std::map>) {
      (*this)(value.size());
      for (const auto& item : value) (*this)(item);
    } else if constexpr (kIsA<T, std::pair>) {
      (*this)(value.first);
      (*this)(value.second);
    } else if constexpr (kIsA<T, std::optional>) {
      (*this)(value.has_value());
      if (value) (*this)(*value);
    } else if constexpr (kIsA<T, std::variant>) {
      (*this)(value.index());
      std::visit(*this, value);
    } else {
      for_each_member(value, *this);
    }
  }
};

struct Decoder {
  std::string_view rest;

  template <typename T>
  void operator()(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = next<uint8_t>() != 0;
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      value = load<T>(take(sizeof value).data());
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, Buffer>) {
      value.append(take(next<size_t>()));
    } else if constexpr (kIsA<T, std::vector>) {
      for (auto left = next<size_t>(); left > 0; --left) (*this)(value.emplace_back());
    } else if constexpr (kIsA<T, std::map>) {
      for (auto left = next<size_t>(); left > 0; --left) (*this)(value[next<typename T::key_type>()]);
    } else if constexpr (kIsA<T, std::pair>) {
      (*this)(value.first);
      (*this)(value.second);
    } else if constexpr (kIsA<T, std::optional>) {
      if (next<bool>()) (*this)(value.emplace());
    } else if constexpr (kIsA<T, std::variant>) {
      alternative(value, next<size_t>());
    } else {
      for_each_member(value, *this);
    }
  }

  template <typename T>
  T next() {
    T value{};
    (*this)(value);
    return value;
  }

 private:
  std::string_view take(size_t size) {
    if (size > rest.size()) throw Error(ErrorKind::failed, "a message between a task and its coordinator is cut short");
    return std::exchange(rest, rest.substr(size)).substr(0, size);
  }

  template <size_t kIndex = 0, typename Variant>
  void alternative(Variant& value, size_t index) {
    if (index == kIndex) return (*this)(value.template emplace<kIndex>());
    if constexpr (kIndex + 1 < std::variant_size_v<Variant>) alternative<kIndex + 1>(value, index);
  }
};

template <typename T>
Buffer encode(const T& value) {
  Encoder encoder;
  encoder(value);
  return std::move(encoder.out);
}

template <typename T>
T decode(const Buffer& bytes) {
  return Decoder{bytes.view()}.next<T>();
}

}  // namespace penstock::spark
