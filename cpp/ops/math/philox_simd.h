// Many blocks of a Philox generator at once. May be called from any thread.
#pragma once

#include <cstddef>
#include <cstdint>

namespace feedline {

// Writes the 16 bytes of each of `count` blocks, as `Philox(key, stream).block` gives them.
void philox_blocks(uint64_t key, uint64_t stream, uint64_t first_block, size_t count, void* to);

}  // namespace feedline
