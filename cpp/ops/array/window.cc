#include "ops/array/window.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "ops/array/pieces.h"
#include "ops/array/weave.h"
#include "ops/axes.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

// Smaller rows of one shape are copied, since the next operation is likely to want them packed.
constexpr size_t kViewedRowBytes = 8192;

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

// The outer loops of a window are walked one by one. What lies inside them is one of three bulk
// moves: a piece of memory, a transposition, or a weave of the innermost loops.
class Window::Copy {
 public:
  Copy(const Window& window, const char* source, size_t item)
      : source_(source), piece_(item), depth_(window.depth_) {
    if (depth_ > 0 && window.loops_[depth_ - 1].stride == 1)
      piece_ *= window.loops_[--depth_].count;
    auto written = static_cast<ptrdiff_t>(piece_);
    for (int level = depth_ - 1; level >= 0; --level) {
      const auto [count, stride] = window.loops_[level];
      levels_[level] = {count, stride * static_cast<ptrdiff_t>(item), written};
      written *= count;
    }
    if (!plan_weave(written)) plan_transposition();
  }

  void write(int level, ptrdiff_t shift, char* to) const {
    if (level == depth_) return write_innermost(shift, to);
    const auto [count, from_step, to_step] = levels_[level];
    if (level == across_) return write(level + 1, shift, to);
    if (from_step == 0 && (across_ < 0 || across_ > level)) {
      write(level + 1, shift, to);
      return fill_items(to + to_step, count - 1, to, to_step);
    }
    for (int64_t at = 0; at < count; ++at)
      write(level + 1, shift + at * from_step, to + at * to_step);
  }

 private:
  struct Level {
    int64_t count;
    ptrdiff_t from_step;
    ptrdiff_t to_step;
  };

  // A smaller window is not worth a plan.
  static constexpr ptrdiff_t kSmallBytes = 256;
  static constexpr ptrdiff_t kCacheLine = 64;

  // The loops that write a narrow group become its strands, and the next one counts the groups.
  bool plan_weave(ptrdiff_t total_bytes) {
    if (depth_ == 0 || total_bytes < kSmallBytes) return false;
    int level = depth_ - 1;
    // A vector cannot be shuffled together from many places that lie far apart.
    if (std::abs(levels_[level].from_step) >= kCacheLine &&
        levels_[level].count > Shuffle::kMostInputs)
      return false;
    while (level > 0 && levels_[level - 1].to_step <= static_cast<ptrdiff_t>(Weave::kNarrowBytes))
      --level;
    const auto [groups, step, group_bytes] = levels_[level];
    const bool is_far = level == depth_ - 1 && std::abs(step) >= kCacheLine;
    if (step == 0 || is_far) return false;
    strands_.push_back({source_, 0, step, piece_});
    for (int inner = depth_ - 1; inner > level; --inner) {
      const size_t known = strands_.size();
      for (size_t at = 0; at < known * (levels_[inner].count - 1); ++at) {
        Strand next = strands_[at];
        next.offset += levels_[inner].from_step;
        strands_.push_back(next);
      }
    }
    weave_.emplace(strands_, groups, total_bytes / (groups * group_bytes));
    depth_ = level;
    return true;
  }

  // Where the last loop jumps far, another one may walk over neighbours in the source.
  void plan_transposition() {
    if (depth_ == 0 || levels_[depth_ - 1].from_step == 0) return;
    last_ = levels_[--depth_];
    if (std::abs(last_.from_step) < kCacheLine || piece_ >= kCacheLine) return;
    for (int level = 0; level < depth_; ++level) {
      if (std::abs(levels_[level].from_step) == static_cast<ptrdiff_t>(piece_)) across_ = level;
    }
  }

  void write_innermost(ptrdiff_t shift, char* to) const {
    if (weave_) return weave_->write(to, shift);
    const char* from = source_ + shift;
    if (across_ < 0) {
      return copy_pieces(from, last_.from_step, to, last_.to_step, last_.count, piece_);
    }
    auto [length, from_step, to_step] = levels_[across_];
    if (from_step < 0) {
      from += (length - 1) * from_step;
      to += (length - 1) * to_step;
      to_step = -to_step;
    }
    transpose_pieces(from, last_.from_step, to, to_step, last_.count, length, piece_);
  }

  const char* source_;
  size_t piece_;
  int depth_;  // Of the outer loops.
  std::array<Level, kMostLoops> levels_;
  Level last_ = {1, 0, 0};  // The loop inside those, unless there is a weave.
  int across_ = -1;         // The outer loop that is transposed with it.
  std::vector<Strand> strands_;
  std::optional<Weave> weave_;
};

void Window::copy(const char* source, char* to, size_t item, int64_t rows,
                  int64_t row_stride) const {
  if (shape_.size() == 0) return;
  Window all;
  all.add_loop({rows, row_stride});
  for (int level = 0; level < depth_; ++level) all.add_loop(loops_[level]);
  Copy(all, start(source, item), item).write(0, 0, to);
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
