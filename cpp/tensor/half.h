// The two 16-bit floating-point types. They only store: arithmetic goes through float.
// Both round to the nearest value, and a tie to the even one.
#pragma once

#include <bit>
#include <cstdint>

namespace feedline {

struct Float16 {
  Float16() = default;

  explicit Float16(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const uint32_t size = word & 0x7FFFFFFF;
    // Adding a half leaves exactly the bits of a subnormal result, and the hardware rounds them.
    const uint32_t subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(size) + 0.5F) & 0x7FF;
    const uint32_t normal = (size - kBiasGap + 0xFFF + ((size >> 13) & 1)) >> 13;
    const uint32_t not_finite = size > 0x7F800000 ? 0x7E00 : 0x7C00;
    const uint32_t finite = size < 0x38800000 ? subnormal : normal;
    bits = static_cast<uint16_t>((size >= 0x47800000 ? not_finite : finite) | (word >> 31 << 15));
  }

  explicit operator float() const {
    const uint32_t size = bits & 0x7FFFU;
    const auto subnormal =
        std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(size)) * 0x1p-24F);
    const uint32_t normal = (size << 13) + (size >= 0x7C00 ? 2 * kBiasGap : kBiasGap);
    return std::bit_cast<float>((size < 0x400 ? subnormal : normal) | ((bits & 0x8000U) << 16));
  }

  static constexpr uint32_t kBiasGap = (127 - 15) << 23;
  uint16_t bits;
};

struct BFloat16 {
  BFloat16() = default;

  explicit BFloat16(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const bool is_nan = (word & 0x7FFFFFFF) > 0x7F800000;
    bits = static_cast<uint16_t>((is_nan ? word | 0x400000 : word + 0x7FFF + ((word >> 16) & 1)) >>
                                 16);
  }

  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

}  // namespace feedline
