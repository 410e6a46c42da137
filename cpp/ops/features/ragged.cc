// Ragged tensors: describing their rows, padding them, and choosing among them. Each kernel's last
// inputs are the tensor's parts, as RaggedRow takes them.
#include <algorithm>

#include "base/bytes.h"
#include "ops/features/row_splits.h"
#include "ops/op.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

void describe_rows(const std::string& what, std::span<const int64_t> splits, IntegerRows& result) {
  const int64_t rows = std::ssize(splits) - 1;
  if (what == "count") return result.push_back(rows);
  if (what == "splits") return result.append(splits);
  if (what == "starts") return result.append(splits.first(rows));
  if (what == "limits") return result.append(splits.last(rows));
  const bool lengths = what == "lengths";
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t length = splits[row + 1] - splits[row];
    if (lengths) result.push_back(length);
    for (int64_t left = lengths ? 0 : length; left > 0; --left) result.push_back(row);
  }
}

// The outermost rows' count, splits, starts, limits, lengths or rowids.
Kernel make_rows(const Attr& attrs) {
  return [what = attrs["what"].text(), dtype = attrs["dtype"].dtype()](const Call& call) {
    IntegerRows result;
    for (int64_t row = 0; row < call.rows; ++row) {
      describe_rows(what, RaggedRow(call.inputs, row).splits.front(), result);
      result.end_row();
    }
    const Column column = result.finish(dtype);
    return Columns{what == "count" ? column.reshaped(call.rows, {}) : column};
  };
}

// `least` has a size for each ragged axis, since a uniform one keeps its size without any rows.
Shape bounds_of(const RaggedRow& ragged, std::span<const int64_t> least) {
  Shape bounds{ragged.rows()};
  for (size_t level = 0; level < ragged.splits.size(); ++level) {
    const std::vector<int64_t>& splits = ragged.splits[level];
    int64_t longest = level < least.size() ? least[level] : 0;
    for (size_t row = 1; row < splits.size(); ++row) {
      longest = std::max(longest, splits[row] - splits[row - 1]);
    }
    bounds.push_back(longest);
  }
  for (const int64_t size : ragged.flat_shape.from(1)) bounds.push_back(size);
  return bounds;
}

Kernel make_bounds(const Attr& attrs) {
  return [least = attrs["least"].integers(), dtype = attrs["dtype"].dtype()](const Call& call) {
    IntegerRows result;
    for (int64_t row = 0; row < call.rows; ++row) {
      for (const int64_t size : bounds_of(RaggedRow(call.inputs, row), least)) {
        result.push_back(size);
      }
      result.end_row();
    }
    return Columns{result.finish(dtype)};
  };
}

// Copies the values that fit into a dense tensor.
struct DenseWriter {
  // Writes the entries from `first` to `end` of `axis`, counted over the whole ragged tensor.
  void write(int axis, int64_t first, int64_t end, char* to) const {
    const auto levels = static_cast<int>(ragged.splits.size());
    const int64_t count = std::min(end - first, shape[axis]);
    const size_t stride = shape.from(axis + 1).size() * item;
    if (axis >= levels && ragged.flat_shape.from(axis - levels + 1) == shape.from(axis + 1)) {
      return copy_bytes(to, ragged.values + first * stride, count * stride);
    }
    for (int64_t entry = first; entry < first + count; ++entry, to += stride) {
      if (axis < levels) {
        write(axis + 1, ragged.splits[axis][entry], ragged.splits[axis][entry + 1], to);
      } else {
        const int64_t size = ragged.flat_shape[axis - levels + 1];
        write(axis + 1, entry * size, (entry + 1) * size, to);
      }
    }
  }

  const RaggedRow& ragged;
  const Shape& shape;
  size_t item;
};

Shape dense_shape(Shape bounds, const std::vector<int64_t>& wanted, const Shape& padding) {
  if (std::ssize(wanted) != bounds.rank()) {
    invalid("The shape must have ", bounds.rank(), " sizes, not ", wanted.size(), ".");
  }
  for (int axis = 0; axis < bounds.rank(); ++axis) {
    if (wanted[axis] != -1) bounds[axis] = wanted[axis];
  }
  if (padding.rank() > bounds.rank() ||
      (padding.size() != 1 && bounds.from(bounds.rank() - padding.rank()) != padding)) {
    invalid("A default value of shape ", padding, " does not fit the shape ", bounds, ".");
  }
  return bounds;
}

// Takes the padding, and the sizes with -1 for the longest.
Kernel make_to_dense(const Attr& attrs) {
  return [least = attrs["least"].integers()](const Call& call) {
    if (call[0].dtype() != call[2].dtype()) invalid("The default must have the values' dtype.");
    std::vector<RaggedRow> rows;
    std::vector<Shape> shapes;
    for (int64_t row = 0; row < call.rows; ++row) {
      const RaggedRow& ragged = rows.emplace_back(call.inputs.subspan(2), row);
      shapes.push_back(
          dense_shape(bounds_of(ragged, least), call[1].integers(row), call[0].shape(row)));
    }
    Column dense = Column::allocate(call[2].dtype(), shapes);
    for (int64_t row = 0; row < call.rows; ++row) {
      if (dense.size(row) == 0) continue;
      char* to = dense.mutable_data(row);
      fill_items(to, dense.size(row) / call[0].size(row), call[0].data(row),
                 call[0].row_bytes(row));
      DenseWriter{rows[row], shapes[row], item_size(dense.dtype())}.write(0, 0, rows[row].rows(),
                                                                          to);
    }
    return Columns{dense};
  };
}

