// Running some of a call's rows apart from the others, and putting the results back in order.
#pragma once

#include "tensor/rows.h"

namespace feedline {

inline Columns select_all(std::span<const Column> columns, std::span<const int64_t> rows) {
  Columns selected;
  for (const Column& column : columns) selected.push_back(select_rows(column, rows));
  return selected;
}

inline Columns slice_all(std::span<const Column> columns, int64_t first, int64_t count) {
  Columns slices;
  for (const Column& column : columns) slices.push_back(column.slice(first, count));
  return slices;
}

// How many slices map_fn takes of one row of each of `sliced`.
inline int64_t common_length(std::span<const Column> sliced, int64_t row) {
  const Shape& first = sliced[0].shape(row);
  for (const Column& input : sliced) {
    const Shape& shape = input.shape(row);
    if (shape.rank() == 0) invalid("map_fn cannot take the slices of a scalar.");
    if (shape[0] != first[0]) {
      invalid("map_fn needs tensors of one length, not of shapes ", first, " and ", shape, ".");
    }
  }
  return first[0];
}

// `places` says for each row of the call which of `results` holds it, and in which row.
inline Columns in_order(std::span<const Columns> results,
                        std::span<const std::pair<size_t, int64_t>> places) {
  Columns outputs;
  std::vector<RowRange> ranges;
  for (size_t index = 0; index < results[places[0].first].size(); ++index) {
    ranges.clear();
    for (const auto& [result, row] : places) ranges.push_back({&results[result][index], row, 1});
    outputs.push_back(join_rows(ranges));
  }
  return outputs;
}

}  // namespace feedline
