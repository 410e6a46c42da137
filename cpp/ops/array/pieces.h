// Loops that move many pieces of memory of one size. A piece is one item, or several neighbours.
// Each loop is compiled for a few classes of sizes, so that a small piece needs no call of memcpy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/bytes.h"

namespace feedline {

template <size_t kBytes>
struct ExactCopier {
  static constexpr size_t bytes = kBytes;
  void operator()(char* to, const char* from) const { std::memcpy(to, from, kBytes); }
};

// For up to twice `kBytes`: its two ends overlap.
template <size_t kBytes>
struct TwoEndedCopier {
  void operator()(char* to, const char* from) const {
    std::memcpy(to, from, kBytes);
    std::memcpy(to + bytes - kBytes, from + bytes - kBytes, kBytes);
  }
  size_t bytes;
};

struct LongCopier {
  void operator()(char* to, const char* from) const { copy_bytes(to, from, bytes); }
  size_t bytes;
};

// Calls `visit` with the best copier for pieces of that size.
template <typename Visitor>
void visit_copier(size_t bytes, const Visitor& visit) {
  if (bytes == 4) return visit(ExactCopier<4>());
  if (bytes == 8) return visit(ExactCopier<8>());
  if (bytes == 1) return visit(ExactCopier<1>());
  if (bytes == 2) return visit(ExactCopier<2>());
  if (bytes == 16) return visit(ExactCopier<16>());
  if (bytes == 0 || bytes > 64) return visit(LongCopier{bytes});
  if (bytes < 4) return visit(TwoEndedCopier<2>{bytes});
  if (bytes < 8) return visit(TwoEndedCopier<4>{bytes});
  if (bytes < 16) return visit(TwoEndedCopier<8>{bytes});
  return bytes <= 32 ? visit(TwoEndedCopier<16>{bytes}) : visit(TwoEndedCopier<32>{bytes});
}

// Copies `count` pieces. The steps are the bytes from the start of one to that of the next.
void copy_pieces(const char* from, ptrdiff_t from_step, char* to, ptrdiff_t to_step, int64_t count,
                 size_t bytes);

// Copies the pieces of `from` that `places` number, one after another. `Index` is uint8_t,
// uint16_t, uint32_t or uint64_t.
template <typename Index>
void take_pieces(const char* from, std::span<const Index> places, size_t bytes, char* to);

// Writes each piece of `from` as many times as its count says. They fill `to` exactly.
void repeat_pieces(const char* from, std::span<const int64_t> counts, size_t bytes,
                   std::span<char> to);

}  // namespace feedline
