#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

namespace penstock {

// Growable bytes that, unlike a std::string, are never zeroed and can be written through a bare pointer.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer& other) { append(other.view()); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::free(data_); }

  [[nodiscard]] char* data() { return data_; }
  [[nodiscard]] const char* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t capacity() const { return capacity_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::string_view view() const { return {data_, size_}; }

  // Space for `bytes` more at the end. Write there, then call end_at().
  char* room(size_t bytes) {
    if (capacity_ - size_ <= bytes) [[unlikely]]
      grow(size_ + bytes + 1);
    return data_ + size_;
  }
  void end_at(const char* end) { size_ = static_cast<size_t>(end - data_); }

  void append(std::string_view bytes) {
    char* end = room(bytes.size());
    if (!bytes.empty()) std::memcpy(end, bytes.data(), bytes.size());
    size_ += bytes.size();
  }
  void push(char byte) {
    *room(1) = byte;
    ++size_;
  }
  void resize(size_t size) {
    if (size >= capacity_) grow(size + 1);
    size_ = size;
  }
  void clear() { size_ = 0; }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  void grow(size_t capacity);

  char* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// Unaligned access, for wire formats.
template <typename T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
char* store(char* to, T value) {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

inline char* store_bytes(char* to, std::string_view bytes) {
  std::memcpy(to, bytes.data(), bytes.size());
  return to + bytes.size();
}

}  // namespace penstock
