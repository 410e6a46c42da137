// Random values from Philox words, made as TensorFlow makes them, so that a stateless seed gives
// the same values here as there.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/random.h"
#include "ops/axes.h"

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

// A fraction in [0, 1), from the low `bits` of a word.
inline float draw_fraction(Philox& words, int bits) {
  return static_cast<float>(words.next() & ((1U << bits) - 1)) / static_cast<float>(1U << bits);
}

template <typename T>
T draw_uniform(Philox& words) {
  if constexpr (std::is_same_v<T, float>) {
    return draw_fraction(words, 23);
  } else {
    const uint64_t high = words.next() & 0xFFFFF;
    return static_cast<double>(high << 32 | words.next()) * 0x1p-52;
  }
}

// Two standard normal values, by the method of Box and Muller.
template <typename T>
std::array<T, 2> draw_normal_pair(Philox& words) {
  const T radius = std::sqrt(-2 * std::log(std::max(draw_uniform<T>(words), T(1e-7))));
  const auto angle = static_cast<T>(2 * std::numbers::pi * draw_uniform<T>(words));
  return {std::sin(angle) * radius, std::cos(angle) * radius};
}

}  // namespace feedline
