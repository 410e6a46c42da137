// Ragged tensors: describing their rows, padding them, and choosing among them. Each kernel's last
// inputs are the tensor's parts, as RaggedRow takes them.
#include <algorithm>
#include <limits>
#include <numeric>

#include "base/bytes.h"
#include "ops/array/pieces.h"
#include "ops/axes.h"
#include "ops/features/row_splits.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

void describe_rows(const std::string& what, std::span<const int64_t> splits, IntegerRows& result) {
  const int64_t rows = std::ssize(splits) - 1;
  if (what == "count") return result.push_back(rows);
  if (what == "splits") return result.append(splits);
  if (what == "starts") return result.append(splits.first(rows));
  if (what == "limits") return result.append(splits.last(rows));
  for (int64_t row = 0; row < rows; ++row) result.push_back(splits[row + 1] - splits[row]);
}

// The number of its outermost row, for each entry of the second axis.
template <typename T>
Column row_ids(const Call& call, DType dtype) {
  std::vector<std::vector<int64_t>> splits;
  std::vector<int64_t> sizes;
  for (int64_t row = 0; row < call.rows; ++row) {
    sizes.push_back(
        splits.emplace_back(std::move(RaggedRow(call.inputs, row).splits.front())).back());
  }
  Column ids = Column::allocate_ragged(dtype, sizes, {});
  std::vector<T> numbers;
  for (int64_t row = 0; row < call.rows; ++row) {
    std::vector<int64_t>& lengths = splits[row];
    std::adjacent_difference(lengths.begin(), lengths.end(), lengths.begin());
    if (lengths.size() - 1 > static_cast<size_t>(std::numeric_limits<T>::max())) {
      invalid("There are too many rows for int32. Use row_splits_dtype=int64.");
    }
    numbers.resize(lengths.size() - 1);
    std::iota(numbers.begin(), numbers.end(), 0);
    repeat_pieces(reinterpret_cast<const char*>(numbers.data()), std::span(lengths).subspan(1),
                  sizeof(T), {ids.mutable_data(row), ids.row_bytes(row)});
  }
  return ids;
}

// The outermost rows' count, splits, starts, limits, lengths or rowids.
Kernel make_rows(const Attr& attrs) {
  return [what = attrs["what"].text(), dtype = attrs["dtype"].dtype()](const Call& call) {
    if (what == "rowids") {
      return Columns{dtype == DType::kInt32 ? row_ids<int32_t>(call, dtype)
                                            : row_ids<int64_t>(call, DType::kInt64)};
    }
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
    if (axis + 1 == levels && ragged.flat_shape.from(1) == shape.from(axis + 2)) {
      return write_rows(std::span(ragged.splits[axis]).subspan(first, count + 1), stride, to);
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

  // Innermost rows, whose entries keep their shape. Each has `room` bytes.
  void write_rows(std::span<const int64_t> splits, size_t room, char* to) const {
    const size_t entry = ragged.flat_shape.from(1).size() * item;
    for (size_t row = 0; row + 1 < splits.size(); ++row) {
      const size_t bytes = std::min((splits[row + 1] - splits[row]) * entry, room);
      copy_bytes(to + row * room, ragged.values + splits[row] * entry, bytes);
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

// Chosen entries of one axis, as stretches of neighbours.
class Stretches {
 public:
  struct Stretch {
    int64_t first;
    int64_t end;
  };

  void add(int64_t first, int64_t end) {
    if (end <= first) return;
    entries_ += end - first;
    if (!all_.empty() && all_.back().end == first) {
      all_.back().end = end;
    } else {
      all_.push_back({first, end});
    }
  }

  int64_t entries() const { return entries_; }
  std::span<const Stretch> all() const { return all_; }

 private:
  std::vector<Stretch> all_;
  int64_t entries_ = 0;
};

// Builds the parts of ragged tensors that are made of chosen entries of others.
class Selection {
 public:
  explicit Selection(std::span<const Column> parts) : parts_(parts), splits_(parts.size() - 1) {}

  // Adds an element with the `chosen` entries of axis `level`, and all that lies below them.
  void add(const RaggedRow& ragged, size_t level, Stretches chosen) {
    for (; level < splits_.size(); ++level) {
      const std::vector<int64_t>& old = ragged.splits[level];
      Stretches below;
      splits_[level].push_back(0);
      for (const auto [first, end] : chosen.all()) {
        const int64_t moved = below.entries() - old[first];
        for (int64_t entry = first; entry < end; ++entry)
          splits_[level].push_back(old[entry + 1] + moved);
        below.add(old[first], old[end]);
      }
      chosen = std::move(below);
    }
    values_.push_back(std::move(chosen));
    for (IntegerRows& splits : splits_) splits.end_row();
  }

  IntegerRows& outer_splits() { return splits_.front(); }

  Columns finish() const {
    const Column& flat = parts_[0];
    Column values = allocate_rows(flat.dtype(), flat.rows(), false, [&](int64_t row) {
      return flat.shape(row).from(1).with_leading(values_[row].entries());
    });
    for (int64_t row = 0; row < flat.rows(); ++row) {
      const size_t bytes = flat.shape(row).from(1).size() * item_size(flat.dtype());
      const char* from = flat.data(row);
      char* to = values.mutable_data(row);
      for (const auto [first, end] : values_[row].all()) {
        copy_bytes(to, from + first * bytes, (end - first) * bytes);
        to += (end - first) * bytes;
      }
    }
    Columns parts = {values};
    for (const IntegerRows& splits : splits_) parts.push_back(splits.finish(parts_[1].dtype()));
    return parts;
  }

 private:
  std::span<const Column> parts_;
  std::vector<IntegerRows> splits_;
  std::vector<Stretches> values_;
};

// Takes the numbers of the rows to keep. Negative ones count from the end.
Columns ragged_gather(const Call& call) {
  Selection selection(call.inputs.subspan(1));
  for (int64_t row = 0; row < call.rows; ++row) {
    const RaggedRow ragged(call.inputs.subspan(1), row);
    Stretches chosen;
    for (int64_t index : call[0].integers(row)) {
      if (index < -ragged.rows() || index >= ragged.rows()) {
        invalid("There is no row ", index, " in a ragged tensor of ", ragged.rows(), " rows.");
      }
      if (index < 0) index += ragged.rows();
      chosen.add(index, index + 1);
    }
    selection.add(ragged, 0, std::move(chosen));
  }
  return selection.finish();
}

// Appends what Python's slice keeps of the `length` entries from `first` on.
void append_slice(int64_t first, int64_t length, int64_t start, int64_t stop, int64_t step,
                  Stretches& chosen) {
  const int64_t lowest = step < 0 ? -1 : 0;
  const auto place = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + length : bound, lowest, length + lowest);
  };
  step = std::clamp(step, -length - 1, length + 1);
  const int64_t end = place(stop);
  if (step == 1) return chosen.add(first + place(start), first + end);
  for (int64_t at = place(start); step > 0 ? at < end : at > end; at += step) {
    chosen.add(first + at, first + at + 1);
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
    Stretches chosen;
    selection.outer_splits().push_back(0);
    for (int64_t index = 0; index < ragged.rows(); ++index) {
      append_slice(splits[index], splits[index + 1] - splits[index], start,
                   stops[one_stop ? 0 : index], step, chosen);
      selection.outer_splits().push_back(chosen.entries());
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
