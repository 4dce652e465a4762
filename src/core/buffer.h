#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

namespace penstock {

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

// Most values are so short that calling memcpy would cost more than the copy: two moves that overlap do it.
inline char* store_bytes(char* to, std::string_view bytes) {
  const size_t size = bytes.size();
  const auto copy_ends = [&]<typename Word>(Word /*size*/) {
    store(to, load<Word>(bytes.data()));
    store(to + size - sizeof(Word), load<Word>(bytes.data() + size - sizeof(Word)));
  };
  if (size > 16) {
    std::memcpy(to, bytes.data(), size);
  } else if (size >= 8) {
    copy_ends(uint64_t{});
  } else if (size >= 4) {
    copy_ends(uint32_t{});
  } else if (size > 0) {
    to[0] = bytes[0];
    to[size / 2] = bytes[size / 2];
    to[size - 1] = bytes[size - 1];
  }
  return to + size;
}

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

  void append(std::string_view bytes) { end_at(store_bytes(room(bytes.size()), bytes)); }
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

}  // namespace penstock
