// Memory that is used again once it is given back. Any thread may call these functions.
//
// Fresh pages cost a fault each, and malloc is slow to free what another thread has allocated,
// which is the fate of every batch.
#pragma once

#include <cstddef>

namespace feedline::recycler {

// Pieces from this size on are large.
inline constexpr size_t kLarge = size_t{64} << 10;

// The size to ask for, to get at least `size` bytes. Few sizes are used, so that pieces of nearly
// the same size serve for each other.
size_t round_up(size_t size);

// `size` is from `round_up`. Throws `std::bad_alloc`. Large pieces start at a page, and small ones
// are aligned as malloc's are.
char* take(size_t size);
void give(char* data, size_t size) noexcept;

}  // namespace feedline::recycler