// Builds the parts of ragged tensors that are made of chosen entries of others.
class Selection {
 public:
  explicit Selection(std::span<const Column> parts) : parts_(parts), splits_(parts.size() - 1) {}

  // Adds an element with the `chosen` entries of axis `level`, and all that lies below them.
  void add(const RaggedRow& ragged, size_t level, std::vector<int64_t> chosen) {
    for (; level < splits_.size(); ++level) {
      const std::vector<int64_t>& old = ragged.splits[level];
      std::vector<int64_t> below;
      splits_[level].push_back(0);
      for (const int64_t entry : chosen) {
        for (int64_t at = old[entry]; at < old[entry + 1]; ++at) below.push_back(at);
        splits_[level].push_back(std::ssize(below));
      }
      chosen = std::move(below);
    }
    values_.append(chosen);
    values_.end_row();
    for (IntegerRows& splits : splits_) splits.end_row();
  }

  IntegerRows& outer_splits() { return splits_.front(); }

  Columns finish() const {
    Columns parts = {pick_entries(parts_[0], values_.finish(DType::kInt64))};
    for (const IntegerRows& splits : splits_) parts.push_back(splits.finish(parts_[1].dtype()));
    return parts;
  }

 private:
  std::span<const Column> parts_;
  std::vector<IntegerRows> splits_;
  IntegerRows values_;
};

// Takes the numbers of the rows to keep. Negative ones count from the end.
Columns ragged_gather(const Call& call) {
  Selection selection(call.inputs.subspan(1));
  for (int64_t row = 0; row < call.rows; ++row) {
    const RaggedRow ragged(call.inputs.subspan(1), row);
    std::vector<int64_t> chosen = call[0].integers(row);
    for (int64_t& index : chosen) {
      if (index < -ragged.rows() || index >= ragged.rows()) {
        invalid("There is no row ", index, " in a ragged tensor of ", ragged.rows(), " rows.");
      }
      if (index < 0) index += ragged.rows();
    }
    selection.add(ragged, 0, std::move(chosen));
  }
  return selection.finish();
}

// Appends what Python's slice keeps of the `length` entries from `first` on.
void append_slice(int64_t first, int64_t length, int64_t start, int64_t stop, int64_t step,
                  std::vector<int64_t>& chosen) {
  const int64_t lowest = step < 0 ? -1 : 0;
  const auto place = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + length : bound, lowest, length + lowest);
  };
  step = std::clamp(step, -length - 1, length + 1);
  const int64_t end = place(stop);
  for (int64_t at = place(start); step > 0 ? at < end : at > end; at += step) {
    chosen.push_back(first + at);
  }
}

// Slices each outermost row. Takes the start, the stop (one for all, or for each row) and the step.
Columns ragged_slice(const Call& call) {
  Selection selection(call.inputs.subspan(3));
  for (int64_t row = 0; row < call.rows; ++row) {
    const RaggedRow ragged(call.inputs.subspan(3), row);
    const std::vector<int64_t>& splits = ragged.splits.front();
    const int64_t start = call[0].integer(row);
    const std::vector<int64_t> stops = call[1].integers(row);
    const int64_t step = call[2].integer(row);
    const bool one_stop = call[1].shape(row).rank() == 0;
    if (step == 0) invalid("A slice's step cannot be 0.");
    if (!one_stop && std::ssize(stops) != ragged.rows()) {
      invalid("There are ", stops.size(), " lengths for ", ragged.rows(), " rows.");
    }
    std::vector<int64_t> chosen;
    selection.outer_splits().push_back(0);
    for (int64_t index = 0; index < ragged.rows(); ++index) {
      append_slice(splits[index], splits[index + 1] - splits[index], start,
                   stops[one_stop ? 0 : index], step, chosen);
      selection.outer_splits().push_back(std::ssize(chosen));
    }
    selection.add(ragged, 1, std::move(chosen));
  }
  return selection.finish();
}

// Takes the row splits of two tensors that are to be combined item by item.
Columns common_splits(const Call& call) {
  for (int64_t row = 0; row < call.rows; ++row) {
    if (call[0].integers(row) != call[1].integers(row)) {
      invalid("Ragged tensors can be combined item by item only if their rows are equally long.");
    }
  }
  return {call[0]};
}

const Registration kCommonSplits("common_splits", stateless(common_splits), {Layout::kAny});
const Registration kRows("ragged_rows", make_rows, {Layout::kAny});
const Registration kBounds("ragged_bounds", make_bounds, {Layout::kAny});
const Registration kToDense("ragged_to_dense", make_to_dense, {Layout::kAny});
const Registration kGather("ragged_gather", stateless(ragged_gather), {Layout::kAny});
const Registration kSlice("ragged_slice", stateless(ragged_slice), {Layout::kAny});

}  // namespace
}  // namespace feedline
