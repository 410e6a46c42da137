#include "ops/math/broadcast.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "base/bytes.h"
#include "ops/axes.h"
#include "ops/math/short_lengths.h"
#include "ops/math/walk.h"
#include "tensor/batch_memory.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

// Repeats the first `present` bytes until there are `wanted`.
void tile(char* bytes, size_t present, size_t wanted) {
  for (; present < wanted; present *= 2) {
    std::memcpy(bytes + present, bytes, std::min(present, wanted - present));
  }
}

template <typename T>
void repeat_items(const char* from, char* __restrict to, int64_t count, int64_t times) {
  const auto repeat = [&](auto each) {
    for (int64_t at = 0; at < count; ++at) {
      const T item = load<T>(from + at * sizeof(T));
      for (int64_t copy = 0; copy < each; ++copy) store(to + (at * each + copy) * sizeof(T), item);
    }
  };
  sizeof(T) <= 4 ? with_short_length(times, repeat) : repeat(times);
}

bool is_one_value(const Column& column) { return column.is_constant() && column.size() == 1; }

// Whether one sweep can go through all rows of the operand, though they differ in shape.
bool is_in_line(const Column& operand, const Column& result) {
  if (is_one_value(operand)) return true;
  if (!operand.is_contiguous()) return false;
  for (int64_t row = 0; row < result.rows(); ++row) {
    if (operand.size(row) != result.size(row)) return false;
  }
  return true;
}

// Gives an operand's items in the order of the result's.
class Reader {
 public:
  static size_t buffer_bytes(DType dtype) { return 2 * kMostItems * item_size(dtype); }

  // Were the buffer a member, std::optional would clear it for every call.
  Reader(const Column& column, DType dtype, char* buffer)
      : buffer_(buffer),
        column_(column),
        dtype_(dtype),
        caster_(column.dtype(), dtype),
        from_size_(static_cast<int64_t>(item_size(column.dtype()))),
        to_size_(static_cast<int64_t>(item_size(dtype))) {}

  // Starts on `rows` rows of one shape. The result is not empty.
  void start(int64_t first_row, int64_t rows, const Shape& result) {
    walk_.reset();
    walk_.add_broadcast_axes(column_.shape(first_row), result);
    walk_.add_axis(rows, column_.is_constant());
    start_walk(first_row, rows * result.size());
  }

  // Starts on all rows as one line of `total` items, where `is_in_line`.
  void start_line(int64_t total) {
    walk_.reset();
    walk_.add_axis(total, is_one_value(column_));
    start_walk(0, total);
  }

  const void* next(int64_t count) {
    if (period_ > 0) {
      const char* items = buffer_ + phase_ * to_size_;
      if (period_ > 1) phase_ = (phase_ + count) % period_;
      return items;
    }
    if (!walk_.stays() && dtype_ == column_.dtype() && walk_.run() >= count) {
      const char* items = data_ + walk_.place() * from_size_;
      walk_.advance(count);
      return items;
    }
    gather(count);
    return buffer_;
  }

 private:
  void start_walk(int64_t first_row, int64_t total) {
    data_ = column_.data(first_row);
    period_ = walk_.period() <= kMostItems ? walk_.period() : 0;
    if (period_ == 0) return;
    // A scalar or a short repeated run is laid out just once.
    phase_ = 0;
    caster_(data_, buffer_, period_);
    tile(buffer_, period_ * to_size_, (period_ - 1 + std::min(kMostItems, total)) * to_size_);
  }

  void gather(int64_t count) {
    for (char* to = buffer_; count > 0;) {
      const int64_t run = std::min(count, walk_.run());
      const int64_t runs = 2 * run > count ? 1 : std::min(walk_.runs(), count / run);
      const char* from = data_ + walk_.place() * from_size_;
      if (walk_.stays()) {
        repeat(from, to, runs, run);
      } else {
        caster_(from, to, run);
        tile(to, run * to_size_, runs * run * to_size_);
      }
      runs > 1 ? walk_.advance_runs(runs) : walk_.advance(run);
      to += runs * run * to_size_;
      count -= runs * run;
    }
  }

  void repeat(const char* from, char* to, int64_t count, int64_t times) {
    if (dtype_ != column_.dtype()) {
      char* second_half = buffer_ + kMostItems * to_size_;
      caster_(from, second_half, count);
      from = second_half;
    }
    visit_size(dtype_, []<typename T>(Type<T>) { return vectorised<&repeat_items<T>>(); })(
        from, to, count, times);
  }

  char* buffer_;
  const Column& column_;
  DType dtype_;
  Caster caster_;
  int64_t from_size_;
  int64_t to_size_;
  const char* data_ = nullptr;
  int64_t phase_ = 0;
  int64_t period_ = 0;
  Walk walk_;
};

Shape result_shape(std::span<const Column> operands, int64_t row) {
  Shape shape = operands[0].shape(row);
  for (const Column& operand : operands.subspan(1)) {
    if (operand.shape(row).rank() > 0) shape = broadcast_shapes(shape, operand.shape(row));
  }
  return shape;
}

Column allocate_result(DType dtype, std::span<const Column> operands, bool final) {
  if (final && operands[0].rows() == 1)
    return BatchMemory::allocate(dtype, result_shape(operands, 0));
  return allocate_rows(dtype, operands[0].rows(), !any_cells(operands),
                       [&operands](int64_t row) { return result_shape(operands, row); });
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

Column map_items(const Elementwise& operation, std::span<const Column> operands, bool final) {
  Column result = allocate_result(operation.result, operands, final);
  alignas(kAlignment) char buffers[kMostOperands * 2 * kMostItems * sizeof(SixteenBytes)];
  std::optional<Reader> readers[kMostOperands];
  for (size_t at = 0, used = 0; at < operands.size(); ++at) {
    const DType own = operands[at].dtype();
    const DType dtype = operation.widens ? wide_dtype(own) : own;
    readers[at].emplace(operands[at], dtype, buffers + used);
    used += Reader::buffer_bytes(dtype);
  }
  const bool narrows = operation.loop_result != operation.result;
  const Caster narrow(operation.loop_result, operation.result);
  alignas(kAlignment) char wide[kMostItems * sizeof(SixteenBytes)];

  const auto sweep = [&](int64_t first_row, int64_t total, const auto& start) {
    if (total == 0) return;
    for (size_t at = 0; at < operands.size(); ++at) start(*readers[at]);
    std::array<const void*, kMostOperands> items{};
    for (int64_t done = 0; done < total; done += kMostItems) {
      const int64_t count = std::min(kMostItems, total - done);
      for (size_t at = 0; at < operands.size(); ++at) items[at] = readers[at]->next(count);
      char* to = result.mutable_data(first_row) + done * item_size(operation.result);
      operation.loop(items.data(), narrows ? wide : to, count);
      if (narrows) narrow(wide, to, count);
    }
  };

  const bool row_by_row = any_cells(operands);
  if (row_by_row && std::all_of(operands.begin(), operands.end(), [&](const Column& operand) {
        return is_in_line(operand, result);
      })) {
    int64_t total = 0;
    for (int64_t row = 0; row < result.rows(); ++row) total += result.size(row);
    sweep(0, total, [total](Reader& reader) { reader.start_line(total); });
    return result;
  }
  const int64_t rows = row_by_row ? 1 : result.rows();
  for (int64_t row = 0; row < result.rows(); row += rows) {
    sweep(row, rows * result.size(row),
          [&](Reader& reader) { reader.start(row, rows, result.shape(row)); });
  }
  return result;
}

}  // namespace feedline
