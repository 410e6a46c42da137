// Decodes Features that hold one value, as libraries write them, for a column of records at once.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "example/varint_internal.h"
#include "example/wire.h"

namespace feedline {

// Each returns false for any other encoding, and numbers are recognised without a branch.

inline constexpr uint32_t kFloatScalarHeader = 0x040A0612;
// Its two sizes grow with the varint's.
inline constexpr uint32_t kIntegerScalarHeader = 0x000A021A;

inline bool decode_scalar(std::string_view feature, float& value) {
  if (feature.size() != 8) return false;
  value = load<float>(feature.data() + 4);
  return load<uint32_t>(feature.data()) == kFloatScalarHeader;
}

// For hashes and negative numbers, whose varints take nine or ten bytes.
inline bool decode_long_scalar(std::string_view feature, int64_t& value) {
  const uint64_t length = feature.size() - 4;
  if (length - 9 >= 2) return false;
  const auto word = load<uint64_t>(feature.data() + 4);
  const uint64_t ninth = static_cast<uint8_t>(feature[12]);
  const uint64_t last = static_cast<uint8_t>(feature.back());
  const uint64_t top_bit = last & (length - 9);
  value = static_cast<int64_t>(varint::join_groups(word) | (ninth & 0x7F) << 56 | top_bit << 63);
  return load<uint32_t>(feature.data()) == kIntegerScalarHeader + length * 0x01000100 &&
         (~word & 0x8080808080808080) == 0 && ninth >> 7 == length - 9 && last < 0x80;
}

inline bool decode_scalar(std::string_view feature, int64_t& value) {
  const uint64_t length = feature.size() - 4;
  if (length - 1 >= 8) return decode_long_scalar(feature, value);
  const int unused_bits = 64 - 8 * static_cast<int>(length);
  // The last eight bytes, which may start before the message (see MapEntry), hold all the varint.
  const uint64_t word = load<uint64_t>(feature.data() + length - 4) >> unused_bits;
  const bool well_formed =
      static_cast<int>(load<uint32_t>(feature.data()) ==
                       kIntegerScalarHeader + length * 0x01000100) &
      static_cast<int>((word & 0x8080808080808080) == 0x0080808080808080U >> unused_bits);
  value = static_cast<int64_t>(varint::join_groups(word));
  return well_formed;
}

inline bool decode_scalar(std::string_view feature, std::string_view& value) {
  // A BytesList fills the Feature, and a string fills the list.
  for (int depth = 0; depth < 2; ++depth) {
    if (feature.empty()) return false;
    const Field field = take_field(feature);
    if (!field.is(1) || !feature.empty()) return false;
    feature = field.bytes;
  }
  value = feature;
  return true;
}

// Writes the values of the first features to `to`, and returns how many: it stops at one that it
// cannot decode. An empty feature gives `*fallback`, unless that is null.
template <typename T>
size_t decode_scalars(std::span<const std::string_view> features, const T* fallback, T* to);

// The same for numbers, a vector at a time. It may stop up to three features early.
template <typename T>
size_t decode_scalar_vectors(std::span<const std::string_view> features, const T* fallback, T* to);

}  // namespace feedline
