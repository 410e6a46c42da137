// A strided walk over a tensor's items. Slicing, transposing, reversing, tiling and broadcasting
// differ only in the window that they describe, and one copy serves them all, for every dtype.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "ops/op.h"

namespace feedline {

class Window {
 public:
  // All the items of a tensor, in order, under `shape`.
  static Window whole(const Shape& shape);

  // Adds an axis to the result, inside those that it has. Strides and offsets count items.
  void add_axis(int64_t size, int64_t stride) { add_tiled_axis(1, size, stride); }
  // Adds an axis that is walked `copies` times over.
  void add_tiled_axis(int64_t copies, int64_t size, int64_t stride);
  void skip(int64_t items) { offset_ += items; }

  const Shape& shape() const { return shape_; }
  bool is_contiguous() const { return depth_ == 0 || (depth_ == 1 && loops_[0].stride == 1); }
  const char* start(const char* source, size_t item) const {
    return shape_.size() == 0 ? source : source + offset_ * item;
  }
  // Copies from each of `rows` sources that lie `row_stride` items apart.
  void copy(const char* source, char* to, size_t item, int64_t rows, int64_t row_stride) const;

 private:
  struct Loop {
    int64_t count;
    int64_t stride;
  };

  class Copy;
  static constexpr int kMostLoops = 2 * Shape::kMaxRank + 1;

  void add_loop(Loop loop);

  Shape shape_;
  int64_t offset_ = 0;
  int depth_ = 0;
  std::array<Loop, kMostLoops> loops_;
};

// A window of each row of `call[0]`, which may have any layout. The window may depend on that row's
// shape and on the other inputs' values. Contiguous ones are viewed where that is cheaper.
Column take_windows(const Call& call, const std::function<Window(int64_t row)>& window_of);

// The kernel of an operation that is one window and has no attributes.
KernelMaker windowed(Window (*window_of)(const Call&, int64_t row));

}  // namespace feedline
