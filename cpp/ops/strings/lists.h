// What the kernels share that take or give lists of items, such as the words of each sentence.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "ops/features/row_splits.h"
#include "ops/strings/item_buffer.h"
#include "tensor/column.h"

namespace feedline {

// One element's lists, checked. `parts` are values and row splits, or just a dense tensor, whose
// last axis then makes the lists.
class Lists {
 public:
  Lists(std::span<const Column> parts, int64_t row) : values_(parts[0].data(row)) {
    const Shape& shape = parts[0].shape(row);
    if (shape.rank() == 0) invalid("Expected lists, but found a scalar.");
    if (parts.size() > 1) {
      splits_ = parts[1].integers(row);
      check_splits(splits_, 0, shape.size());
      shape_ = {std::ssize(splits_) - 1};
    } else {
      shape_ = Shape(std::span(shape.begin(), shape.rank() - 1));
      length_ = shape[shape.rank() - 1];
    }
  }

  // The lists along the last axis of a sparse tensor that has the dense shape `sizes`.
  Lists(const Column& indices, const Column& values, int64_t row, const Shape& sizes);

  // How the lists are arranged.
  const Shape& shape() const { return shape_; }
  int64_t count() const { return shape_.size(); }

  template <typename T>
  std::span<const T> at(int64_t list) const {
    const auto* values = reinterpret_cast<const T*>(sorted_.empty() ? values_ : sorted_.data());
    return {values + start(list), values + start(list + 1)};
  }

 private:
  int64_t start(int64_t list) const { return splits_.empty() ? list * length_ : splits_[list]; }

  const char* values_;
  std::vector<char> sorted_;  // A copy of the values, if they were out of order.
  std::vector<int64_t> splits_;
  int64_t length_ = 0;
  Shape shape_;
};

// Builds the values and the int64 row splits of lists, an element after another.
template <typename T>
class ListRows {
 public:
  void end_list() { ends_.push_back(items.size() - row_start_); }

  void end_row() {
    splits_.push_back(0);
    splits_.append(ends_);
    splits_.end_row();
    ends_.clear();
    sizes_.push_back(items.size() - row_start_);
    row_start_ = items.size();
  }

  // Without `referents`, strings must point into the kernel's inputs.
  Columns finish(DType dtype, Owner referents = nullptr) const {
    Column values = Column::allocate_ragged(dtype, sizes_, {});
    std::copy(items.begin(), items.end(), values.mutable_data<T>());
    values.set_referents(std::move(referents));
    return {values, splits_.finish(DType::kInt64)};
  }

  ItemBuffer<T> items;

 private:
  std::vector<int64_t> ends_;
  std::vector<int64_t> sizes_;
  IntegerRows splits_;
  int64_t row_start_ = 0;
};

}  // namespace feedline
