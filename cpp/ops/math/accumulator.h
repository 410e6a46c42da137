// Combining many items into few: what reductions, scans and segments share.
#pragma once

#include <cstdint>
#include <string>

#include "tensor/column.h"

namespace feedline {

// Totals are kept in 64 bits (or twice that, if complex), whatever the items' dtype.
DType total_dtype(DType dtype);

// The loops of "sum", "prod", "min" or "max", for items and totals that are both of a total dtype.
struct Accumulator {
  Accumulator(const std::string& operation, DType dtype);

  // Takes all of the items into one total.
  void (*fold)(void* total, const void* items, int64_t count) = nullptr;
  // Takes each item into a total of its own.
  void (*merge)(void* totals, const void* items, int64_t count) = nullptr;
};

// Sets every item of a newly allocated column to the one value of `initial`.
void fill_totals(Column& totals, const Column& initial);

// An axis that may count from the end, as an index.
int resolve_axis(int64_t axis, const Shape& shape);

}  // namespace feedline
