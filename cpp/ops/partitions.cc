// From the lengths that the parser gives to the parts of sparse and ragged tensors.
#include <algorithm>
#include <numeric>

#include "ops/op.h"

namespace feedline {
namespace {

// Writes the coordinates of every value below one position of nested lists.
class IndexWriter {
 public:
  IndexWriter(const Call& call, int64_t row, int64_t* to) : to_(to) {
    for (const Column& lengths : call.inputs) next_[levels_++] = lengths.data<int64_t>(row);
  }

  // `axis` is the coordinate that `level` counts along.
  void write(int level, int axis) {
    const int64_t length = *next_[level]++;
    for (position_[axis] = 0; position_[axis] < length; ++position_[axis]) {
      if (level + 1 < levels_) {
        write(level + 1, axis + 1);
      } else {
        for (int index = 0; index <= axis; ++index) *to_++ = position_[index];
      }
    }
  }

  void write_list(int64_t count) {
    for (position_[0] = 0; position_[0] < count; ++position_[0]) write(0, 1);
  }

 private:
  int64_t* to_;
  int levels_ = 0;
  std::array<const int64_t*, Shape::kMaxRank> next_{};
  std::array<int64_t, Shape::kMaxRank> position_{};
};

// The inputs are the parser's lengths, outermost first; a vector there adds an axis for its items.
// Gives a sparse tensor's indices and dense shape.
Columns sparse_layout(const Call& call) {
  const int batch_axes = call[0].shape().rank();
  const int64_t rank = batch_axes + std::ssize(call.inputs);
  std::vector<int64_t> counts(call.rows);
  Column dense_shape = Column::allocate(DType::kInt64, call.rows, {rank});
  for (int64_t row = 0; row < call.rows; ++row) {
    int64_t* size = dense_shape.mutable_data<int64_t>(row);
    if (batch_axes == 1) *size++ = call[0].size(row);
    for (const Column& input : call.inputs) {
      const auto lengths = input.items<int64_t>(row);
      *size++ = lengths.empty() ? 0 : *std::max_element(lengths.begin(), lengths.end());
      counts[row] = std::accumulate(lengths.begin(), lengths.end(), int64_t{0});
    }
  }
  Column indices = Column::allocate_ragged(DType::kInt64, counts, {rank});
  for (int64_t row = 0; row < call.rows; ++row) {
    IndexWriter writer(call, row, indices.mutable_data<int64_t>(row));
    batch_axes == 1 ? writer.write_list(call[0].size(row)) : writer.write(0, 0);
  }
  return {indices, dense_shape};
}

template <typename Split>
Columns splits_from_lengths(const Call& call) {
  std::vector<int64_t> sizes(call.rows);
  for (int64_t row = 0; row < call.rows; ++row) sizes[row] = call[0].size(row) + 1;
  Column splits =
      Column::allocate_ragged(sizeof(Split) == 4 ? DType::kInt32 : DType::kInt64, sizes, {});
  for (int64_t row = 0; row < call.rows; ++row) {
    Split* to = splits.mutable_data<Split>(row);
    int64_t total = 0;
    *to++ = 0;
    for (const int64_t length : call[0].items<int64_t>(row)) {
      if (length < 0) invalid("A row length is negative: ", length, ".");
      if (length > std::numeric_limits<Split>::max() - total) {
        invalid("The rows hold too many values for ", splits.dtype(), " splits.");
      }
      total += length;
      *to++ = static_cast<Split>(total);
    }
  }
  return {splits};
}

Kernel make_splits(const Attr& attrs) {
  return attrs["dtype"].dtype() == DType::kInt32 ? splits_from_lengths<int32_t>
                                                 : splits_from_lengths<int64_t>;
}

const Registration kSparseLayout({.name = "sparse_layout",
                                  .make = stateless(sparse_layout),
                                  .inputs = {Layout::kAny}});
// Takes int64 lengths.
const Registration kSplits({.name = "splits_from_lengths",
                            .make = make_splits,
                            .inputs = {Layout::kAny}});

}  // namespace
}  // namespace feedline
