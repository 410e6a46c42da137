// Keeps elements that wait somewhere from keeping much more memory alive than they take.
//
// A reference keeps its whole block alive, and whatever the block's values are views of: rows that
// were dropped, features that were not chosen, the rest of a record. So whoever gathers references
// notes them here, and now and then has those copied that are a small part of what they keep alive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tensor/block.h"

namespace feedline {

// One thread at a time may use it. Nothing that it does changes an element.
class Holding {
 public:
  // Which references to a block make it worth keeping.
  enum class Users : uint8_t {
    kOwn,
    kAll,  // For a short wait, during which copies would not free what others hold too.
  };

  explicit Holding(Users users = Users::kOwn);

  // Notes new elements, and says whether it is time to `trim`. Only memory that it has not met
  // before brings that nearer.
  bool add(std::span<const Ref> arrived);
  // `held` is all that still waits. It then keeps alive at most three times its size, and a few
  // MiB.
  void trim(std::span<Ref* const> held);
  // Both, for a run whose last `count` elements are new.
  void add_and_trim(Run& held, int64_t count);
  // Nothing waits any more.
  void clear();

  // Whether elements of that size keep so much alive that `trim` would copy some.
  bool is_wasteful(const Footprint& footprint, size_t value_bytes) const;

  // What was kept alive after the last `trim`, and what has been added since.
  size_t heap_bytes() const { return heap_bytes_left_ + arrivals_.heap_bytes; }
  // What the last `trim` found to be kept alive, and the size of the elements.
  size_t heap_bytes_found() const { return heap_bytes_found_; }
  size_t value_bytes() const { return value_bytes_; }

 private:
  // In the order of their blocks, so that each is freed as soon as its elements have been copied.
  // Sets `value_bytes_` exactly.
  std::vector<Ref*> in_sparse_blocks(std::span<Ref* const> held);

  Users users_;
  size_t spare_;
  Footprint arrivals_;  // Its sums are of what came after the last `trim` or `clear`.
  size_t heap_bytes_left_ = 0;
  size_t heap_bytes_found_ = 0;
  size_t value_bytes_ = 0;
};

template <typename Refs>
void append_pointers(Refs& refs, std::vector<Ref*>& pointers) {
  for (Ref& ref : refs) pointers.push_back(&ref);
}

}  // namespace feedline
