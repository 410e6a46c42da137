// Works through chunks in two passes: the first lists where each varint starts, and the second
// decodes eight at a time. No step waits for the lengths before it, and none branches on them.
#if defined(__x86_64__)

#include <immintrin.h>

#include <algorithm>
#include <array>

#include "example/varint_internal.h"

namespace feedline::varint {
namespace {

constexpr size_t kWindowBytes = 16;  // What is loaded from a varint's start.
constexpr size_t kBlockBytes = 32;
constexpr size_t kChunkBytes = 224;  // With a window added, offsets must still fit in a byte.
constexpr size_t kStepValues = 8;

// The places of each byte's set bits, one in each byte of a word.
constexpr auto kPlaces = [] {
  std::array<uint64_t, 256> places{};
  for (uint64_t pattern = 1; pattern < 256; ++pattern) {
    places[pattern] = places[pattern & (pattern - 1)] << 8 | std::countr_zero(pattern);
  }
  return places;
}();
constexpr uint64_t kNextEight = 0x0808080808080808;  // Moves such places on by eight.

__attribute__((target("avx2"))) inline __m128i load_window(const char* data) {
  return _mm_loadu_si128(reinterpret_cast<const __m128i*>(data));
}

__attribute__((target("avx2"))) inline __m256i load_windows(const char* low, const char* high) {
  return _mm256_set_m128i(load_window(high), load_window(low));
}

// From one byte to a whole window, followed by zeros.
__attribute__((target("avx2,bmi2"))) inline __m128i load_short(const char* data, size_t size) {
  uint64_t low = 0;
  uint64_t high = 0;
  if (size > 8) {
    low = load<uint64_t>(data);
    high = load<uint64_t>(data + size - 8) >> (8 * (kWindowBytes - size));
  } else if (size >= 4) {
    low = load<uint32_t>(data) | uint64_t{load<uint32_t>(data + size - 4)} << (8 * (size - 4));
  } else {
    const auto placed = [data](size_t at) {
      return uint64_t{load<uint8_t>(data + at)} << (8 * at);
    };
    low = placed(0) | placed(size / 2) | placed(size - 1);
  }
  return _mm_set_epi64x(static_cast<int64_t>(high), static_cast<int64_t>(low));
}

// Marks the bytes of a block after which a varint goes on.
__attribute__((target("avx2"))) inline uint64_t high_bits(const char* block) {
  const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block));
  return static_cast<uint32_t>(_mm256_movemask_epi8(bytes));
}

__attribute__((target("avx2"))) inline void store(int64_t* out, __m256i values) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), values);
}

// Given the high bits, is nonzero if a varint has more than four bytes.
inline uint64_t long_runs(uint64_t more) {
  const uint64_t pairs = more & more >> 1;
  return pairs & pairs >> 2;
}

// Joins each four 7-bit groups into 28 bits.
__attribute__((target("avx2"))) inline __m256i join_quads(__m256i groups) {
  const __m256i pairs = _mm256_maddubs_epi16(_mm256_set1_epi16(-0x7fff), groups);  // 1 and 2^7
  return _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x40000001));                  // 1 and 2^14
}

// Repeats each of eight bytes through a 32-bit lane.
__attribute__((target("avx2"))) inline __m256i spread(uint64_t bytes) {
  const __m256i lanes = _mm256_setr_epi32(0, 0x01010101, 0x02020202, 0x03030303, 0x04040404,
                                          0x05050505, 0x06060606, 0x07070707);
  return _mm256_shuffle_epi8(_mm256_set1_epi64x(static_cast<int64_t>(bytes)), lanes);
}

