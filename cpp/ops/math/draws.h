// Random values from Philox words, made as TensorFlow makes them, so that a stateless seed gives
// the same values here as there.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/random.h"
#include "ops/axes.h"
#include "ops/math/float_bits.h"
#include "ops/math/philox_simd.h"

namespace feedline {

// The seed of an operation in or after a branch or a loop, whose `steps` say how many draws this
// row has made before it. Python's `derive` does the same.
inline int64_t derive_seed(int64_t seed, std::span<const Column> steps, int64_t row) {
  for (const Column& step : steps) {
    seed = static_cast<int64_t>(derive_key(static_cast<uint64_t>(seed), step.integer(row)) >> 1);
  }
  return seed;
}

// The stream that a seed of two integers stands for.
struct Stream {
  Stream(uint64_t first, uint64_t second) {
    constexpr uint64_t kScramblingKey = 0x02461E293EC8F720;
    const auto words = Philox(kScramblingKey, second).block(first);
    key = words[0] | uint64_t{words[1]} << 32;
    number = words[2] | uint64_t{words[3]} << 32;
  }

  // From a seed, or from a generator's state: its first block, its number and its key.
  Stream(const Column& seeds, int64_t row) {
    if (seeds.dtype() == DType::kUInt64 && seeds.shape(row) == Shape{3}) {
      const auto* state = seeds.data<uint64_t>(row);
      start = state[0];
      number = state[1];
      key = state[2];
      return;
    }
    if (seeds.shape(row) != Shape{2}) {
      invalid("A stateless seed must have the shape [2], not ", seeds.shape(row), ".");
    }
    if (seeds.dtype() != DType::kInt32 && seeds.dtype() != DType::kInt64) {
      invalid("A stateless seed must be int32 or int64, not ", seeds.dtype(), ".");
    }
    *this = Stream(integer_at(seeds, row, 0), integer_at(seeds, row, 1));
  }

  Philox open(uint64_t first_block = 0) const { return {key, number, start + first_block}; }

  uint64_t key;
  uint64_t number;
  uint64_t start = 0;
};

// Makes each value of one word or, if it has 64 bits, of two, where the first is the low half.
template <typename T, typename Convert>
void draw_values(const Stream& stream, std::span<T> values, const Convert& convert) {
  using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  constexpr size_t kBlockBytes = 16;
  std::array<Word, 576> words;  // Whole vectors of any width.
  for (size_t done = 0; done < values.size(); done += words.size()) {
    const size_t count = std::min(words.size(), values.size() - done);
    philox_blocks(stream.key, stream.number, stream.start + done * sizeof(Word) / kBlockBytes,
                  (count * sizeof(Word) + kBlockBytes - 1) / kBlockBytes, words.data());
    for (size_t at = 0; at < count; ++at) values[done + at] = convert(words[at]);
  }
}

// A fraction in [0, 1), from the low `bits` of a word. For a double, the first word is the high
// one.
template <Float T>
T fraction_of(BitsOf<T> word, int bits = kFractionBits<T>) {
  if constexpr (sizeof(T) == 8) word = word << 32 | word >> 32;
  const BitsOf<T> kept = word & ((BitsOf<T>{1} << bits) - 1);
  return std::bit_cast<T>(kept << (kFractionBits<T> - bits) | bits_of(T(1))) - 1;
}

template <Float T>
T draw_uniform(Philox& words) {
  BitsOf<T> word = words.next();
  if constexpr (sizeof(T) == 8) word |= uint64_t{words.next()} << 32;
  return fraction_of<T>(word);
}

// The two steps from two fractions to two standard normal values, by the method of Box and Muller.
// They call the C library, as TensorFlow does: seeded values keep their last bits that way.
template <Float T>
T normal_radius(T fraction) {
  return std::sqrt(-2 * std::log(std::max(fraction, T(1e-7))));
}

template <Float T>
std::array<T, 2> normal_pair(T radius, T fraction) {
  const auto angle = static_cast<T>(2 * std::numbers::pi * fraction);
  return {std::sin(angle) * radius, std::cos(angle) * radius};
}

template <Float T>
std::array<T, 2> draw_normal_pair(Philox& words) {
  const T radius = normal_radius(draw_uniform<T>(words));
  return normal_pair(radius, draw_uniform<T>(words));
}

// Marsaglia and Tsang's test. Its first part implies the second, and usually spares the logarithms.
inline bool accepts_gamma(double uniform, double normal, double middle, double ratio) {
  const double square = normal * normal;
  return uniform < 1 - 0.0331 * square * square ||
         std::log(uniform) < square / 2 + middle * (1 - ratio + std::log(ratio));
}

}  // namespace feedline
