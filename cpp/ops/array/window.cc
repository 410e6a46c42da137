#include "ops/array/window.h"

#include <cstring>

#include "base/bytes.h"
#include "ops/axes.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

// Smaller rows of one shape are copied, since the next operation is likely to want them packed.
constexpr size_t kViewedRowBytes = 8192;

template <size_t kBytes>
void copy_pieces(const char* from, ptrdiff_t step, int64_t count, char* to) {
  for (int64_t index = 0; index < count; ++index) {
    std::memcpy(to + index * kBytes, from + index * step, kBytes);
  }
}

// Copies `count` pieces of `bytes` each, which start `step` bytes apart.
void copy_pieces(const char* from, ptrdiff_t step, int64_t count, size_t bytes, char* to) {
  if (step == 0) return fill_items(to, count, from, bytes);
  switch (bytes) {
    case 1:
      return copy_pieces<1>(from, step, count, to);
    case 2:
      return copy_pieces<2>(from, step, count, to);
    case 3:
      return copy_pieces<3>(from, step, count, to);
    case 4:
      return copy_pieces<4>(from, step, count, to);
    case 8:
      return copy_pieces<8>(from, step, count, to);
    case 12:
      return copy_pieces<12>(from, step, count, to);
    default:
      for (int64_t index = 0; index < count; ++index) {
        copy_bytes(to + index * bytes, from + index * step, bytes);
      }
  }
}

Column copy_windows(const Column& input, const std::function<Window(int64_t row)>& window_of) {
  Column result = allocate_rows(input.dtype(), input.rows(), false,
                                [&](int64_t row) { return window_of(row).shape(); });
  for (int64_t row = 0; row < input.rows(); ++row) {
    window_of(row).copy(input.data(row), result.mutable_data(row), item_size(input.dtype()), 1, 0);
  }
  return result;
}

}  // namespace

Window Window::whole(const Shape& shape) {
  Window window;
  window.shape_ = shape;
  window.add_loop({shape.size(), 1});
  return window;
}

void Window::add_tiled_axis(int64_t copies, int64_t size, int64_t stride) {
  if (copies < 0 || size < 0) invalid("A size cannot be ", std::min(copies, size), ".");
  shape_.push_back(multiply_sizes(copies, size));
  add_loop({copies, 0});
  add_loop({size, stride});
}

void Window::add_loop(Loop loop) {
  if (loop.count == 1) return;
  if (depth_ > 0 && loops_[depth_ - 1].stride == loop.count * loop.stride) {
    loop.count = multiply_sizes(loop.count, loops_[--depth_].count);
  }
  loops_[depth_++] = loop;
}

void Window::copy(const char* source, char* to, size_t item, int64_t rows,
                  int64_t row_stride) const {
  if (shape_.size() == 0) return;
  if (rows == 1) {
    copy_loop(0, start(source, item), to, item);
    return;
  }
  Window all;
  all.add_loop({rows, row_stride});
  for (int level = 0; level < depth_; ++level) all.add_loop(loops_[level]);
  all.copy_loop(0, start(source, item), to, item);
}

char* Window::copy_loop(int level, const char* from, char* to, size_t item) const {
  // An innermost loop over neighbours is one piece of memory.
  const bool joined = depth_ > 0 && loops_[depth_ - 1].stride == 1;
  const size_t piece = joined ? loops_[depth_ - 1].count * item : item;
  const int remaining = depth_ - level - (joined ? 1 : 0);
  if (remaining == 0) {
    copy_bytes(to, from, piece);
    return to + piece;
  }
  const int64_t count = loops_[level].count;
  const ptrdiff_t step = loops_[level].stride * static_cast<ptrdiff_t>(item);
  if (remaining == 1) {
    copy_pieces(from, step, count, piece, to);
    return to + count * piece;
  }
  for (int64_t index = 0; index < count; ++index) {
    to = copy_loop(level + 1, from + index * step, to, item);
  }
  return to;
}

Column take_windows(const Call& call, const std::function<Window(int64_t row)>& window_of) {
  const Column& input = call[0];
  const size_t item = item_size(input.dtype());
  if (input.is_packed() && all_constant(call.inputs.subspan(1))) {
    const Window window = window_of(0);
    const int64_t size = window.shape().size();
    if (window.is_contiguous() && size == input.size()) {
      return input.reshaped(call.rows, window.shape());
    }
    if (!window.is_contiguous() || size * item < kViewedRowBytes) {
      Column result = Column::allocate(input.dtype(), call.rows, window.shape());
      window.copy(input.data(), result.mutable_data(), item, call.rows, input.size());
      return result;
    }
  }
  std::vector<Column::Cell> cells;
  cells.reserve(call.rows);
  for (int64_t row = 0; row < call.rows; ++row) {
    const Window window = window_of(row);
    if (!window.is_contiguous()) return copy_windows(input, window_of);
    cells.push_back({window.start(input.data(row), item), window.shape()});
  }
  return Column::view(input.dtype(), std::move(cells), input.storage());
}

KernelMaker windowed(Window (*window_of)(const Call&, int64_t row)) {
  return [window_of](const Attr&) {
    return [window_of](const Call& call) -> Columns {
      return {take_windows(call, [&](int64_t row) { return window_of(call, row); })};
    };
  };
}

}  // namespace feedline
