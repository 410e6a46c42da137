#if defined(__aarch64__)

#include "record/crc32c_internal.h"

// The two compilers spell these differently, and Clang 14's <arm_acle.h> needs -march.
#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("crc"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("+crc")
#include <arm_acle.h>
#endif

namespace feedline::crc {
namespace {

#if defined(__clang__)
uint32_t add_byte(uint32_t state, uint8_t byte) { return __builtin_arm_crc32cb(state, byte); }
uint32_t add_word(uint32_t state, uint64_t word) { return __builtin_arm_crc32cd(state, word); }
#else
uint32_t add_byte(uint32_t state, uint8_t byte) { return __crc32cb(state, byte); }
uint32_t add_word(uint32_t state, uint64_t word) { return __crc32cd(state, word); }
#endif

}  // namespace

uint32_t compute_arm(const char* data, size_t size) {
  if (size < 8) {
    uint32_t state = kInitialState;
    for (size_t i = 0; i < size; ++i) state = add_byte(state, static_cast<uint8_t>(data[i]));
    return ~state;
  }
  const size_t padding = -size % 8;
  uint32_t state = add_word(kPaddedStates[padding], load_word(data) << (8 * padding));
  size_t at = 8 - padding;
  for (; size - at >= 3 * kStreamBytes; at += 3 * kStreamBytes) {
    uint32_t second = 0;
    uint32_t third = 0;
    for (size_t i = 0; i < kStreamBytes; i += 8) {
      state = add_word(state, load_word(data + at + i));
      second = add_word(second, load_word(data + at + i + kStreamBytes));
      third = add_word(third, load_word(data + at + i + 2 * kStreamBytes));
    }
    state = kPastStream(kPastStream(state) ^ second) ^ third;
  }
  for (; at < size; at += 8) state = add_word(state, load_word(data + at));
  return ~state;
}

}  // namespace feedline::crc

#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#endif
