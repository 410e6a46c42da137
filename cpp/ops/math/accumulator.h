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

// A tensor seen as [outer, length, inner], where `length` is the size of one axis.
struct AroundAxis {
  AroundAxis(const Shape& shape, int axis)
      : outer(Shape(std::span(shape.begin(), axis)).size()),
        length(shape[axis]),
        inner(shape.from(axis + 1).size()) {}

  int64_t outer;
  int64_t length;
  int64_t inner;
};

}  // namespace feedline