// Eight varints of up to four bytes, four from each window, at the spread offsets.
__attribute__((target("avx2"))) inline void extract(__m256i windows, __m256i offsets,
                                                    int64_t* out) {
  const __m256i bytes =
      _mm256_shuffle_epi8(windows, _mm256_add_epi8(offsets, _mm256_set1_epi32(0x03020100)));
  // The carry runs as far as the varint's last byte, and leaves ones on the bytes after it.
  const __m256i low_bits = _mm256_set1_epi8(0x7f);
  const __m256i foreign = _mm256_add_epi32(bytes | low_bits, _mm256_set1_epi32(1));
  const __m256i values = join_quads(bytes & low_bits & ~foreign);
  store(out, _mm256_cvtepu32_epi64(_mm256_castsi256_si128(values)));
  store(out + 4, _mm256_cvtepu32_epi64(_mm256_extracti128_si256(values, 1)));
}

__attribute__((target("avx2"))) inline void decode_narrow(const char* data, const uint8_t* starts,
                                                          int64_t* out) {
  const __m256i offsets = spread(load<uint64_t>(starts));
  extract(load_windows(data + starts[0], data + starts[4]),
          _mm256_sub_epi8(offsets, _mm256_shuffle_epi32(offsets, 0)), out);
}

// Four varints of any length, by the same means. Returns false if one is too long.
__attribute__((target("avx2"))) inline bool decode_wide(const char* data, const uint8_t* starts,
                                                        int64_t* out) {
  const __m256i even = load_windows(data + starts[0], data + starts[2]);
  const __m256i odd = load_windows(data + starts[1], data + starts[3]);
  const __m256i bytes = _mm256_unpacklo_epi64(even, odd);
  const __m256i low_bits = _mm256_set1_epi8(0x7f);
  const __m256i foreign = _mm256_add_epi64(bytes | low_bits, _mm256_set1_epi64x(1));
  const __m256i quads = join_quads(bytes & low_bits & ~foreign);
  const __m256i low = quads & _mm256_set1_epi64x(0xffffffff);
  // The ninth and tenth bytes count where the carry ran out of the lane.
  const __m256i rest =
      _mm256_unpackhi_epi64(even, odd) & _mm256_cmpeq_epi64(foreign, _mm256_setzero_si256());
  const __m256i top = rest & (_mm256_srli_epi64(rest, 1) | low_bits);
  store(out, low | _mm256_srli_epi64(quads ^ low, 4) | _mm256_slli_epi64(top, 56));
  const auto more = static_cast<uint32_t>(_mm256_movemask_epi8(rest));
  return (more & more >> 1 & 0x01010101) == 0;
}

struct Starts {
  std::array<uint8_t, 256 + kStepValues> offsets;
  size_t count;
  bool narrow;  // No varint has more than four bytes.
};

// Reads whole blocks. Any bytes past `size` must be zeros.
__attribute__((target("avx2,bmi,bmi2,popcnt"))) inline void find_starts(const char* data,
                                                                        size_t size,
                                                                        Starts& starts) {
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
      const uint64_t offsets = origin + kPlaces[pattern];
      std::memcpy(&starts.offsets[count], &offsets, sizeof(offsets));
      count += std::popcount(pattern);
    }
  }
  starts.count = count - (at - size);
  starts.narrow = runs == 0;
}

// Decodes the first `count` varints, at least a step's worth. The last step overlaps the others.
__attribute__((target("avx2"))) inline bool decode_starts(const char* data, const Starts& starts,
                                                          size_t count, int64_t* out) {
  const uint8_t* offsets = starts.offsets.data();
  if (starts.narrow) {
    for (size_t i = 0; i < count - 8; i += 8) decode_narrow(data, offsets + i, out + i);
    decode_narrow(data, offsets + count - 8, out + count - 8);
    return true;
  }
  for (size_t i = 0; i < count - 4; i += 4) {
    if (!decode_wide(data, offsets + i, out + i)) return false;
  }
  return decode_wide(data, offsets + count - 4, out + count - 4);
}

// Windows would reach past the end of the last chunk, so it is decoded from a copy.
__attribute__((target("avx2,bmi,bmi2,popcnt"))) bool decode_last(const char* data, size_t size,
                                                                 int64_t* out) {
  alignas(kBlockBytes) std::array<char, kChunkBytes + kWindowBytes + kBlockBytes> padded;
  std::memcpy(padded.data(), data, size);
  std::memset(padded.data() + size, 0, kBlockBytes);
  Starts starts;
  find_starts(padded.data(), size, starts);
  if (starts.count < kStepValues) return decode_portable(data, size, out);
  return decode_starts(padded.data(), starts, starts.count, out);
}

