#include <algorithm>

#include "base/simd.h"
#include "ops/array/pieces.h"
#include "ops/array/shuffles.h"
#define HWY_TARGET_INCLUDE "ops/array/shuffles_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Bytes = hn::Full128<uint8_t>;

HWY_INLINE hn::Vec<Bytes> load_vector(const void* from) {
  return hn::LoadU(Bytes(), static_cast<const uint8_t*>(from));
}

HWY_INLINE void store_vector(hn::Vec<Bytes> vector, void* to) {
  hn::StoreU(vector, Bytes(), static_cast<uint8_t*>(to));
}

template <int kInputs>
void shuffle_inputs(const Shuffle& shuffle, const ptrdiff_t* skipped, int64_t count, char* to,
                    ptrdiff_t to_step) {
  const auto fixed = load_vector(shuffle.fixed.data());
  hn::Vec<Bytes> lanes[Shuffle::kMostInputs];
  const char* from[Shuffle::kMostInputs];
  ptrdiff_t steps[Shuffle::kMostInputs];
  for (int input = 0; input < kInputs; ++input) {
    lanes[input] = load_vector(shuffle.inputs[input].lanes.data());
    from[input] = shuffle.inputs[input].from + skipped[input];
    steps[input] = shuffle.inputs[input].step;
  }
  for (int64_t at = 0; at < count; ++at) {
    auto vector = fixed;
    for (int input = 0; input < kInputs; ++input) {
      const auto bytes = load_vector(from[input] + at * steps[input]);
      vector = hn::Or(vector, hn::TableLookupBytesOr0(bytes, lanes[input]));
    }
    store_vector(vector, to + at * to_step);
  }
}

// A square whose lines are one vector each. Every round interleaves its two halves.
template <typename T>
HWY_INLINE void transpose_square(const char* from, ptrdiff_t from_step, char* to,
                                 ptrdiff_t to_step) {
  constexpr ptrdiff_t kSide = kVectorBytes / sizeof(T);
  const hn::Full128<T> items;
  hn::Vec<hn::Full128<T>> lines[kSide];
  hn::Vec<hn::Full128<T>> mixed[kSide];
  for (ptrdiff_t at = 0; at < kSide; ++at) {
    lines[at] = hn::BitCast(items, load_vector(from + at * from_step));
  }
#pragma GCC unroll 4
  for (ptrdiff_t done = 1; done < kSide; done *= 2) {
    for (ptrdiff_t at = 0; at < kSide / 2; ++at) {
      mixed[2 * at] = hn::InterleaveLower(items, lines[at], lines[at + kSide / 2]);
      mixed[2 * at + 1] = hn::InterleaveUpper(items, lines[at], lines[at + kSide / 2]);
    }
    for (ptrdiff_t at = 0; at < kSide; ++at) lines[at] = mixed[at];
  }
  for (ptrdiff_t at = 0; at < kSide; ++at) {
    store_vector(hn::BitCast(Bytes(), lines[at]), to + at * to_step);
  }
}

// Both sizes are at least a square's side. The last squares overlap those before them.
template <typename T>
void transpose_squares(const char* from, ptrdiff_t from_step, char* to, ptrdiff_t to_step,
                       int64_t lines, int64_t length) {
  constexpr int64_t kSide = kVectorBytes / sizeof(T);
  constexpr int64_t kBand = 64;  // So many lines stay in the cache until their last use.
  for (int64_t band = 0; band < lines; band += kBand) {
    for (int64_t along = 0; along < length; along += kSide) {
      const int64_t x = std::min(along, length - kSide);
      for (int64_t down = band; down < std::min(band + kBand, lines); down += kSide) {
        const int64_t y = std::min(down, lines - kSide);
        transpose_square<T>(from + y * from_step + x * sizeof(T), from_step,
                            to + x * to_step + y * sizeof(T), to_step);
      }
    }
  }
}

}  // namespace

void shuffle_vectors(const Shuffle& shuffle, const ptrdiff_t* skipped, int64_t count, char* to,
                     ptrdiff_t to_step) {
  static constexpr std::array kLoops = {shuffle_inputs<0>, shuffle_inputs<1>, shuffle_inputs<2>,
                                        shuffle_inputs<3>, shuffle_inputs<4>};
  kLoops[shuffle.count](shuffle, skipped, count, to, to_step);
}

void transpose_pieces(const char* from, ptrdiff_t from_step, char* to, ptrdiff_t to_step,
                      int64_t lines, int64_t length, size_t bytes) {
  const auto piece = static_cast<ptrdiff_t>(bytes);
  if (std::min(lines, length) * piece >= kVectorBytes) {
    if (bytes == 1) return transpose_squares<uint8_t>(from, from_step, to, to_step, lines, length);
    if (bytes == 2) return transpose_squares<uint16_t>(from, from_step, to, to_step, lines, length);
    if (bytes == 4) return transpose_squares<uint32_t>(from, from_step, to, to_step, lines, length);
    if (bytes == 8) return transpose_squares<uint64_t>(from, from_step, to, to_step, lines, length);
  }
  constexpr int64_t kBand = 128;
  for (int64_t band = 0; band < lines; band += kBand) {
    for (int64_t x = 0; x < length; ++x) {
      copy_pieces(from + band * from_step + x * piece, from_step, to + x * to_step + band * piece,
                  piece, std::min(kBand, lines - band), bytes);
    }
  }
}

}  // namespace feedline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline {

void shuffle_vectors(const Shuffle& shuffle,
                     const std::array<ptrdiff_t, Shuffle::kMostInputs>& skipped, int64_t count,
                     char* to, ptrdiff_t to_step) {
  FEEDLINE_SIMD(shuffle_vectors)(shuffle, skipped.data(), count, to, to_step);
}

void transpose_pieces(const char* from, ptrdiff_t from_step, char* to, ptrdiff_t to_step,
                      int64_t lines, int64_t length, size_t bytes) {
  FEEDLINE_SIMD(transpose_pieces)(from, from_step, to, to_step, lines, length, bytes);
}

}  // namespace feedline
#endif
