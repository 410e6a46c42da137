// Room for a kernel's intermediate values. Unlike a vector, it is not cleared, counts towards the
// limit on memory, and is recycled if it is large.
#pragma once

#include <span>

#include "base/buffer.h"

namespace feedline {

template <typename T>
class Scratch {
 public:
  // The values of earlier calls may be lost.
  std::span<T> take(size_t count) {
    if (count > capacity_) {
      buffer_ = allocate_buffer(count * sizeof(T));
      capacity_ = count;
    }
    return {reinterpret_cast<T*>(buffer_.data), count};
  }

 private:
  Buffer buffer_{};
  size_t capacity_ = 0;
};

}  // namespace feedline
