// Most strings are short, so this is compiled only for the baseline's 16-byte vectors. The last
// vector of a text overlaps the one before it.
#include "ops/strings/byte_scan.h"

#include <algorithm>

#include "base/simd.h"
// Only after base/simd.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kLanes = 16;
constexpr hn::FixedTag<uint8_t, kLanes> kBytes;
using Bytes = hn::Vec<decltype(kBytes)>;

HWY_INLINE Bytes bytes_at(const void* from) {
  return hn::LoadU(kBytes, static_cast<const uint8_t*>(from));
}

HWY_INLINE Bytes each(uint8_t byte) { return hn::Set(kBytes, byte); }

HWY_INLINE uint64_t member_bits(Bytes bytes, Bytes low_rows, Bytes high_rows) {
  static constexpr std::array<uint8_t, kLanes> kBits = {1, 2, 4, 8, 16, 32, 64, 128,
                                                        1, 2, 4, 8, 16, 32, 64, 128};
  const Bytes index = bytes & each(0x8F);
  const Bytes rows = hn::TableLookupBytesOr0(low_rows, index) |
                     hn::TableLookupBytesOr0(high_rows, index ^ each(0x80));
  const Bytes bit = hn::TableLookupBytes(bytes_at(kBits.data()), hn::ShiftRight<4>(bytes));
  uint64_t bits = 0;
  hn::StoreMaskBits(kBytes, hn::TestBit(rows, bit), reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

HWY_INLINE void mark_vectors(std::string_view text, const uint8_t* rows, uint64_t* marks) {
  const Bytes low_rows = bytes_at(rows);
  const Bytes high_rows = bytes_at(rows + kLanes);
  size_t at = 0;
  for (; at + 64 <= text.size(); at += 64) {
    uint64_t bits = 0;
    for (size_t part = 0; part < 64; part += kLanes) {
      bits |= member_bits(bytes_at(&text[at + part]), low_rows, high_rows) << part;
    }
    *marks++ = bits;
  }
  uint64_t bits = 0;
  for (size_t part = 0; at + part < text.size(); part += kLanes) {
    const size_t from = std::min(at + part, text.size() - kLanes);
    bits |= member_bits(bytes_at(&text[from]), low_rows, high_rows) >> (at + part - from) << part;
  }
  *marks = bits;
}

HWY_INLINE bool vectors_are_ascii(std::string_view text) {
  Bytes all = bytes_at(&text[text.size() - kLanes]);
  for (size_t at = 0; at + kLanes < text.size(); at += kLanes) all |= bytes_at(&text[at]);
  return hn::AllFalse(kBytes, hn::TestBit(all, each(0x80)));
}

HWY_INLINE void change_vectors(std::string_view text, uint8_t first_letter, char* to) {
  for (size_t next = 0; next < text.size(); next += kLanes) {
    const size_t at = std::min(next, text.size() - kLanes);
    const Bytes bytes = bytes_at(&text[at]);
    const auto changes = bytes - each(first_letter) < each(26);
    hn::StoreU(bytes ^ hn::IfThenElseZero(changes, each(0x20)), kBytes,
               reinterpret_cast<uint8_t*>(to + at));
  }
}

}  // namespace

bool is_ascii(std::string_view text) {
  if (text.size() >= kLanes) return vectors_are_ascii(text);
  return std::all_of(text.begin(), text.end(), [](uint8_t byte) { return byte < 0x80; });
}

void change_ascii_case(std::string_view text, bool upper, char* to) {
  if (text.size() >= kLanes) return change_vectors(text, upper ? 'a' : 'A', to);
  for (const char byte : text) *to++ = in_case(byte, upper);
}

void ByteSet::mark(std::string_view text, uint64_t* marks) const {
  if (text.size() >= kLanes) return mark_vectors(text, rows_.data(), marks);
  uint64_t bits = 0;
  for (size_t at = 0; at < text.size(); ++at) bits |= uint64_t{contains(text[at])} << at;
  *marks = bits;
}

}  // namespace feedline
HWY_AFTER_NAMESPACE();
