// Moving a tensor's items along its axes: into a larger tensor, or round in a circle.
#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "ops/array/pieces.h"
#include "ops/array/weave.h"
#include "ops/axes.h"
#include "tensor/rows.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

enum class Mode : uint8_t { kConstant, kReflect, kSymmetric };

// Pads rows that are like one row. The inputs are the tensor, the paddings and the constant.
class RowPadder {
 public:
  RowPadder(const Call& call, int64_t row, Mode mode)
      : shape_(call[0].shape(row)),
        padded_(shape_),
        mode_(mode),
        item_(item_size(call[0].dtype())) {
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
      woven_axis_ = std::exchange(last_padded_axis_, axis);
    }
  }

  const Shape& padded_shape() const { return padded_; }

  // The padded shape must hold some items.
  void write(const char* from, const char* constant, char* to) {
    if (shape_.rank() == 0) return copy_bytes(to, from, item_);
    if (pieces_.rank() == 0) {
      pieces_ = strides_of(padded_);
      for (int axis = 0; axis < pieces_.rank(); ++axis)
        pieces_[axis] *= static_cast<int64_t>(item_);
    }
    from_ = from;
    constant_ = constant;
    write(0, to);
  }

 private:
  // How many positions at an edge a mirror leaves out.
  int64_t skipped() const { return mode_ == Mode::kReflect ? 1 : 0; }
  int64_t after(int axis) const { return padded_[axis] - shape_[axis] - before_[axis]; }

  void write(int axis, char* to) {
    const int64_t piece = pieces_[axis];
    char* const start = to + before_[axis] * piece;
    char* const end = start + shape_[axis] * piece;
    if (axis == last_padded_axis_) {
      copy_bytes(start, from_, end - start);
      from_ += end - start;
    } else if (axis == woven_axis_ &&
               pieces_[last_padded_axis_ - 1] <= static_cast<int64_t>(Weave::kNarrowBytes)) {
      weave_lines(span_of(shape_, axis, last_padded_axis_), start);
    } else {
      for (char* at = start; at < end; at += piece) write(axis + 1, at);
    }
    if (mode_ == Mode::kConstant) {
      fill_items(to, (start - to) / static_cast<int64_t>(item_), constant_, item_);
      fill_items(end, after(axis) * piece / static_cast<int64_t>(item_), constant_, item_);
    } else {
      copy_pieces(start + skipped() * piece, piece, start - piece, -piece, before_[axis], piece);
      copy_pieces(end - (1 + skipped()) * piece, -piece, end, piece, after(axis), piece);
    }
  }

  // Pads many short lines along the last padded axis.
  void weave_lines(int64_t lines, char* to) {
    const int axis = last_padded_axis_;
    const int64_t piece = pieces_[axis];
    const int64_t line = shape_[axis] * piece;
    strands_.clear();
    const auto add_margin = [&](int64_t count, int64_t mirrored) {
      if (mode_ == Mode::kConstant) {
        strands_.insert(strands_.end(), count * piece / item_, {constant_, 0, 0, item_});
        return;
      }
      for (int64_t at = 0; at < count; ++at) {
        strands_.push_back({from_, (mirrored - at) * piece, line, static_cast<size_t>(piece)});
      }
    };
    add_margin(before_[axis], before_[axis] - 1 + skipped());
    strands_.push_back({from_, 0, line, static_cast<size_t>(line)});
    add_margin(after(axis), shape_[axis] - 1 - skipped());
    Weave(strands_, lines).write(to);
    from_ += lines * line;
  }

  const Shape& shape_;
  Shape padded_;
  Shape pieces_;  // The bytes of one position on each axis of the result.
  std::array<int64_t, Shape::kMaxRank> before_{};
  int last_padded_axis_ = 0;
  int woven_axis_ = 0;  // The padded axis before that one, or else the first axis.
  Mode mode_;
  size_t item_;
  const char* from_ = nullptr;
  const char* constant_ = nullptr;
  std::vector<Strand> strands_;
};

Kernel make_pad(const Attr& attrs) {
  const std::string name = attrs["mode"].text();
  const Mode mode = name == "REFLECT"     ? Mode::kReflect
                    : name == "SYMMETRIC" ? Mode::kSymmetric
                                          : Mode::kConstant;
  return [mode](const Call& call) -> Columns {
    require_dtype(call[2], call[0].dtype());
    const bool alike = !any_cells(call.inputs) && call[1].is_constant();
    Column result = allocate_rows(call[0].dtype(), call.rows, alike, [&](int64_t row) {
      return RowPadder(call, row, mode).padded_shape();
    });
    std::optional<RowPadder> padder;
    for (int64_t row = 0; row < call.rows; ++row) {
      if (result.size(row) == 0) continue;
      if (!padder || !alike) padder.emplace(call, row, mode);
      padder->write(call[0].data(row), call[2].data(row), result.mutable_data(row));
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
    const size_t wrapped = shift * piece;
    const size_t rest = (shape[axis] - shift) * piece;
    const auto circle = static_cast<ptrdiff_t>(wrapped + rest);
    const std::array<Strand, 2> strands = {
        {{input.data(row), static_cast<ptrdiff_t>(rest), circle, wrapped},
         {input.data(row), 0, circle, rest}}};
    Weave(strands, span_of(shape, 0, axis)).write(result.mutable_data(row));
  }
  return {result};
}

const Registration kPad("pad", make_pad, {Layout::kAny});
const Registration kRoll("roll", stateless(roll), {Layout::kAny});

}  // namespace
}  // namespace feedline
