// Working memory for rows of an image.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "base/buffer.h"

namespace feedline::image {

// Kernels take up to this many items at once, so they may run that far past the end of a line.
inline constexpr size_t kLineSlack = 32;

// Aligned lines with slack, which hold zeros at first.
template <typename T>
class Lines {
 public:
  Lines(size_t count, size_t items)
      : stride_((items / kLineSlack + 2) * kLineSlack),
        memory_(allocate_buffer(count * stride_ * sizeof(T))) {
    std::memset(memory_.data, 0, count * stride_ * sizeof(T));
  }

  T* operator[](size_t index) const { return reinterpret_cast<T*>(memory_.data) + index * stride_; }
  size_t stride() const { return stride_; }

 private:
  size_t stride_;
  Buffer memory_;
};

// Holds any rows that lie within `count` of each other, so that a filter prepares each only once.
template <typename T>
class LineRing {
 public:
  LineRing(size_t count, size_t items) : lines_(count, items), held_(count, -1) {}

  // Calls `prepare(y, line)` unless row `y` is held.
  template <typename Prepare>
  const T* get(int64_t y, const Prepare& prepare) {
    const size_t slot = y % held_.size();
    if (held_[slot] != y) prepare(y, lines_[slot]);
    held_[slot] = y;
    return lines_[slot];
  }

 private:
  Lines<T> lines_;
  std::vector<int64_t> held_;
};

}  // namespace feedline::image
