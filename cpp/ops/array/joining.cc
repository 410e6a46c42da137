// Several tensors made into one.
#include <algorithm>

#include "base/bytes.h"
#include "ops/array/weave.h"
#include "ops/axes.h"

namespace feedline {
namespace {

// Takes a piece of each part in turn, once for each position on the axes before `axis`.
void interleave(std::span<const Column> parts, int64_t wanted_axis, Column& result) {
  const auto turns_of = [&](int64_t row) {
    const Shape& shape = result.shape(row);
    return span_of(shape, 0, axis_below(wanted_axis, shape.rank()));
  };
  // All rows are one weave if each part goes on from row to row as it does from turn to turn.
  const bool together = !any_cells(parts) &&
                        (turns_of(0) == 1 ||
                         std::all_of(parts.begin(), parts.end(), std::mem_fn(&Column::is_packed)));
  const int64_t rows_at_once = together ? result.rows() : 1;
  std::vector<Strand> strands;
  for (int64_t row = 0; row < result.rows(); row += rows_at_once) {
    if (result.size(row) == 0) continue;
    const int64_t turns = turns_of(row);
    char* to = result.mutable_data(row);
    if (turns * rows_at_once == 1) {
      for (const Column& part : parts) {
        copy_bytes(to, part.data(row), part.row_bytes(row));
        to += part.row_bytes(row);
      }
      continue;
    }
    strands.clear();
    for (const Column& part : parts) {
      const size_t piece = part.row_bytes(row) / turns;
      const bool stays = together && !part.is_packed();
      strands.push_back({part.data(row), 0, stays ? 0 : static_cast<ptrdiff_t>(piece), piece});
    }
    Weave(strands, turns * rows_at_once).write(to);
  }
}

Shape concatenated(std::span<const Column> parts, int64_t row, int64_t wanted_axis) {
  Shape joined = parts[0].shape(row);
  if (joined.rank() == 0) invalid("Cannot concatenate scalars. Use stack.");
  const int axis = axis_below(wanted_axis, joined.rank());
  for (const Column& part : parts.subspan(1)) {
    const Shape& shape = part.shape(row);
    bool fits = shape.rank() == joined.rank();
    for (int other = 0; fits && other < shape.rank(); ++other) {
      fits = other == axis || shape[other] == joined[other];
    }
    if (!fits) {
      invalid("Cannot concatenate the shapes ", parts[0].shape(row), " and ", shape, " along axis ",
              axis, ": they may differ only there.");
    }
    joined[axis] = add_sizes(joined[axis], shape[axis]);
  }
  return joined;
}

Shape stacked(std::span<const Column> parts, int64_t row, int64_t wanted_axis) {
  const Shape& shape = parts[0].shape(row);
  for (const Column& part : parts) {
    if (part.shape(row) != shape) {
      invalid("Cannot stack tensors of shapes ", shape, " and ", part.shape(row), ".");
    }
  }
  const int axis = axis_below(wanted_axis, shape.rank() + 1);
  return spliced(shape, axis, axis, {std::ssize(parts)});
}

Columns join(std::span<const Column> parts, int64_t axis, decltype(stacked) shape_of) {
  for (const Column& part : parts) require_dtype(part, parts[0].dtype());
  Column result = allocate_rows(parts[0].dtype(), parts[0].rows(), !any_cells(parts),
                                [&](int64_t row) { return shape_of(parts, row, axis); });
  interleave(parts, axis, result);
  return {result};
}

// Takes the axis, then the parts.
Columns concat(const Call& call) {
  return join(call.inputs.subspan(1), call[0].integer(), concatenated);
}

Kernel make_stack(const Attr& attrs) {
  return [axis = attrs["axis"].integer()](const Call& call) {
    return join(call.inputs, axis, stacked);
  };
}

const Registration kConcat("concat", stateless(concat), {Layout::kShared, Layout::kAny});
const Registration kStack("stack", make_stack, {Layout::kAny});

}  // namespace
}  // namespace feedline
