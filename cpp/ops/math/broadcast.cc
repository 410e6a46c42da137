#include "ops/math/broadcast.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace feedline {
namespace {

constexpr int64_t kStep = 512;  // Items for each call of the loop.

// Repeats the first `present` bytes until there are `wanted`.
void tile(char* bytes, size_t present, size_t wanted) {
  for (; present < wanted; present *= 2) {
    std::memcpy(bytes + present, bytes, std::min(present, wanted - present));
  }
}

// Gives an operand's items in the order of the result's.
class Reader {
 public:
  Reader(const Column& column, DType dtype)
      : column_(column),
        dtype_(dtype),
        caster_(column.dtype(), dtype),
        from_size_(static_cast<int64_t>(item_size(column.dtype()))),
        to_size_(static_cast<int64_t>(item_size(dtype))) {}

  // Starts on `rows` rows of one shape. The result is not empty.
  void start(int64_t first_row, int64_t rows, const Shape& result) {
    data_ = column_.data(first_row);
    offset_ = 0;
    find_axes(column_.shape(first_row), rows, result);
    period_ = 0;
    if (rank_ == 1 && axes_[0].stride == 0) period_ = 1;
    if (rank_ == 2 && axes_[1].stride == 0 && axes_[0].size <= kStep) period_ = axes_[0].size;
    if (period_ == 0) return;
    // A scalar or a short repeated run is laid out just once.
    caster_(data_, buffer_, period_);
    const int64_t wanted = period_ - 1 + std::min(kStep, rows * result.size());
    tile(buffer_, period_ * to_size_, wanted * to_size_);
  }

  const void* next(int64_t count) {
    if (period_ > 0) {
      const char* items = buffer_ + offset_ * to_size_;
      if (period_ > 1) offset_ = (offset_ + count) % period_;
      return items;
    }
    const Axis& inner = axes_[0];
    if (inner.stride == 1 && dtype_ == column_.dtype() && inner.size - inner.index >= count) {
      const char* items = data_ + offset_ * from_size_;
      advance(count);
      return items;
    }
    visit_size(dtype_, [this, count]<typename T>(Type<T>) { gather<sizeof(T)>(count); });
    return buffer_;
  }

 private:
  struct Axis {
    int64_t size;
    int64_t stride;  // In items; 0 where the operand is repeated.
    int64_t index;
  };

  // Innermost first. Neighbours that are both read, or both repeated, become one.
  void find_axes(const Shape& own, int64_t rows, const Shape& result) {
    rank_ = 0;
    int64_t stride = 1;
    const auto add = [&](int64_t size, bool repeated) {
      if (size == 1) return;
      if (rank_ > 0 && (axes_[rank_ - 1].stride == 0) == repeated) {
        axes_[rank_ - 1].size *= size;
      } else {
        axes_[rank_++] = {size, repeated ? 0 : stride, 0};
      }
      if (!repeated) stride *= size;
    };
    for (int back = 1; back <= result.rank(); ++back) {
      add(result[result.rank() - back], back > own.rank() || own[own.rank() - back] == 1);
    }
    add(rows, column_.is_constant());
    if (rank_ == 0) axes_[rank_++] = {1, 1, 0};
  }

  template <size_t kSize>
  void gather(int64_t count) {
    const Axis& inner = axes_[0];
    for (char* to = buffer_; count > 0;) {
      const int64_t run = std::min(count, inner.size - inner.index);
      caster_(data_ + offset_ * from_size_, to, inner.stride == 0 ? 1 : run);
      if (inner.stride == 0) {
        std::array<char, kSize> item;
        std::memcpy(item.data(), to, kSize);
        for (int64_t at = 1; at < run; ++at) std::memcpy(to + at * kSize, item.data(), kSize);
      }
      advance(run);
      to += run * kSize;
      count -= run;
    }
  }

  // At most to the end of the innermost axis.
  void advance(int64_t count) {
    for (int at = 0; at < rank_; ++at, count = 1) {
      Axis& axis = axes_[at];
      axis.index += count;
      offset_ += count * axis.stride;
      if (axis.index < axis.size) return;
      offset_ -= axis.size * axis.stride;
      axis.index = 0;
    }
  }

  alignas(kAlignment) char buffer_[2 * kStep * sizeof(SixteenBytes)];
  const Column& column_;
  DType dtype_;
  Caster caster_;
  int64_t from_size_;
  int64_t to_size_;
  const char* data_ = nullptr;
  int64_t offset_ = 0;
  int64_t period_ = 0;
  int rank_ = 0;
  std::array<Axis, Shape::kMaxRank + 1> axes_;
};

Shape result_shape(std::span<const Column> operands, int64_t row) {
  Shape shape = operands[0].shape(row);
  for (const Column& operand : operands.subspan(1)) {
    if (operand.shape(row).rank() > 0) shape = broadcast_shapes(shape, operand.shape(row));
  }
  return shape;
}

Column allocate_result(DType dtype, std::span<const Column> operands, bool row_by_row) {
  const int64_t rows = operands[0].rows();
  if (!row_by_row) return Column::allocate(dtype, rows, result_shape(operands, 0));
  std::vector<Shape> shapes;
  shapes.reserve(rows);
  for (int64_t row = 0; row < rows; ++row) shapes.push_back(result_shape(operands, row));
  return Column::allocate(dtype, shapes);
}

}  // namespace

Shape broadcast_shapes(const Shape& first, const Shape& second) {
  Shape result = first.rank() >= second.rank() ? first : second;
  const Shape& shorter = first.rank() >= second.rank() ? second : first;
  for (int back = 1; back <= shorter.rank(); ++back) {
    int64_t& size = result[result.rank() - back];
    const int64_t other = shorter[shorter.rank() - back];
    if (size == 1) size = other;
    if (other != 1 && other != size) {
      invalid("The shapes ", first, " and ", second, " cannot be broadcast together.");
    }
  }
  return result;
}

Column map_items(const Elementwise& operation, std::span<const Column> operands) {
  const bool row_by_row =
      std::any_of(operands.begin(), operands.end(), std::mem_fn(&Column::has_cells));
  Column result = allocate_result(operation.result, operands, row_by_row);
  std::optional<Reader> readers[kMostOperands];
  for (size_t at = 0; at < operands.size(); ++at) {
    const DType dtype = operands[at].dtype();
    readers[at].emplace(operands[at], operation.widens ? wide_dtype(dtype) : dtype);
  }
  const bool narrows = operation.loop_result != operation.result;
  const Caster narrow(operation.loop_result, operation.result);
  alignas(kAlignment) char wide[kStep * sizeof(SixteenBytes)];

  const int64_t rows = row_by_row ? 1 : result.rows();
  for (int64_t row = 0; row < result.rows(); row += rows) {
    const int64_t total = rows * result.size(row);
    if (total == 0) continue;
    for (size_t at = 0; at < operands.size(); ++at)
      readers[at]->start(row, rows, result.shape(row));
    for (int64_t done = 0; done < total; done += kStep) {
      const int64_t count = std::min(kStep, total - done);
      std::array<const void*, kMostOperands> items{};
      for (size_t at = 0; at < operands.size(); ++at) items[at] = readers[at]->next(count);
      char* to = result.mutable_data(row) + done * item_size(operation.result);
      operation.loop(items.data(), narrows ? wide : to, count);
      if (narrows) narrow(wide, to, count);
    }
  }
  return result;
}

}  // namespace feedline
