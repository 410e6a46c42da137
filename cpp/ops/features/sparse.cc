// Sparse tensors: making them from what the parser gives, sorting them, and making them dense.
#include <algorithm>
#include <numeric>
#include <utility>

#include "base/bytes.h"
#include "ops/array/keys.h"
#include "ops/array/sorter.h"
#include "ops/features/row_splits.h"
#include "ops/op.h"
#include "tensor/rows.h"
#include "tensor/stack.h"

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
    if (level + 1 == levels_ && axis == 1) {  // A matrix, as most are.
      const int64_t outer = position_[0];
      int64_t* const pairs = std::exchange(to_, to_ + 2 * length);
      for (int64_t at = 0; at < length; ++at) {
        pairs[2 * at] = outer;
        pairs[2 * at + 1] = at;
      }
      return;
    }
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

// The indices of a full vector count up from 0, and its dense shape is its length.
Columns vector_layout(const Column& scalars) {
  const Column lengths = packed(scalars);
  const std::span each(lengths.data<int64_t>(), static_cast<size_t>(lengths.rows()));
  Column indices = Column::allocate_ragged(DType::kInt64, each, {1});
  auto* to = indices.mutable_data<int64_t>();
  for (const int64_t length : each) {
    std::iota(to, to + length, 0);
    to += length;
  }
  return {indices, lengths.reshaped(lengths.rows(), {1})};
}

