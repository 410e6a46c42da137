// What kernels share when they work on each row's own shape.
#pragma once

#include <cstdint>
#include <functional>

#include "ops/op.h"

namespace feedline {

// `axis`, which may count from the end, as an index below `rank`.
int axis_below(int64_t axis, int rank);

// The number of items that the axes from `first` up to `last` span.
int64_t span_of(const Shape& shape, int first, int last);

// `shape`, with the axes from `first` up to `last` replaced by those of `middle`.
Shape spliced(const Shape& shape, int first, int last, const Shape& middle);

// How many items apart the neighbours along each axis lie. All zero if there are no items.
Shape strides_of(const Shape& shape);

// One item of a row of any integer dtype. The caller checks `index`.
inline int64_t integer_at(const Column& column, int64_t row, int64_t index) {
  if (column.dtype() == DType::kInt32) return column.data<int32_t>(row)[index];
  if (column.dtype() == DType::kInt64) return column.data<int64_t>(row)[index];
  return column.slice(row, 1).reshaped(column.size(row), {}).integer(index);
}

// A row that holds an integer for each of some axes. They may be negative.
Shape per_axis(const Column& column, int64_t row);

// Stores an index or a size in an int32 or int64 column.
inline void set_integer(Column& column, int64_t row, int64_t index, int64_t value) {
  if (column.dtype() == DType::kInt64) {
    column.mutable_data<int64_t>(row)[index] = value;
  } else if (column.dtype() == DType::kInt32 && value == static_cast<int32_t>(value)) {
    column.mutable_data<int32_t>(row)[index] = static_cast<int32_t>(value);
  } else {
    invalid("Cannot store ", value, " as ", column.dtype(), ". Ask for int64.");
  }
}

// Sizes that users give may be anything, so arithmetic on them is checked.
int64_t add_sizes(int64_t left, int64_t right);
int64_t multiply_sizes(int64_t left, int64_t right);

void require_dtype(const Column& column, DType dtype);

bool any_cells(std::span<const Column> columns);
bool all_constant(std::span<const Column> columns);

// Uninitialised rows in one buffer. If they are `alike`, only the first one's shape is asked for.
Column allocate_rows(DType dtype, int64_t rows, bool alike,
                     const std::function<Shape(int64_t row)>& shape_of);

}  // namespace feedline
