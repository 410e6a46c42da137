// Operations that add, drop, reorder or repeat whole axes.
#include "ops/array/window.h"
#include "ops/axes.h"

namespace feedline {
namespace {

// A bit for each of `axes`.
unsigned axis_set(const Shape& axes, int rank) {
  unsigned bits = 0;
  for (const int64_t axis : axes) bits |= 1U << axis_below(axis, rank);
  return bits;
}

void require_distinct(const Shape& axes, int rank) {
  if (__builtin_popcount(axis_set(axes, rank)) != axes.rank()) {
    invalid("The axes ", axes, " name one axis twice.");
  }
}

Window expand_dims(const Call& call, int64_t row) {
  const Shape& shape = call[0].shape(row);
  const int axis = axis_below(call[1].integer(row), shape.rank() + 1);
  return Window::whole(spliced(shape, axis, axis, {1}));
}

Window squeeze(const Call& call, int64_t row) {
  const Shape& shape = call[0].shape(row);
  const unsigned named = axis_set(per_axis(call[1], row), shape.rank());
  Shape kept;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (named == 0 ? shape[axis] != 1 : (named >> axis & 1) == 0) {
      kept.push_back(shape[axis]);
    } else if (shape[axis] != 1) {
      invalid("Cannot squeeze axis ", axis, " of the shape ", shape, ": its size is not 1.");
    }
  }
  return Window::whole(kept);
}

// Without a second input, it reverses the order of the axes.
Window transpose(const Call& call, int64_t row) {
  const Shape& shape = call[0].shape(row);
  Shape order = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) order[axis] = shape.rank() - 1 - axis;
  if (call.inputs.size() > 1) order = per_axis(call[1], row);
  if (order.rank() != shape.rank()) invalid("Cannot transpose ", shape, " by ", order, ".");
  require_distinct(order, shape.rank());
  const Shape strides = strides_of(shape);
  Window window;
  for (const int64_t named : order) {
    const int axis = axis_below(named, shape.rank());
    window.add_axis(shape[axis], strides[axis]);
  }
  return window;
}

Window reverse(const Call& call, int64_t row) {
  const Shape& shape = call[0].shape(row);
  const Shape axes = per_axis(call[1], row);
  require_distinct(axes, shape.rank());
  const unsigned reversed = axis_set(axes, shape.rank());
  const Shape strides = strides_of(shape);
  Window window;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const bool backwards = (reversed >> axis & 1) != 0;
    if (backwards) window.skip((shape[axis] - 1) * strides[axis]);
    window.add_axis(shape[axis], backwards ? -strides[axis] : strides[axis]);
  }
  return window;
}

Window tile(const Call& call, int64_t row) {
  const Shape& shape = call[0].shape(row);
  const Shape copies = per_axis(call[1], row);
  if (copies.rank() != shape.rank()) invalid("Cannot tile the shape ", shape, " by ", copies, ".");
  const Shape strides = strides_of(shape);
  Window window;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    window.add_tiled_axis(copies[axis], shape[axis], strides[axis]);
  }
  return window;
}

Window broadcast_to(const Call& call, int64_t row) {
  const Shape& shape = call[0].shape(row);
  const Shape target = per_axis(call[1], row);
  const Shape strides = strides_of(shape);
  const int added = target.rank() - shape.rank();
  if (added < 0) invalid("Cannot broadcast the shape ", shape, " to ", target, ".");
  Window window;
  for (int axis = 0; axis < target.rank(); ++axis) {
    const bool stretched = axis < added || shape[axis - added] == 1;
    if (!stretched && shape[axis - added] != target[axis]) {
      invalid("Cannot broadcast the shape ", shape, " to ", target, ".");
    }
    window.add_axis(target[axis], stretched ? 0 : strides[axis - added]);
  }
  return window;
}

Window fill(const Call& call, int64_t row) {
  if (call[0].shape(row).rank() != 0) {
    invalid("fill needs a scalar value, not one of shape ", call[0].shape(row), ".");
  }
  return broadcast_to(call, row);
}

const Registration kExpandDims("expand_dims", windowed(expand_dims), {Layout::kAny});
const Registration kSqueeze("squeeze", windowed(squeeze), {Layout::kAny});
const Registration kTranspose("transpose", windowed(transpose), {Layout::kAny});
const Registration kReverse("reverse", windowed(reverse), {Layout::kAny});
const Registration kTile("tile", windowed(tile), {Layout::kAny});
const Registration kBroadcastTo("broadcast_to", windowed(broadcast_to), {Layout::kAny});
const Registration kFill("fill", windowed(fill), {Layout::kAny});

}  // namespace
}  // namespace feedline
