// Operations that change a shape and move no value.
#include "ops/axes.h"

namespace feedline {
namespace {

// `wanted` with its -1, if it has one, worked out.
Shape resolve(const Shape& present, const Shape& wanted) {
  Shape result = wanted;
  int open_axis = -1;
  for (int axis = 0; axis < wanted.rank(); ++axis) {
    if (wanted[axis] != -1 || open_axis >= 0) continue;
    open_axis = axis;
    result[axis] = 1;
  }
  if (open_axis >= 0) {
    // Where there are no values, sizes of zero are left out on both sides.
    const auto product = [has_zero = result.size() == 0](const Shape& shape) {
      int64_t size = 1;
      for (const int64_t dim : shape) size = multiply_sizes(size, dim == 0 && has_zero ? 1 : dim);
      return size;
    };
    result[open_axis] = product(present) / product(result);
  }
  if (result.size() != present.size()) {
    invalid("Cannot reshape ", present.size(), " values of shape ", present, " to ", wanted, ".");
  }
  return result;
}

Columns reshape(const Call& call) {
  const Column& input = call[0];
  const Shape wanted(call[1].integers());
  if (input.is_packed()) return {input.reshaped(call.rows, resolve(input.shape(), wanted))};
  std::vector<Column::Cell> cells;
  cells.reserve(call.rows);
  for (int64_t row = 0; row < call.rows; ++row) {
    cells.push_back({input.data(row), resolve(input.shape(row), wanted)});
  }
  return {Column::view(input.dtype(), std::move(cells), input.storage())};
}

const Registration kReshape("reshape", stateless(reshape), {Layout::kAny, Layout::kShared});

}  // namespace
}  // namespace feedline
