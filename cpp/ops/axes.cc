#include "ops/axes.h"

#include <algorithm>

namespace feedline {

int axis_below(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) invalid("There is no axis ", axis, " among ", rank, ".");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

int64_t span_of(const Shape& shape, int first, int last) {
  int64_t items = 1;
  for (int axis = first; axis < last; ++axis) items = multiply_sizes(items, shape[axis]);
  return items;
}

Shape spliced(const Shape& shape, int first, int last, const Shape& middle) {
  Shape result(std::span(shape.begin(), static_cast<size_t>(first)));
  for (const int64_t size : middle) result.push_back(size);
  for (int axis = last; axis < shape.rank(); ++axis) result.push_back(shape[axis]);
  return result;
}

Shape strides_of(const Shape& shape) {
  Shape strides = shape;
  int64_t stride = shape.size() == 0 ? 0 : 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

Shape per_axis(const Column& column, int64_t row) {
  if (column.shape(row).rank() > 1) {
    invalid("Expected a vector of sizes or axes, but found the shape ", column.shape(row), ".");
  }
  Shape numbers;
  for (int64_t index = 0; index < column.size(row); ++index) {
    numbers.push_back(integer_at(column, row, index));
  }
  return numbers;
}

int64_t add_sizes(int64_t left, int64_t right) {
  int64_t sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) invalid(left, " + ", right, " is too large.");
  return sum;
}

int64_t multiply_sizes(int64_t left, int64_t right) {
  int64_t result = 0;
  if (__builtin_mul_overflow(left, right, &result)) invalid(left, " * ", right, " is too large.");
  return result;
}

void require_dtype(const Column& column, DType dtype) {
  if (column.dtype() != dtype) invalid("Expected ", dtype, ", but found ", column.dtype(), ".");
}

bool any_cells(std::span<const Column> columns) {
  return std::any_of(columns.begin(), columns.end(), std::mem_fn(&Column::has_cells));
}

bool all_constant(std::span<const Column> columns) {
  return std::all_of(columns.begin(), columns.end(), std::mem_fn(&Column::is_constant));
}

Column allocate_rows(DType dtype, int64_t rows, bool alike,
                     const std::function<Shape(int64_t row)>& shape_of) {
  if (alike) return Column::allocate(dtype, rows, shape_of(0));
  std::vector<Shape> shapes;
  shapes.reserve(rows);
  for (int64_t row = 0; row < rows; ++row) shapes.push_back(shape_of(row));
  return Column::allocate(dtype, shapes);
}

}  // namespace feedline
