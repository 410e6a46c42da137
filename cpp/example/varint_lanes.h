// What the vector kernels for varints share. Like them, it is compiled once for each target.
#if defined(FEEDLINE_VARINT_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef FEEDLINE_VARINT_LANES
#undef FEEDLINE_VARINT_LANES
#else
#define FEEDLINE_VARINT_LANES
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace feedline::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A vector has one block of 16 bytes, or two.
template <typename T>
using Lanes = hn::CappedTag<T, 32 / sizeof(T)>;
constexpr Lanes<uint8_t> kU8;
constexpr Lanes<uint32_t> kU32;
constexpr Lanes<uint64_t> kU64;
using U8 = hn::Vec<Lanes<uint8_t>>;
using U32 = hn::Vec<Lanes<uint32_t>>;
using U64 = hn::Vec<Lanes<uint64_t>>;

// Joins the four 7-bit groups in each 32-bit lane. Their high bits must be clear.
template <typename Vector>
HWY_INLINE U32 join_quads(Vector groups) {
  const Lanes<uint16_t> u16;
  const Lanes<int16_t> i16;
  const Lanes<int32_t> i32;
  // The mean of low + 256 * high and low is low + 128 * high.
  const auto apart = hn::BitCast(u16, groups);
  const auto pairs = hn::BitCast(i16, hn::AverageRound(apart, apart & hn::Set(u16, 0xFF)));
  const auto factors = hn::BitCast(i16, hn::Set(i32, 0x40000001));  // 1 and 2^14
  auto second = hn::Zero(i32);
  const auto first = hn::ReorderWidenMulAccumulate(i32, pairs, factors, hn::Zero(i32), second);
  return hn::BitCast(kU32, hn::RearrangeToOddPlusEven(first, second));
}

// The same for the eight groups in each 64-bit lane.
HWY_INLINE U64 join_octets(U64 groups) {
  const U64 quads = hn::BitCast(kU64, join_quads(groups));
  const U64 low = quads & hn::Set(kU64, 0xFFFFFFFF);
  return low | hn::ShiftRight<4>(quads ^ low);
}

}  // namespace feedline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
