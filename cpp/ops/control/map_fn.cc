// A program for each slice of a tensor. The slices of many elements run as the rows of one block.
#include <algorithm>

#include "base/cancel.h"
#include "base/random.h"
#include "ops/control/subsets.h"
#include "ops/program.h"
#include "tensor/rows.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

constexpr int64_t kMostRows = 4096;
// A value that the body reads is copied for each slice if it is no larger than this.
constexpr size_t kSmallValueBytes = 256;

// The slices along the first axis of every row, as rows.
Column slices_of(const Column& column, int64_t total) {
  if (column.is_packed()) return column.reshaped(total, column.shape().from(1));
  std::vector<Column::Cell> cells;
  cells.reserve(total);
  for (int64_t row = 0; row < column.rows(); ++row) {
    const Shape shape = column.shape(row).from(1);
    const size_t bytes = shape.size() * item_size(column.dtype());
    for (int64_t index = 0; index < column.shape(row)[0]; ++index) {
      cells.push_back({column.data(row) + index * bytes, shape});
    }
  }
  Column slices = Column::view(column.dtype(), std::move(cells), column.storage());
  slices.set_referents(column.referents());
  return slices;
}

bool is_cheap_to_repeat(const Column& column) {
  return column.is_constant() || (!column.has_cells() && column.row_bytes() <= kSmallValueBytes);
}

// Takes "count" tensors to slice, and then any other values that "body" reads. The results for the
// slices are stacked, or concatenated where "concatenates" says so. "empties" stand for no slices.
class MapSlices {
 public:
  explicit MapSlices(const Attr& attrs)
      : body_(attrs["body"].object<Program>()),
        count_(attrs["count"].integer()),
        concatenates_(attrs["concatenates"].integers()),
        empties_(attrs["empties"].tensors()) {}

  Columns operator()(const Call& call) const {
    if (std::all_of(call.inputs.begin() + count_, call.inputs.end(), is_cheap_to_repeat)) {
      return run_together(call);
    }
    std::vector<Columns> parts;
    for (int64_t row = 0; row < call.rows; ++row) {
      parts.push_back(run_together({slice_all(call.inputs, row, 1), call.keys.subspan(row, 1), 1}));
    }
    return join_results(parts);
  }

 private:
  Columns run_together(const Call& call) const {
    std::vector<int64_t> lengths;
    std::vector<int64_t> rows;  // The row of the call that each slice comes from.
    std::vector<Key> keys;
    for (int64_t row = 0; row < call.rows; ++row) {
      lengths.push_back(common_length(call.inputs.first(count_), row));
      for (int64_t index = 0; index < lengths[row]; ++index) {
        rows.push_back(row);
        keys.push_back(call.keys[row].in_loop(index));
      }
    }
    const Columns results = keys.empty() ? Columns() : run_body(call, rows, keys);
    Columns outputs;
    for (size_t index = 0; index < empties_.size(); ++index) {
      outputs.push_back(keys.empty() ? empties_[index].repeated(call.rows)
                                     : regroup(results.at(index), lengths, index));
    }
    return outputs;
  }

  Columns run_body(const Call& call, std::span<const int64_t> rows,
                   std::span<const Key> keys) const {
    const int64_t total = std::ssize(keys);
    Columns slices;
    for (const Column& input : call.inputs.first(count_)) slices.push_back(slices_of(input, total));
    const int64_t step = body_->traits().impure ? 1 : kMostRows;
    std::vector<Columns> parts;
    for (int64_t first = 0; first < total; first += step) {
      check_cancelled();
      const int64_t count = std::min(step, total - first);
      Columns inputs = slice_all(slices, first, count);
      for (const Column& input : call.inputs.subspan(count_)) {
        inputs.push_back(select_rows(input, rows.subspan(first, count)));
      }
      const auto own_keys = keys.subspan(first, count);
      parts.push_back(call.rows == 1 ? run_locating(inputs, own_keys, first)
                                     : body_->run(std::move(inputs), own_keys));
    }
    return join_results(parts);
  }

  // Runs one element's slices from `first` on. An error says which failed, which halving finds.
  Columns run_locating(const Columns& inputs, std::span<const Key> keys, int64_t first) const {
    try {
      return body_->run(inputs, keys);
    } catch (Error& error) {
      if (error.foreign) throw;
      const int64_t half = std::ssize(keys) / 2;
      if (half == 0) {
        error.item = first;
        error.message = join_text("Slice ", first, " of map_fn: ", error.message);
      } else {
        run_locating(slice_all(inputs, 0, half), keys.first(half), first);
        run_locating(slice_all(inputs, half, std::ssize(keys) - half), keys.subspan(half),
                     first + half);
      }
      throw;
    }
  }

  Column regroup(const Column& result, std::span<const int64_t> lengths, size_t output) const {
    const bool concatenate = concatenates_.at(output) != 0;
    if (!concatenate && result.is_packed() &&
        std::adjacent_find(lengths.begin(), lengths.end(), std::not_equal_to()) == lengths.end()) {
      return result.reshaped(std::ssize(lengths), result.shape().with_leading(lengths[0]));
    }
    std::vector<Columns> rows;
    int64_t first = 0;
    for (const int64_t length : lengths) {
      const Column part = length == 0 ? empties_[output] : result.slice(first, length);
      rows.push_back({length == 0   ? part
                      : concatenate ? concatenate_rows(part)
                                    : stack_rows(part)});
      first += length;
    }
    return join_results(rows).front();
  }

  std::shared_ptr<const Program> body_;
  int64_t count_;
  std::vector<int64_t> concatenates_;
  Columns empties_;
};

const Registration kMap("map_fn", make_kernel<MapSlices>, {Layout::kAny});

}  // namespace
}  // namespace feedline
