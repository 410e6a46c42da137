// A keyed permutation of 0 to size - 1 that is computed, not stored.
//
// It is a Feistel network on a number's low bits and the rest. Those span a little more than the
// size, so the rare result beyond it is sent through again.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "base/random.h"

namespace feedline {

class Permutation {
 public:
  // `size` is from 1 to 2^63 - 1.
  Permutation(uint64_t key, uint64_t size)
      : key_(key),
        size_(size),
        low_bits_((static_cast<int>(std::bit_width(size - 1)) + 1) / 2),
        highs_(((size - 1) >> low_bits_) + 1),
        // Narrow halves mix slowly.
        rounds_(low_bits_ <= 4   ? 24
                : low_bits_ <= 8 ? 8
                                 : 4) {}

  // Replaces each number, which is below the size, with its image.
  void apply(std::span<uint64_t> numbers) const {
    scramble(numbers);
    for (uint64_t& number : numbers) {
      while (number >= size_) scramble({&number, 1});
    }
  }

 private:
  // Round by round, so that the CPU overlaps the numbers' multiplications.
  void scramble(std::span<uint64_t> numbers) const {
    const uint64_t low_mask = (uint64_t{1} << low_bits_) - 1;
    for (uint64_t round = 0; round < rounds_; ++round) {
      const uint64_t high_key = derive_key(key_, 2 * round);
      const uint64_t low_key = derive_key(key_, 2 * round + 1);
      for (uint64_t& number : numbers) {
        const uint64_t low = number & low_mask;
        uint64_t high = (number >> low_bits_) + ((derive_key(high_key, low) >> 32) * highs_ >> 32);
        high -= high >= highs_ ? highs_ : 0;
        number = high << low_bits_ | ((low + derive_key(low_key, high)) & low_mask);
      }
    }
  }

  uint64_t key_;
  uint64_t size_;
  int low_bits_;
  uint64_t highs_;
  uint64_t rounds_;
};

}  // namespace feedline
