// What the kernels of ragged and sparse tensors share.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tensor/column.h"

namespace feedline {

// Builds a column of integer vectors, a row after another.
class IntegerRows {
 public:
  void push_back(int64_t value) { items_.push_back(value); }
  void append(std::span<const int64_t> values) {
    items_.insert(items_.end(), values.begin(), values.end());
  }
  void end_row();
  // `dtype` is int32 or int64. Throws if a value does not fit it.
  Column finish(DType dtype) const;

 private:
  std::vector<int64_t> items_;
  std::vector<int64_t> sizes_;
  size_t row_start_ = 0;
};

// Throws unless `splits` rise, or stay level, from `start` to `start + count`.
void check_splits(std::span<const int64_t> splits, int64_t start, int64_t count);

// One element's ragged tensor, checked. `parts` are its flat values and then its row splits,
// outermost first.
struct RaggedRow {
  RaggedRow(std::span<const Column> parts, int64_t row);

  int64_t rows() const { return std::ssize(splits.front()) - 1; }

  std::vector<std::vector<int64_t>> splits;
  Shape flat_shape;
  const char* values;
};

// For each row, the entries of its first axis that `picked` lists. They must be in range.
Column pick_entries(const Column& values, const Column& picked);

}  // namespace feedline
