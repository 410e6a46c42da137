// The hashes by which TensorFlow assigns buckets. Trained models depend on every bit of them.
#pragma once

#include <cstdint>

namespace feedline {

// One hash of two, whose order matters.
uint64_t chain_hashes(uint64_t first, uint64_t second);

}  // namespace feedline
