#include "example/varint.h"

#include <bit>

#include "base/short_bytes.h"
#include "example/varint_internal.h"

namespace feedline {
namespace varint {
namespace {

constexpr uint64_t kHighBits = 0x8080808080808080;

// Needs kMaxBytes readable bytes. Returns the varint's length, or zero, having written nothing,
// if it is too long.
size_t decode_one(const char* data, int64_t* out) {
  const auto word = load<uint64_t>(data);
  if (const uint64_t ends = ~word & kHighBits; ends != 0) {
    *out = static_cast<int64_t>(join_groups(word & (ends ^ (ends - 1))));
    return std::countr_zero(ends) / 8 + 1;
  }
  const uint64_t ninth = static_cast<uint8_t>(data[8]);
  const uint64_t tenth = static_cast<uint8_t>(data[9]);
  if ((ninth & tenth) >= 0x80) return 0;
  // The ninth byte's high bit lands on bit 63, and stays if the tenth byte's low bit is set.
  *out = static_cast<int64_t>(join_groups(word) | ((ninth & (0x7f | (tenth << 7))) << 56));
  return 9 + (ninth >> 7);
}

}  // namespace

size_t count_singly(const char* data, size_t size) {
  constexpr uint64_t kLowBits = kHighBits >> 7;
  size_t count = size;
  // The product's top byte is the sum of all eight.
  const auto take = [&count](uint64_t word) { count -= (word >> 7 & kLowBits) * kLowBits >> 56; };
  for (; size > 8; data += 8, size -= 8) take(load<uint64_t>(data));
  take(load_short(data, size));
  return count;
}

bool decode_singly(const char* data, size_t size, int64_t* out) {
  while (size >= kMaxBytes) {
    size_t length = 8;
    if ((load<uint64_t>(data) & kHighBits) == 0) {
      for (size_t i = 0; i < length; ++i) *out++ = static_cast<uint8_t>(data[i]);
    } else {
      length = decode_one(data, out++);
      if (length == 0) return false;
    }
    data += length;
    size -= length;
  }
  // Too few bytes are left to hold an overlong varint.
  uint64_t value = 0;
  int shift = 0;
  for (size_t i = 0; i < size; ++i) {
    const uint64_t byte = static_cast<uint8_t>(data[i]);
    value |= (byte & 0x7f) << shift;
    shift += 7;
    if (byte < 0x80) {
      *out++ = static_cast<int64_t>(value);
      value = 0;
      shift = 0;
    }
  }
  return shift == 0;
}

}  // namespace varint

size_t count_varints(const char* data, size_t size) {
  static const auto count = varint_kernels().front().count;
  return count(data, size);
}

bool decode_varints(const char* data, size_t size, int64_t* out) {
  static const auto decode = varint_kernels().front().decode;
  return decode(data, size, out);
}

}  // namespace feedline