// The inputs are lengths that agree with each other, outermost first, as the parser and ragged_rows
// give them. A vector there adds an axis for its items.
// Gives a sparse tensor's indices and dense shape.
Columns sparse_layout(const Call& call) {
  const int batch_axes = call[0].shape().rank();
  const int64_t rank = batch_axes + std::ssize(call.inputs);
  if (rank > Shape::kMaxRank) invalid("A tensor can have at most ", Shape::kMaxRank, " axes.");
  if (rank == 1) return vector_layout(call[0]);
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

// The number of entries, once the indices are known to have a row for each value.
int64_t count_entries(const Column& indices, const Column& values, int64_t row) {
  const Shape& shape = indices.shape(row);
  if (indices.dtype() != DType::kInt64 || shape.rank() != 2 || values.shape(row).rank() != 1 ||
      shape[0] != values.size(row)) {
    invalid("A sparse tensor needs int64 indices [n, rank] and values [n], not ", shape, " and ",
            values.shape(row), ".");
  }
  return shape[0];
}

bool is_row_major(const Column& indices, int64_t row) {
  const int64_t rank = indices.shape(row)[1];
  const auto* index = indices.data<int64_t>(row);
  for (int64_t left = indices.shape(row)[0]; left > 1; --left, index += rank) {
    if (std::lexicographical_compare(index + rank, index + 2 * rank, index, index + rank))
      return false;
  }
  return true;
}

// Takes indices and values, and gives them in row-major order. Equal indices keep their order.
Columns sparse_reorder(const Call& call) {
  bool are_sorted = true;
  for (int64_t row = 0; row < call.rows; ++row) {
    count_entries(call[0], call[1], row);
    are_sorted = are_sorted && is_row_major(call[0], row);
  }
  if (are_sorted) return {call[0], call[1]};

  Column orders = allocate_like(DType::kInt64, call[1]);
  const KeyReader<uint64_t> read_keys = key_reader<uint64_t>(DType::kInt64);
  Sorter<uint64_t> sorter;
  Scratch<uint64_t> room;
  for (int64_t row = 0; row < call.rows; ++row) {
    const size_t count = call[1].size(row);
    const int64_t rank = call[0].shape(row)[1];
    const std::span order(orders.mutable_data<uint64_t>(row), count);
    const std::span both = room.take(2 * count);
    const std::span copy = both.first(count);
    const std::span keys = both.last(count);
    std::iota(order.begin(), order.end(), 0);
    // A stable sort by each coordinate, the last one first.
    for (int64_t axis = rank - 1; axis >= 0; --axis) {
      const auto* coordinates = call[0].data<uint64_t>(row);
      for (size_t at = 0; at < count; ++at) copy[at] = coordinates[order[at] * rank + axis];
      read_keys(copy.data(), count, 0, keys.data());
      const std::span places = sorter.lowest(keys, count);
      for (size_t at = 0; at < count; ++at) copy[at] = order[places[at]];
      std::copy(copy.begin(), copy.end(), order.begin());
    }
  }
  return {pick_entries(call[0], orders), pick_entries(call[1], orders)};
}

// The number of entries in a row. `keys` are those of the values, and then of each axis.
int64_t checked_count(const Call& call, int64_t row, const Attr::List& keys) {
  const auto lengths = call[0].items<int64_t>(row);
  for (size_t key = 1; key < keys.size(); ++key) {
    const auto* own = call[2 * key].data<int64_t>(row);
    const auto [expected, found] = std::mismatch(lengths.begin(), lengths.end(), own);
    if (expected == lengths.end()) continue;
    Error error(Code::kInvalidArgument,
                join_text("Feature ", quote(keys[key].text()), " holds ", *found, " indices, but ",
                          quote(keys[0].text()), " holds ", *expected,
                          " values. A SparseFeature needs as many of each."));
    if (call[0].shape(row).rank() == 1) error.item = found - own;
    throw std::move(error);
  }
  return std::accumulate(lengths.begin(), lengths.end(), int64_t{0});
}

// Takes the parser's lengths for the values, and then its coordinates and lengths for each axis.
// Gives the indices and the dense shape, with a first axis for a vector of records.
Columns sparse_feature(const Call& call, const Attr& attrs) {
  const Attr::List& keys = attrs["keys"].list();
  const std::vector<int64_t> sizes = attrs["sizes"].integers();
  const int batch_axes = call[0].shape().rank();
  const int64_t rank = batch_axes + std::ssize(sizes);
  std::vector<int64_t> counts(call.rows);
  for (int64_t row = 0; row < call.rows; ++row) counts[row] = checked_count(call, row, keys);
  Column indices = Column::allocate_ragged(DType::kInt64, counts, {rank});
  Column dense_shape = Column::allocate(DType::kInt64, call.rows, {rank});
  for (int64_t row = 0; row < call.rows; ++row) {
    auto* shape = dense_shape.mutable_data<int64_t>(row);
    if (batch_axes == 1) *shape++ = call[0].size(row);
    std::copy(sizes.begin(), sizes.end(), shape);
    auto* to = indices.mutable_data<int64_t>(row);
    int64_t entry = 0;
    for (int64_t record = 0; record < call[0].size(row); ++record) {
      for (const int64_t end = entry + call[0].data<int64_t>(row)[record]; entry < end; ++entry) {
        if (batch_axes == 1) *to++ = record;
        for (size_t axis = 0; axis < sizes.size(); ++axis) {
          *to++ = call[1 + 2 * axis].data<int64_t>(row)[entry];
        }
      }
    }
  }
  return {indices, dense_shape};
}

[[noreturn]] void fail_index(const int64_t* index, const Shape& shape, const char* why) {
  invalid("The index ", Shape(std::span(index, shape.rank())), " of a sparse tensor of shape ",
          shape, " is ", why);
}

void scatter(const Call& call, int64_t row, bool validate, Column& dense) {
  const Shape& shape = dense.shape(row);
  const int rank = shape.rank();
  const size_t item = item_size(dense.dtype());
  const int64_t count = count_entries(call[0], call[1], row);
  if (call[0].shape(row)[1] != rank) {
    invalid("Indices of shape ", call[0].shape(row), " do not fit the shape ", shape, ".");
  }
  if (call[3].size(row) != 1) invalid("The default value must be a scalar.");
  char* to = dense.mutable_data(row);
  // Distinct indices that are as many as the places leave none unwritten.
  if (!validate || count != dense.size(row))
    fill_items(to, dense.size(row), call[3].data(row), item);
  const auto* indices = call[0].data<int64_t>(row);
  visit_size(dense.dtype(), [&, from = call[1].data(row)]<typename T>(Type<T>) {
    const int64_t* index = indices;
    int64_t previous = -1;
    for (int64_t entry = 0; entry < count; ++entry, index += rank) {
      int64_t place = 0;
      for (int axis = 0; axis < rank; ++axis) {
        if (index[axis] < 0 || index[axis] >= shape[axis])
          fail_index(index, shape, "out of bounds.");
        place = place * shape[axis] + index[axis];
      }
      if (validate && place <= previous) {
        fail_index(index, shape,
                   place == previous ? "repeated." : "out of order. Use sparse.reorder first.");
      }
      previous = place;
      store(to + place * sizeof(T), load<T>(from + entry * sizeof(T)));
    }
  });
}

// Takes indices, values, the dense shape and the default value.
Kernel make_sparse_to_dense(const Attr& attrs) {
  return [validate = attrs["validate"].flag()](const Call& call) {
    if (call[2].dtype() != DType::kInt64 || call[3].dtype() != call[1].dtype()) {
      invalid("The dense shape must be int64, and the default of the values' dtype.");
    }
    std::vector<Shape> shapes;
    shapes.reserve(call.rows);
    for (int64_t row = 0; row < call.rows; ++row) shapes.emplace_back(call[2].items<int64_t>(row));
    Column dense = Column::allocate(call[1].dtype(), shapes);
    for (int64_t row = 0; row < call.rows; ++row) scatter(call, row, validate, dense);
    return Columns{dense};
  };
}

const Registration kLayout("sparse_layout", stateless(sparse_layout), {Layout::kAny});
const Registration kFeature("sparse_feature", with_attrs(sparse_feature), {Layout::kAny});
const Registration kReorder("sparse_reorder", stateless(sparse_reorder), {Layout::kAny});
const Registration kSparseToDense("sparse_to_dense", make_sparse_to_dense, {Layout::kAny});

}  // namespace
}  // namespace feedline
