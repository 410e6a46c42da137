// Works through chunks in two passes: the first lists where each varint starts, and the second
// decodes a vector of them at a time. No step waits for the lengths before it, and none branches on
// them.
#include <algorithm>
#include <array>
#include <vector>

#include "base/short_bytes.h"
#include "base/simd.h"
#include "example/varint.h"
#include "example/varint_internal.h"
#define HWY_TARGET_INCLUDE "example/varint_simd.cc"
#include <hwy/foreach_target.h>

#include "example/varint_lanes.h"

HWY_BEFORE_NAMESPACE();
namespace feedline::HWY_NAMESPACE {
namespace {

using varint::decode_singly;

constexpr size_t kVectorBytes = hn::MaxLanes(kU8);
constexpr size_t kWindowBytes = 16;  // What is loaded from a varint's start.
constexpr size_t kBlockBytes = 32;
constexpr size_t kChunkBytes = 224;  // With a window added, offsets must still fit in a byte.
constexpr size_t kStepValues = 8;
// How many a vector holds of varints that have up to four bytes, and of any.
constexpr size_t kNarrowValues = hn::MaxLanes(kU32);
constexpr size_t kWideValues = hn::MaxLanes(kU64);

// The places of each byte's set bits, one in each byte of a word.
constexpr auto kPlaces = [] {
  std::array<uint64_t, 256> places{};
  for (uint64_t pattern = 1; pattern < 256; ++pattern) {
    places[pattern] = places[pattern & (pattern - 1)] << 8 | std::countr_zero(pattern);
  }
  return places;
}();
constexpr uint64_t kNextEight = 0x0808080808080808;  // Moves such places on by eight.

template <typename Tag>
HWY_INLINE hn::Vec<Tag> load_bytes(Tag tag, const char* data) {
  return hn::LoadU(tag, reinterpret_cast<const uint8_t*>(data));
}

// A window in each block: at the first of `starts`, and then at the one `step` further on.
template <typename Tag = Lanes<uint8_t>>
HWY_INLINE U8 load_windows(const char* data, const uint8_t* starts, size_t step) {
  if constexpr (hn::MaxLanes(Tag()) == kWindowBytes) {
    return load_bytes(Tag(), data + starts[0]);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(Tag(), load_bytes(half, data + starts[step]),
                       load_bytes(half, data + starts[0]));
  }
}

HWY_INLINE uint64_t high_bits(U8 bytes) {
  const Lanes<int8_t> i8;
  uint64_t bits = 0;
  hn::StoreMaskBits(i8, hn::BitCast(i8, bytes) < hn::Zero(i8), reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// Marks the bytes of a block after which a varint goes on.
HWY_INLINE uint64_t high_bits(const char* block) {
  uint64_t bits = 0;
  for (size_t at = 0; at < kBlockBytes; at += kVectorBytes) {
    bits |= high_bits(load_bytes(kU8, block + at)) << at;
  }
  return bits;
}

HWY_INLINE void store_values(U64 values, int64_t* out) {
  hn::StoreU(values, kU64, reinterpret_cast<uint64_t*>(out));
}

HWY_INLINE void store_values(U32 values, int64_t* out) {
  const hn::Half<Lanes<uint32_t>> half;
  store_values(hn::PromoteTo(kU64, hn::LowerHalf(half, values)), out);
  store_values(hn::PromoteTo(kU64, hn::UpperHalf(half, values)), out + kWideValues);
}

// Given the high bits, is nonzero if a varint has more than four bytes.
HWY_INLINE uint64_t long_runs(uint64_t more) {
  const uint64_t pairs = more & more >> 1;
  return pairs & pairs >> 2;
}

// Repeats each of the first bytes through a 32-bit lane.
HWY_INLINE U32 spread(uint64_t bytes) {
  static constexpr std::array<uint32_t, 8> kOrder = {
      0, 0x01010101, 0x02020202, 0x03030303, 0x04040404, 0x05050505, 0x06060606, 0x07070707};
  return hn::TableLookupBytes(hn::Set(kU64, bytes), hn::LoadU(kU32, kOrder.data()));
}

// Varints of up to four bytes, four from each window, at the spread offsets.
HWY_INLINE void extract(U8 windows, U32 offsets, int64_t* out) {
  const U32 bytes = hn::TableLookupBytes(windows, offsets + hn::Set(kU32, 0x03020100));
  // The carry runs as far as the varint's last byte, and leaves ones on the bytes after it.
  const U32 low_bits = hn::Set(kU32, 0x7F7F7F7F);
  const U32 foreign = (bytes | low_bits) + hn::Set(kU32, 1);
  store_values(join_quads(hn::AndNot(foreign, bytes & low_bits)), out);
}

HWY_INLINE void decode_narrow(const char* data, const uint8_t* starts, int64_t* out) {
  const U32 offsets = spread(load<uint64_t>(starts));
  extract(load_windows(data, starts, 4), offsets - hn::Broadcast<0>(offsets), out);
}

// Varints of any length, by the same means. Returns false if one is too long.
HWY_INLINE bool decode_wide(const char* data, const uint8_t* starts, int64_t* out) {
  const U64 even = hn::BitCast(kU64, load_windows(data, starts, 2));
  const U64 odd = hn::BitCast(kU64, load_windows(data, starts + 1, 2));
  const U64 bytes = hn::InterleaveLower(kU64, even, odd);
  const U64 low_bits = hn::Set(kU64, 0x7F7F7F7F7F7F7F7F);
  const U64 foreign = (bytes | low_bits) + hn::Set(kU64, 1);
  // The ninth and tenth bytes count where the carry ran out of the lane.
  const U64 rest =
      hn::InterleaveUpper(kU64, even, odd) & hn::VecFromMask(kU64, foreign == hn::Zero(kU64));
  const U64 top = rest & (hn::ShiftRight<1>(rest) | low_bits);
  store_values(join_octets(hn::AndNot(foreign, bytes & low_bits)) | hn::ShiftLeft<56>(top), out);
  const uint64_t more = high_bits(hn::BitCast(kU8, rest));
  return (more & more >> 1 & 0x01010101) == 0;
}

struct Starts {
  std::array<uint8_t, 256 + kStepValues> offsets;
  size_t count;
  bool narrow;  // No varint has more than four bytes.
};

// Reads whole blocks. Any bytes past `size` must be zeros.
HWY_INLINE void find_starts(const char* data, size_t size, Starts& starts) {
  size_t count = 0;
  uint64_t more = 0;  // The previous block's bits, then this one's.
  uint64_t runs = 0;
  uint64_t origin = 0;
  size_t at = 0;
  for (; at < size; at += kBlockBytes) {
    more = more >> kBlockBytes | high_bits(data + at) << kBlockBytes;
    runs |= long_runs(more);
    const uint64_t firsts = ~more >> (kBlockBytes - 1);
#pragma GCC unroll 4
    for (size_t i = 0; i < kBlockBytes; i += 8, origin += kNextEight) {
      const uint64_t pattern = (firsts >> i) & 0xff;
      store(&starts.offsets[count], origin + kPlaces[pattern]);
      count += std::popcount(pattern);
    }
  }
  starts.count = count - (at - size);
  starts.narrow = runs == 0;
}

// Decodes the first `count` varints, at least a step's worth. The last vector overlaps the others.
HWY_INLINE bool decode_starts(const char* data, const Starts& starts, size_t count, int64_t* out) {
  const uint8_t* offsets = starts.offsets.data();
  if (starts.narrow) {
    const size_t last = count - kNarrowValues;
    for (size_t i = 0; i < last; i += kNarrowValues) decode_narrow(data, offsets + i, out + i);
    decode_narrow(data, offsets + last, out + last);
    return true;
  }
  const size_t last = count - kWideValues;
  for (size_t i = 0; i < last; i += kWideValues) {
    if (!decode_wide(data, offsets + i, out + i)) return false;
  }
  return decode_wide(data, offsets + last, out + last);
}

// Windows would reach past the end of the last chunk, so it is decoded from a copy.
bool decode_last(const char* data, size_t size, int64_t* out) {
  alignas(kBlockBytes) std::array<char, kChunkBytes + kWindowBytes + kBlockBytes> padded;
  std::memcpy(padded.data(), data, size);
  std::memset(padded.data() + size, 0, kBlockBytes);
  Starts starts;
  find_starts(padded.data(), size, starts);
  if (starts.count < kStepValues) return decode_singly(data, size, out);
  return decode_starts(padded.data(), starts, starts.count, out);
}

// Kept out of line, so that short lists do not pay for its stack frame.
HWY_NOINLINE bool decode_long(const char* data, size_t size, int64_t* out) {
  size_t at = 0;
  while (true) {
    for (; size - at >= kBlockBytes && high_bits(data + at) == 0; at += kBlockBytes) {
      for (size_t i = 0; i < kBlockBytes; i += kNarrowValues, out += kNarrowValues) {
        const hn::Rebind<uint8_t, Lanes<uint32_t>> quarter;
        store_values(hn::PromoteTo(kU32, load_bytes(quarter, data + at + i)), out);
      }
    }
    if (size - at < kChunkBytes + kWindowBytes) return decode_last(data + at, size - at, out);
    Starts starts;
    find_starts(data + at, kChunkBytes, starts);
    if (starts.count < kChunkBytes / varint::kMaxBytes) return false;
    // Leave the last varint, which may run on, and stop where the next chunk's stores are aligned.
    size_t count = starts.count - 1;
    count -= reinterpret_cast<uintptr_t>(out + count) / sizeof(int64_t) % kStepValues;
    if (!decode_starts(data + at, starts, count, out)) return false;
    at += starts.offsets[count];
    out += count;
  }
}

// From one byte to a whole window, followed by zeros, in each block.
HWY_INLINE U8 load_short_window(const char* data, size_t size) {
  const uint64_t low = size > 8 ? load<uint64_t>(data) : load_short(data, size);
  const uint64_t high = size > 8 ? load<uint64_t>(data + size - 8) >> 8 * (kWindowBytes - size) : 0;
  return hn::BitCast(kU8, hn::InterleaveLower(kU64, hn::Set(kU64, low), hn::Set(kU64, high)));
}

// A list that fits in one window needs no list of starts.
HWY_INLINE bool decode_short(const char* data, size_t size, int64_t* out) {
  const U8 windows = load_short_window(data, size);
  const uint64_t more = high_bits(windows) & 0xFFFF;
  if (long_runs(more) != 0) return decode_singly(data, size, out);
  std::array<int64_t, 2 * kStepValues> values;
  const auto extract_step = [windows](uint64_t places, int64_t* to) HWY_ATTR {
    for (size_t i = 0; i < kStepValues; i += kNarrowValues) {
      extract(windows, spread(places >> 8 * i), to + i);
    }
  };
  const uint64_t firsts = ~(more << 1);
  extract_step(kPlaces[firsts & 0xff], values.data());
  if (size > 8) {
    extract_step(kPlaces[(firsts >> 8) & 0xff] + kNextEight, &values[std::popcount(firsts & 0xff)]);
  }
  std::copy_n(values.begin(), size - std::popcount(more), out);
  return true;
}

size_t count_all(const char* data, size_t size) {
  if (size < kBlockBytes) return varint::count_singly(data, size);
  const size_t last = size - kBlockBytes;
  size_t count = size;
  size_t at = 0;
  for (; at < last; at += kBlockBytes) count -= std::popcount(high_bits(data + at));
  return count - std::popcount(high_bits(data + last) >> (at - last));
}

bool decode_all(const char* data, size_t size, int64_t* out) {
  if (size <= 4) return decode_singly(data, size, out);
  // From here on, every varint that starts also ends, so there is room for one value per start.
  if (static_cast<uint8_t>(data[size - 1]) >= 0x80) return false;
  if (size <= kWindowBytes) return decode_short(data, size, out);
  // A handful of long varints would not repay the two passes.
  if (size <= 3 * kBlockBytes &&
      long_runs(high_bits(load_short_window(data, kWindowBytes)) & 0xFFFF) != 0) {
    return decode_singly(data, size, out);
  }
  return decode_long(data, size, out);
}

}  // namespace
}  // namespace feedline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
std::span<const feedline::VarintKernel> feedline::varint_kernels() {
  static const std::vector<VarintKernel> kernels = [] {
    std::vector<VarintKernel> found = {
        {"portable", HWY_NAMESPACE::count_all, HWY_NAMESPACE::decode_all}};
    if (cpu_features().avx2) {
      found.insert(found.begin(), {"avx2", FEEDLINE_SIMD(count_all), FEEDLINE_SIMD(decode_all)});
    }
    return found;
  }();
  return kernels;
}
#endif
