// Combining many items into few: what reductions, scans and segments share.
#pragma once

#include <cstdint>
#include <string>

#include "tensor/column.h"

namespace feedline {

// The loops of "sum", "prod", "min" or "max". The order in which they take the items depends only
// on the sizes that they are given.
struct Accumulator {
  Accumulator(const std::string& operation, DType dtype);

  // The column as the loops read it.
  Column items_of(const Column& column) const;

  DType item_dtype;
  // Sums and products are kept in 64 bits (or twice that, if complex).
  DType total_dtype;

  // Both take `lines` lines of `width` items.
  using LineLoop = void (*)(void* totals, const void* items, int64_t lines, int64_t width);
  // Takes each line into a total of its own.
  LineLoop fold = nullptr;
  // Takes each line into the same `width` totals.
  LineLoop merge = nullptr;

  // Lines of items, and the line of totals that each belongs to.
  struct Segments {
    const void* items;
    int64_t item_stride;  // From one line to the next: `width`, or 0.
    int64_t width;
    const void* ids;
    bool has_long_ids;  // int64 and not int32.
    int64_t lines;
    int64_t total_lines;
  };
  // Leaves out the ids that are out of range, and returns whether there were any.
  bool (*scatter)(void* totals, const Segments& segments) = nullptr;
};

// Sets every item of a newly allocated column to the one value of `initial`.
void fill_totals(Column& totals, const Column& initial);

// An axis that may count from the end, as an index.
int resolve_axis(int64_t axis, const Shape& shape);

}  // namespace feedline
