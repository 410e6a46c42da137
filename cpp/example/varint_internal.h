// What the decoders of varints share.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/bytes.h"

namespace feedline::varint {

// Without vectors, for short lists.
size_t count_singly(const char* data, size_t size);
bool decode_singly(const char* data, size_t size, int64_t* out);

inline constexpr size_t kMaxBytes = 10;

// Joins the low seven bits of each byte.
inline uint64_t join_groups(uint64_t word) {
  word = (word & 0x007f007f007f007f) | ((word & 0x7f007f007f007f00) >> 1);
  word = (word & 0x00003fff00003fff) | ((word & 0x3fff00003fff0000) >> 2);
  return (word & 0x000000000fffffff) | ((word >> 32) << 28);
}

}  // namespace feedline::varint
