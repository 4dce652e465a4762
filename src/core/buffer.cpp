#include "core/buffer.h"

#include <algorithm>
#include <new>

namespace penstock {

void Buffer::grow(size_t capacity) {
  capacity = std::max({capacity, capacity_ + capacity_ / 2, size_t{64}});
  void* grown = std::realloc(data_, capacity);
  if (grown == nullptr) throw std::bad_alloc();
  data_ = static_cast<char*>(grown);
  capacity_ = capacity;
}

}  // namespace penstock
