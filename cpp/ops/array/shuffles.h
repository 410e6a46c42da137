// The vector loops that move bytes about.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace feedline {

inline constexpr ptrdiff_t kVectorBytes = 16;

// How to make one vector from the bytes of a few others, and from fixed ones.
struct Shuffle {
  static constexpr int kMostInputs = 4;
  static constexpr uint8_t kNoLane = 0x80;

  struct Input {
    const char* from;
    ptrdiff_t step;                           // To the input of the next such vector.
    std::array<uint8_t, kVectorBytes> lanes;  // Which of its bytes goes to each place, if any.
  };

  std::array<uint8_t, kVectorBytes> fixed{};
  int count = 0;
  std::array<Input, kMostInputs> inputs{};
};

// Writes `count` vectors that start `to_step` bytes apart. `skipped` is how far each input is
// moved.
void shuffle_vectors(const Shuffle& shuffle,
                     const std::array<ptrdiff_t, Shuffle::kMostInputs>& skipped, int64_t count,
                     char* to, ptrdiff_t to_step);

// Transposes `lines` lines of `length` neighbouring pieces. The steps are from line to line.
void transpose_pieces(const char* from, ptrdiff_t from_step, char* to, ptrdiff_t to_step,
                      int64_t lines, int64_t length, size_t bytes);

}  // namespace feedline
