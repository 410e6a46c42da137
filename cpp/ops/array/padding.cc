// Moving a tensor's items along its axes: into a larger tensor, or round in a circle.
#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "ops/axes.h"
#include "tensor/rows.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

enum class Mode : uint8_t { kConstant, kReflect, kSymmetric };

// Pads one row. The inputs are the tensor, the paddings and the constant.
class RowPadder {
 public:
  RowPadder(const Call& call, int64_t row, Mode mode)
      : shape_(call[0].shape(row)),
        padded_(shape_),
        mode_(mode),
        item_(item_size(call[0].dtype())),
        from_(call[0].data(row)),
        constant_(call[2].data(row)) {
    if (call[1].shape(row) != Shape{shape_.rank(), 2}) {
      invalid("To pad the shape ", shape_, ", paddings must have the shape [", shape_.rank(),
              ", 2], not ", call[1].shape(row), ".");
    }
    if (call[2].shape(row).rank() != 0) invalid("The value to pad with must be a scalar.");
    for (int axis = 0; axis < shape_.rank(); ++axis) {
      const int64_t before = integer_at(call[1], row, int64_t{2} * axis);
      const int64_t after = integer_at(call[1], row, int64_t{2} * axis + 1);
      if (std::min(before, after) < 0) {
        invalid("Cannot pad axis ", axis, " of the shape ", shape_, " by ", std::min(before, after),
                ". If the tensor may be too long, cut it first.");
      }
      const int64_t most = std::max(before, after);
      if (most == 0) continue;
      if (mode != Mode::kConstant && most > shape_[axis] - skipped()) {
        invalid("Axis ", axis, " of the shape ", shape_, " is too short to mirror ", most, ".");
      }
      before_[axis] = before;
      padded_[axis] = add_sizes(add_sizes(before, after), shape_[axis]);
      last_padded_axis_ = axis;
    }
  }

  const Shape& padded_shape() const { return padded_; }

  void write(int axis, char* to) {
    const size_t piece = span_of(padded_, axis + 1, padded_.rank()) * item_;
    const int64_t size = shape_.rank() == 0 ? 1 : shape_[axis];
    const int64_t added = shape_.rank() == 0 ? 0 : padded_[axis] - size;
    const int64_t before = before_[axis];
    char* const start = to + before * piece;
    char* const end = start + size * piece;
    if (axis == last_padded_axis_) {
      copy_bytes(start, from_, size * piece);
      from_ += size * piece;
    } else {
      for (int64_t at = 0; at < size; ++at) write(axis + 1, start + at * piece);
    }
    if (mode_ == Mode::kConstant) {
      const auto items = static_cast<int64_t>(piece / item_);
      fill_items(to, before * items, constant_, item_);
      fill_items(end, (added - before) * items, constant_, item_);
      return;
    }
    for (int64_t at = 0; at < before; ++at) {
      copy_bytes(start - (at + 1) * piece, start + (at + skipped()) * piece, piece);
    }
    for (int64_t at = 0; at < added - before; ++at) {
      copy_bytes(end + at * piece, end - (at + 1 + skipped()) * piece, piece);
    }
  }

 private:
  // How many positions at an edge a mirror leaves out.
  int64_t skipped() const { return mode_ == Mode::kReflect ? 1 : 0; }

  const Shape& shape_;
  Shape padded_;
  std::array<int64_t, Shape::kMaxRank> before_{};
  int last_padded_axis_ = 0;
  Mode mode_;
  size_t item_;
  const char* from_;
  const char* constant_;
};

Kernel make_pad(const Attr& attrs) {
  const std::string name = attrs["mode"].text();
  const Mode mode = name == "REFLECT"     ? Mode::kReflect
                    : name == "SYMMETRIC" ? Mode::kSymmetric
                                          : Mode::kConstant;
  return [mode](const Call& call) -> Columns {
    require_dtype(call[2], call[0].dtype());
    const bool alike = !call[0].has_cells() && call[1].is_constant();
    Column result = allocate_rows(call[0].dtype(), call.rows, alike, [&](int64_t row) {
      return RowPadder(call, row, mode).padded_shape();
    });
    for (int64_t row = 0; row < call.rows; ++row) {
      if (result.size(row) > 0) RowPadder(call, row, mode).write(0, result.mutable_data(row));
    }
    return {result};
  };
}

// Takes the tensor, one shift and one axis.
Columns roll(const Call& call) {
  const Column& input = call[0];
  Column result = allocate_like(input.dtype(), input);
  for (int64_t row = 0; row < call.rows; ++row) {
    const Shape& shape = input.shape(row);
    const int axis = axis_below(call[2].integer(row), shape.rank());
    if (input.size(row) == 0) continue;
    const int64_t shift = (call[1].integer(row) % shape[axis] + shape[axis]) % shape[axis];
    const size_t piece = span_of(shape, axis + 1, shape.rank()) * item_size(input.dtype());
    const size_t circle = shape[axis] * piece;
    const size_t wrapped = shift * piece;
    for (size_t at = 0; at < input.row_bytes(row); at += circle) {
      char* to = result.mutable_data(row) + at;
      copy_bytes(to, input.data(row) + at + circle - wrapped, wrapped);
      copy_bytes(to + wrapped, input.data(row) + at, circle - wrapped);
    }
  }
  return {result};
}

const Registration kPad("pad", make_pad, {Layout::kAny});
const Registration kRoll("roll", stateless(roll), {Layout::kAny});

}  // namespace
}  // namespace feedline