// Kept out of line, so that short lists do not pay for its stack frame.
__attribute__((target("avx2,bmi,bmi2,popcnt"), noinline)) bool decode_long(const char* data,
                                                                           size_t size,
                                                                           int64_t* out) {
  size_t at = 0;
  while (true) {
    for (; size - at >= kBlockBytes && high_bits(data + at) == 0; at += kBlockBytes) {
#pragma GCC unroll 8
      for (size_t i = 0; i < kBlockBytes; i += 4, out += 4) {
        store(out, _mm256_cvtepu8_epi64(_mm_cvtsi32_si128(load<int32_t>(data + at + i))));
      }
    }
    if (size - at < kChunkBytes + kWindowBytes) return decode_last(data + at, size - at, out);
    Starts starts;
    find_starts(data + at, kChunkBytes, starts);
    if (starts.count < kChunkBytes / kMaxBytes) return false;
    // Leave the last varint, which may run on, and stop where the next chunk's stores are aligned.
    size_t count = starts.count - 1;
    count -= reinterpret_cast<uintptr_t>(out + count) / sizeof(int64_t) % kStepValues;
    if (!decode_starts(data + at, starts, count, out)) return false;
    at += starts.offsets[count];
    out += count;
  }
}

// A list that fits in one window needs no list of starts.
__attribute__((target("avx2,bmi,bmi2,popcnt"))) inline bool decode_short(const char* data,
                                                                         size_t size,
                                                                         int64_t* out) {
  const __m128i window = load_short(data, size);
  const auto more = static_cast<uint32_t>(_mm_movemask_epi8(window));
  if (long_runs(more) != 0) return decode_portable(data, size, out);
  const uint32_t firsts = ~(more << 1);
  const __m256i windows = _mm256_broadcastsi128_si256(window);
  std::array<int64_t, 2 * kStepValues> values;
  extract(windows, spread(kPlaces[firsts & 0xff]), values.data());
  if (size > 8) {
    extract(windows, spread(kPlaces[(firsts >> 8) & 0xff] + kNextEight),
            &values[std::popcount(firsts & 0xff)]);
  }
  std::copy_n(values.begin(), size - std::popcount(more), out);
  return true;
}

}  // namespace

__attribute__((target("avx2,bmi,bmi2,popcnt"))) size_t count_avx2(const char* data, size_t size) {
  if (size == 0) return 0;
  if (size <= kWindowBytes) return size - _mm_popcnt_u32(_mm_movemask_epi8(load_short(data, size)));
  if (size < kBlockBytes) {
    const uint32_t first = _mm_movemask_epi8(load_window(data));
    const uint32_t last = _mm_movemask_epi8(load_window(data + size - kWindowBytes));
    return size - std::popcount(first | last << (size - kWindowBytes));
  }
  const size_t last = size - kBlockBytes;
  size_t count = size;
  size_t at = 0;
  for (; at < last; at += kBlockBytes) count -= std::popcount(high_bits(data + at));
  return count - std::popcount(high_bits(data + last) >> (at - last));
}

__attribute__((target("avx2,bmi,bmi2,popcnt"))) bool decode_avx2(const char* data, size_t size,
                                                                 int64_t* out) {
  if (size <= 4) return decode_portable(data, size, out);
  // From here on, every varint that starts also ends, so there is room for one value per start.
  if (static_cast<uint8_t>(data[size - 1]) >= 0x80) return false;
  if (size <= kWindowBytes) return decode_short(data, size, out);
  // A handful of long varints would not repay the two passes.
  if (size <= 3 * kBlockBytes && long_runs(_mm_movemask_epi8(load_window(data))) != 0) {
    return decode_portable(data, size, out);
  }
  return decode_long(data, size, out);
}

}  // namespace feedline::varint

#endif
