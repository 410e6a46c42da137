// Numbers as unsigned keys that sort as they do, so that one algorithm serves every dtype. The two
// zeros share a key, and NaN has the highest.
#pragma once

#include <cstdint>
#include <span>

#include "tensor/column.h"
#include "tensor/dispatch.h"

namespace feedline {

// Calls `visit` with the narrowest type, uint32_t or uint64_t, that holds the keys of `column` and
// counts the items of each of its rows.
template <typename Visitor>
void visit_key_type(const Column& column, const Visitor& visit) {
  bool narrow = item_size(column.dtype()) <= sizeof(uint32_t);
  for (int64_t row = 0; row < (column.has_cells() ? column.rows() : 1); ++row) {
    narrow = narrow && column.size(row) <= INT32_MAX;
  }
  narrow ? visit(Type<uint32_t>()) : visit(Type<uint64_t>());
}

// Writes the keys of `count` items, each XORed with `flip`.
template <typename SortKey>
using KeyReader = void (*)(const void* items, size_t count, SortKey flip, SortKey* keys);

template <typename SortKey>
KeyReader<SortKey> key_reader(DType dtype);

// Stores places or counts, none above `limit`, as the items `first`, `first + stride` and so on of
// a row of int32 or int64.
template <typename SortKey>
void store_integers(std::span<const SortKey> values, int64_t limit, Column& column, int64_t row,
                    int64_t first = 0, int64_t stride = 1);

}  // namespace feedline
