#include "ops/math/broadcast.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "base/bytes.h"
#include "ops/axes.h"
#include "ops/math/walk.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace feedline {
namespace {

constexpr int64_t kStep = 512;  // Items for each call of the loop.
constexpr size_t kReaderBytes = 2 * kStep * sizeof(SixteenBytes);

// Repeats the first `present` bytes until there are `wanted`.
void tile(char* bytes, size_t present, size_t wanted) {
  for (; present < wanted; present *= 2) {
    std::memcpy(bytes + present, bytes, std::min(present, wanted - present));
  }
}

// Gives an operand's items in the order of the result's.
class Reader {
 public:
  // `buffer` has kReaderBytes. Were it a member, std::optional would clear it for every call.
  Reader(const Column& column, DType dtype, char* buffer)
      : buffer_(buffer),
        column_(column),
        dtype_(dtype),
        caster_(column.dtype(), dtype),
        from_size_(static_cast<int64_t>(item_size(column.dtype()))),
        to_size_(static_cast<int64_t>(item_size(dtype))) {}

  // Starts on `rows` rows of one shape. The result is not empty.
  void start(int64_t first_row, int64_t rows, const Shape& result) {
    data_ = column_.data(first_row);
    walk_.reset();
    walk_.add_broadcast_axes(column_.shape(first_row), result);
    walk_.add_axis(rows, column_.is_constant());
    period_ = walk_.period() <= kStep ? walk_.period() : 0;
    if (period_ == 0) return;
    // A scalar or a short repeated run is laid out just once.
    phase_ = 0;
    caster_(data_, buffer_, period_);
    const int64_t wanted = period_ - 1 + std::min(kStep, rows * result.size());
    tile(buffer_, period_ * to_size_, wanted * to_size_);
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
    visit_size(dtype_, [this, count]<typename T>(Type<T>) { gather<T>(count); });
    return buffer_;
  }

 private:
  template <typename T>
  void gather(int64_t count) {
    const bool converts = dtype_ != column_.dtype();
    for (char* to = buffer_; count > 0;) {
      const int64_t run = std::min(count, walk_.run());
      const char* from = data_ + walk_.place() * from_size_;
      if (walk_.stays()) {
        if (converts) caster_(from, to, 1);
        const T item = load<T>(converts ? to : from);
        for (int64_t at = 0; at < run; ++at) store(to + at * sizeof(T), item);
      } else {
        caster_(from, to, run);
      }
      walk_.advance(run);
      to += run * sizeof(T);
      count -= run;
    }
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
  const bool row_by_row = any_cells(operands);
  Column result = allocate_rows(operation.result, operands[0].rows(), !row_by_row,
                                [&operands](int64_t row) { return result_shape(operands, row); });
  alignas(kAlignment) char buffers[kMostOperands][kReaderBytes];
  std::optional<Reader> readers[kMostOperands];
  for (size_t at = 0; at < operands.size(); ++at) {
    const DType dtype = operands[at].dtype();
    readers[at].emplace(operands[at], operation.widens ? wide_dtype(dtype) : dtype, buffers[at]);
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
