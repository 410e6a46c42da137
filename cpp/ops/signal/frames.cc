// Cutting signals into frames, adding frames up again, and giving signals a length.
#include <algorithm>

#include "base/bytes.h"
#include "ops/axes.h"
#include "ops/math/accumulator.h"
#include "tensor/cast.h"

namespace feedline {
namespace {

int64_t positive_setting(const Column& column, const char* name) {
  const int64_t value = column.integer();
  if (value < 1) invalid(name, " must be positive, not ", value, ".");
  return value;
}

// The inputs are the signal, the length, the step, and the value that follows the signal.
Columns frames(const Call& call, const Attr& attrs) {
  const Column& signal = call[0];
  const Shape& shape = signal.shape();
  const int axis = axis_below(attrs["axis"].integer(), shape.rank());
  const int64_t samples = shape[axis];
  const int64_t length = call[1].integer();
  const int64_t step = positive_setting(call[2], "frame_step");
  if (length < 0) invalid("frame_length cannot be negative, as ", length, " is.");
  require_dtype(call[3], signal.dtype());
  if (call[3].size() != 1) invalid("pad_value must be one value.");
  const int64_t last_start = samples - (attrs["pad_end"].flag() ? 1 : length);
  const int64_t count = last_start < 0 ? 0 : last_start / step + 1;
  Column result =
      Column::allocate(signal.dtype(), call.rows, spliced(shape, axis, axis + 1, {count, length}));
  if (result.size() == 0) return {result};

  const size_t item = item_size(signal.dtype());
  const size_t sample_bytes = span_of(shape, axis + 1, shape.rank()) * item;
  const char* from = signal.data();
  char* to = result.mutable_data();
  for (int64_t left = call.rows * span_of(shape, 0, axis); left > 0; --left) {
    for (int64_t frame = 0; frame < count; ++frame) {
      const size_t present = std::min(length, samples - frame * step) * sample_bytes;
      copy_bytes(to, from + frame * step * sample_bytes, present);
      for (size_t at = present; at < length * sample_bytes; at += item) {
        copy_bytes(to + at, call[3].data(), item);
      }
      to += length * sample_bytes;
    }
    from += samples * sample_bytes;
  }
  return {result};
}

// The inputs are the frames and the step.
Columns overlap_and_add(const Call& call) {
  const Shape& shape = call[0].shape();
  const int rank = shape.rank();
  if (rank < 2) invalid("Expected frames in the last two axes, but the shape is ", shape, ".");
  const int64_t count = shape[rank - 2];
  const int64_t length = shape[rank - 1];
  const int64_t step = positive_setting(call[1], "frame_step");
  const int64_t samples = std::max<int64_t>(add_sizes(length, multiply_sizes(count - 1, step)), 0);
  const Accumulator adder("sum", call[0].dtype());
  const Column items = adder.items_of(call[0]);
  Column sums =
      Column::allocate(adder.total_dtype, call.rows, spliced(shape, rank - 2, rank, {samples}));
  std::fill_n(sums.mutable_data(), call.rows * sums.row_bytes(), 0);

  const int64_t all_frames = length == 0 ? 0 : call.rows * items.size() / length;
  for (int64_t frame = 0; frame < all_frames; ++frame) {
    const int64_t start = frame / count * samples + frame % count * step;
    adder.merge(sums.mutable_data() + start * item_size(sums.dtype()),
                items.data() + frame * length * item_size(items.dtype()), 1, length);
  }
  return {cast(sums, call[0].dtype())};
}

// Cuts an axis to the length in the second input, or fills it up with zeros.
Columns fit_axis(const Call& call, const Attr& attrs) {
  const Column& input = call[0];
  if (is_indirect(input.dtype())) invalid("Expected numbers, but found ", input.dtype(), ".");
  Shape shape = input.shape();
  const int axis = axis_below(attrs["axis"].integer(), shape.rank());
  shape[axis] = call[1].integer();
  if (shape == input.shape()) return {input};
  Column result = Column::allocate(input.dtype(), call.rows, shape);
  if (result.size() == 0) return {result};

  const int64_t signals = call.rows * span_of(shape, 0, axis);
  const size_t from_bytes = call.rows * input.row_bytes() / signals;
  const size_t to_bytes = call.rows * result.row_bytes() / signals;
  const size_t kept = std::min(from_bytes, to_bytes);
  for (int64_t signal = 0; signal < signals; ++signal) {
    char* to = result.mutable_data() + signal * to_bytes;
    copy_bytes(to, input.data() + signal * from_bytes, kept);
    std::fill(to + kept, to + to_bytes, 0);
  }
  return {result};
}

const Registration kFrames("frames", with_attrs(frames), {Layout::kPacked, Layout::kShared});
const Registration kOverlapAndAdd("overlap_and_add", stateless(overlap_and_add),
                                  {Layout::kPacked, Layout::kShared});
const Registration kFitAxis("fit_axis", with_attrs(fit_axis), {Layout::kPacked, Layout::kShared});

}  // namespace
}  // namespace feedline
