// decode_scalar, with a feature in each 64-bit lane.
#include <array>
#include <type_traits>

#include "base/simd.h"
#include "example/scalars.h"
#include "example/value_list.h"
#define HWY_TARGET_INCLUDE "example/scalars_simd.cc"
#include <hwy/foreach_target.h>

#include "example/varint_lanes.h"

HWY_BEFORE_NAMESPACE();
namespace feedline::HWY_NAMESPACE {
namespace {

constexpr size_t kFeatureLanes = hn::MaxLanes(kU64);
constexpr size_t kShortestScalar = 5;

HWY_INLINE U64 each_lane(uint64_t value) { return hn::Set(kU64, value); }

// Through registers: loading what was stored in parts would stall.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> lanes_of(Tag tag, const uint64_t* values) {
  if constexpr (hn::MaxLanes(Tag()) == 1) {
    return hn::Set(tag, *values);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, lanes_of(half, values + hn::MaxLanes(half)), lanes_of(half, values));
  }
}

// Leaves the values in `words`, which holds the last eight bytes. Returns the well-formed lanes.
HWY_INLINE auto decode_integers(U64 sizes, U64 headers, U64& words) {
  const U64 lengths = sizes - each_lane(4);
  const U64 unused_bits = each_lane(64) - hn::ShiftLeft<3>(lengths);
  words = words >> unused_bits;
  const U64 high_bits = each_lane(0x8080808080808080);
  const U64 expected =
      each_lane(kIntegerScalarHeader) + hn::ShiftLeft<8>(lengths) + hn::ShiftLeft<24>(lengths);
  // The first term allows lengths from 1 to 8.
  const U64 faults = hn::ShiftRight<6>(unused_bits) | (headers ^ expected) |
                     ((words & high_bits) ^ (each_lane(0x0080808080808080) >> unused_bits));
  words = join_octets(hn::AndNot(high_bits, words));
  return faults == hn::Zero(kU64);
}

template <typename T>
size_t decode_in_lanes(std::span<const std::string_view> features, const T* fallback, T* to) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const U64 fallbacks = each_lane(fallback == nullptr ? 0 : load<Bits>(fallback));
  const U64 absent_size = each_lane(fallback == nullptr ? SIZE_MAX : 0);
  size_t done = 0;
  for (; done + kFeatureLanes <= features.size(); done += kFeatureLanes) {
    // Stands in for what is too short to load from. If the compiler knew its bytes it would
    // branch, and absent values fall at random.
    const char* const any_bytes = reinterpret_cast<const char*>(features.data()) + 8;
    std::array<uint64_t, kFeatureLanes> each_size;
    std::array<uint64_t, kFeatureLanes> each_header;
    std::array<uint64_t, kFeatureLanes> each_word;
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kFeatureLanes; ++lane) {
      const std::string_view feature = features[done + lane];
      const char* start = feature.size() < kShortestScalar ? any_bytes : feature.data();
      each_size[lane] = feature.size();
      each_header[lane] = load<uint64_t>(start - kReadableBefore);
      each_word[lane] = load<uint64_t>(start + feature.size() - 8);
    }
    const U64 sizes = lanes_of(kU64, each_size.data());
    U64 values = lanes_of(kU64, each_word.data());
    const auto absent = sizes == absent_size;
    auto sound = absent;
    if constexpr (std::is_same_v<T, float>) {
      const U64 headers = values & each_lane(0xFFFFFFFF);
      sound =
          hn::Or(sound, hn::And(sizes == each_lane(8), headers == each_lane(kFloatScalarHeader)));
      values = hn::ShiftRight<32>(values);
    } else {
      const U64 headers = hn::ShiftRight<32>(lanes_of(kU64, each_header.data()));
      sound = hn::Or(sound, decode_integers(sizes, headers, values));
    }
    if (!hn::AllTrue(kU64, sound)) break;
    values = hn::IfThenElse(absent, fallbacks, values);
    if constexpr (std::is_same_v<T, float>) {
      const hn::Rebind<uint32_t, Lanes<uint64_t>> bits;
      const hn::Rebind<float, Lanes<uint64_t>> floats;
      hn::StoreU(hn::BitCast(floats, hn::TruncateTo(bits, values)), floats, to + done);
    } else {
      hn::StoreU(values, kU64, reinterpret_cast<uint64_t*>(to + done));
    }
  }
  return done;
}

}  // namespace
}  // namespace feedline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline {

template <typename T>
size_t decode_scalar_vectors(std::span<const std::string_view> features, const T* fallback, T* to) {
  static const auto decode = FEEDLINE_SIMD(decode_in_lanes<T>);
  return decode(features, fallback, to);
}

template size_t decode_scalar_vectors(std::span<const std::string_view>, const float*, float*);
template size_t decode_scalar_vectors(std::span<const std::string_view>, const int64_t*, int64_t*);

}  // namespace feedline
#endif
