// A vector of plain items in recycled memory. A large std::vector would fault in fresh pages on
// each call of a kernel, which takes longer than filling them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include "base/buffer.h"

namespace feedline {

template <typename T>
class ItemBuffer {
 public:
  using value_type = T;

  // Appends `count` uninitialised items.
  T* extend(size_t count) {
    if (count > static_cast<size_t>(limit_ - end_)) [[unlikely]] {
      grow(count);
    }
    end_ += count;
    return end_ - count;
  }
  void push_back(T item) { std::construct_at(extend(1), item); }
  void clear() { end_ = begin_; }

  const T* begin() const { return begin_; }
  const T* end() const { return end_; }
  int64_t size() const { return end_ - begin_; }

 private:
  [[gnu::noinline]] void grow(size_t count) {
    const size_t room = std::max<size_t>(2 * size() + count, 64);
    Buffer buffer = allocate_buffer(room * sizeof(T));
    T* const moved = reinterpret_cast<T*>(buffer.data);
    end_ = std::uninitialized_copy(begin_, end_, moved);
    begin_ = moved;
    limit_ = moved + room;
    owner_ = std::move(buffer.owner);
  }

  Owner owner_;
  T* begin_ = nullptr;
  T* end_ = nullptr;
  T* limit_ = nullptr;
};

}  // namespace feedline
