// A stable sort of unsigned keys, none of whose steps branches on a comparison.
#pragma once

#include <cstdint>
#include <span>

#include "ops/array/scratch.h"

namespace feedline {

// `SortKey` is uint32_t or uint64_t, and must also be able to count the keys. It keeps its memory
// from call to call, and a result lasts until the next.
template <typename SortKey>
class Sorter {
 public:
  // The places of the `count` lowest keys, lowest first. Equal keys keep their order.
  std::span<const SortKey> lowest(std::span<const SortKey> keys, size_t count);

 private:
  struct Entry {
    SortKey key;
    SortKey place;
  };

  std::span<SortKey> order(std::span<const SortKey> keys);
  void order_by_digits(std::span<const SortKey> keys, std::span<SortKey> places);
  SortKey bound_on_lowest(std::span<const SortKey> keys, size_t count);

  Scratch<SortKey> order_;
  Scratch<Entry> entries_;
  Scratch<SortKey> candidates_;
  Scratch<SortKey> candidate_places_;
  Scratch<uint8_t> flags_;
};

}  // namespace feedline
