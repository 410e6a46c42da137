#include "tensor/stack.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/bytes.h"
#include "tensor/padding_limit.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

// Writes one row into its padded place, touching each byte once.
class Padder {
 public:
  Padder(const Shape& target, DType dtype, const char* padding)
      : target_(target), item_(item_size(dtype)), padding_(padding) {}

  void write(const Shape& shape, const char* from, char* to) {
    shape_ = &shape;
    from_ = from;
    to_ = to;
    // Below this axis the row has the target's sizes, so it is copied in one piece.
    last_ragged_axis_ = shape.rank() - 1;
    while (last_ragged_axis_ > 0 && shape[last_ragged_axis_] == target_[last_ragged_axis_]) {
      --last_ragged_axis_;
    }
    write_axis(0);
  }

 private:
  void write_axis(int axis) {
    const int64_t inner = target_.from(axis + 1).size();
    const int64_t present = (*shape_)[axis];
    if (axis == last_ragged_axis_) {
      const size_t bytes = present * inner * item_;
      copy_bytes(to_, from_, bytes);
      from_ += bytes;
      to_ += bytes;
    } else {
      for (int64_t index = 0; index < present; ++index) write_axis(axis + 1);
    }
    const int64_t missing = (target_[axis] - present) * inner;
    fill_items(to_, missing, padding_, item_);
    to_ += missing * item_;
  }

  Shape target_;
  size_t item_;
  const char* padding_;
  const Shape* shape_ = nullptr;
  const char* from_ = nullptr;
  char* to_ = nullptr;
  int last_ragged_axis_ = 0;
};

template <typename... Parts>
[[noreturn]] void fail_at_row(int64_t row, Code code, const Parts&... parts) {
  Error error(code, join_text(parts...));
  error.item = row;
  throw std::move(error);
}

Shape padded_shape(const Column& column, const Shape& wanted) {
  Shape target = wanted;
  for (int64_t row = 0; row < (column.has_cells() ? column.rows() : 1); ++row) {
    const Shape& shape = column.shape(row);
    if (shape.rank() != wanted.rank()) {
      fail_at_row(row, Code::kInvalidArgument, "Cannot pad an element of shape ", shape, " to ",
                  wanted, ": the ranks differ.");
    }
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (wanted[axis] >= 0 && shape[axis] > wanted[axis]) {
        fail_at_row(row, Code::kDataLoss, "An element of shape ", shape,
                    " does not fit the padded shape ", wanted,
                    ". Use None for that size, or cut the element first.");
      }
      target[axis] = std::max(target[axis], shape[axis]);
    }
  }
  return target;
}

template <typename T>
void fill_with(T item, int64_t count, char* to) {
#pragma GCC unroll 4
  for (int64_t at = 0; at < count; ++at) store(to + at * sizeof(T), item);
}

}  // namespace

void fill_items(char* to, int64_t count, const char* item, size_t size) {
  if (count == 0) return;
  const size_t total = count * size;
  if (std::all_of(item, item + size, [item](char byte) { return byte == *item; })) {
    std::memset(to, *item, total);
    return;
  }
  if (size == 4) return fill_with(load<uint32_t>(item), count, to);
  if (size == 8) return fill_with(load<uint64_t>(item), count, to);
  // What is written doubles, until it would no longer be in the nearest cache when it is read.
  constexpr size_t kCachedBytes = 8192;
  std::memcpy(to, item, size);
  for (size_t filled = size, block = size; filled < total; filled += block) {
    if (filled <= kCachedBytes) block = filled;
    std::memcpy(to + filled, to, std::min(block, total - filled));
  }
}

Column stack_rows(const Column& column) {
  for (int64_t row = 1; column.has_cells() && row < column.rows(); ++row) {
    if (column.shape(row) == column.shape()) continue;
    fail_at_row(row, Code::kInvalidArgument,
                "Cannot batch elements of different shapes: ", column.shape(), " and, at position ",
                row, ", ", column.shape(row), ". Use padded_batch or ragged_batch.");
  }
  return packed(column).reshaped(1, column.shape().with_leading(column.rows()));
}

Column stack_padded(const Column& column, const Shape& shape,
                    const std::optional<Column>& padding) {
  const Shape target = padded_shape(column, shape);
  if (!may_pad(column.dtype(), column.rows(), target)) {
    fail(Code::kResourceExhausted, "Padding ", column.rows(), " elements to the shape ", target,
         " takes too many bytes", max_padded_size.advice());
  }
  if (target == column.shape() && has_one_shape(column)) return stack_rows(column);
  constexpr std::array<char, 16> kZeros{};
  Column result = Column::allocate(column.dtype(), column.rows(), target);
  Padder padder(target, column.dtype(), padding ? padding->data() : kZeros.data());
  for (int64_t row = 0; row < column.rows(); ++row) {
    padder.write(column.shape(row), column.data(row), result.mutable_data(row));
  }
  result.set_referents(own_all({column.referents(), padding ? padding->referents() : nullptr}));
  return stack_rows(result);
}

Column concatenate_rows(const Column& column) {
  if (column.shape().rank() == 0) invalid("Cannot join scalars along an axis.");
  const Shape inner = column.shape().from(1);
  int64_t length = 0;
  for (int64_t row = 0; row < column.rows(); ++row) {
    const Shape& shape = column.shape(row);
    if (shape.rank() != inner.rank() + 1 ||
        !std::equal(inner.begin(), inner.end(), shape.begin() + 1, std::equal_to())) {
      fail_at_row(row, Code::kInvalidArgument, "Cannot join values of shapes ", column.shape(),
                  " and ", shape, ": they may differ only in their first size.");
    }
    length += shape[0];
  }
  if (column.is_contiguous()) return column.reshaped(1, inner.with_leading(length));
  Column result = Column::allocate(column.dtype(), 1, inner.with_leading(length));
  char* to = result.mutable_data();
  for (int64_t row = 0; row < column.rows(); ++row) {
    copy_bytes(to, column.data(row), column.row_bytes(row));
    to += column.row_bytes(row);
  }
  result.set_referents(column.referents());
  return result;
}

}  // namespace feedline
