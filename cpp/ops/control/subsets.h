// Running some of a call's rows apart from the others, and putting the results back in order.
#pragma once

#include "tensor/rows.h"

namespace feedline {

inline Columns select_all(std::span<const Column> columns, std::span<const int64_t> rows) {
  Columns selected;
  for (const Column& column : columns) selected.push_back(select_rows(column, rows));
  return selected;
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
