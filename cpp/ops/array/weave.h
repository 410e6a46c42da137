// Writes many groups of bytes, one after another, where each group is made of the same pattern of
// pieces. Joining, slicing, reversing, padding or tiling a short last axis are all such patterns.
//
// The pattern of a few narrow groups is turned into byte shuffles, so that one instruction moves
// many pieces, whatever their size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ops/array/shuffles.h"

namespace feedline {

// One piece of every group. That of group `n` starts at `source + offset + n * step`. Whatever lies
// between the pieces of one source must be readable too.
struct Strand {
  const char* source;
  ptrdiff_t offset;
  ptrdiff_t step;
  size_t bytes;
};

class Weave {
 public:
  // Wider groups are not shuffled, so there is no gain in giving them many strands.
  static constexpr size_t kNarrowBytes = 64;

  // For `runs` calls of `write`, each of `groups` groups. The strands must outlive it.
  Weave(std::span<const Strand> strands, int64_t groups, int64_t runs = 1);

  // `shift` moves all strands whose step is not zero.
  void write(char* to, ptrdiff_t shift = 0) const;

 private:
  void plan_shuffles();
  void shuffle(int64_t first, int64_t periods, char* to, ptrdiff_t shift) const;
  void copy(char* to, ptrdiff_t shift) const;

  std::span<const Strand> strands_;
  int64_t groups_;
  size_t group_bytes_ = 0;
  int64_t period_ = 1;             // This many groups fill whole vectors.
  std::vector<Shuffle> shuffles_;  // One for each of those vectors, or none.
};

}  // namespace feedline
