#include "ops/array/pieces.h"

#include <array>

#include "tensor/stack.h"

namespace feedline {
namespace {

template <typename Copier>
void copy_stepping(Copier copy, const char* from, ptrdiff_t from_step, char* to, ptrdiff_t to_step,
                   int64_t count) {
#pragma GCC unroll 4
  for (int64_t at = 0; at < count; ++at) copy(to + at * to_step, from + at * from_step);
}

template <typename Copier, typename Index>
void copy_placed(Copier copy, const char* from, std::span<const Index> places, char* to) {
  const size_t count = places.size();
#pragma GCC unroll 4
  for (size_t at = 0; at < count; ++at) {
    copy(to + at * copy.bytes, from + places[at] * copy.bytes);
  }
}

// Writes whole blocks of copies while there is room, and lets the next piece overwrite the excess.
// Short counts then cost no mispredicted branch.
template <typename T>
void repeat_items(const char* from, std::span<const int64_t> counts, std::span<char> result) {
  using Block = std::array<T, 32 / sizeof(T)>;
  char* to = result.data();
  const char* const end = to + result.size();
  for (const int64_t count : counts) {
    char* const next = to + count * sizeof(T);
    if (end - next < static_cast<ptrdiff_t>(sizeof(Block))) {
      fill_items(to, count, from, sizeof(T));
    } else {
      Block block;
      block.fill(load<T>(from));
      do {
        store(to, block);
        to += sizeof block;
      } while (to < next);
    }
    to = next;
    from += sizeof(T);
  }
}

}  // namespace

void copy_pieces(const char* from, ptrdiff_t from_step, char* to, ptrdiff_t to_step, int64_t count,
                 size_t bytes) {
  visit_copier(bytes, [=](auto copy) { copy_stepping(copy, from, from_step, to, to_step, count); });
}

template <typename Index>
void take_pieces(const char* from, std::span<const Index> places, size_t bytes, char* to) {
  visit_copier(bytes, [=](auto copy) { copy_placed(copy, from, places, to); });
}

template void take_pieces(const char*, std::span<const uint8_t>, size_t, char*);
template void take_pieces(const char*, std::span<const uint16_t>, size_t, char*);
template void take_pieces(const char*, std::span<const uint32_t>, size_t, char*);
template void take_pieces(const char*, std::span<const uint64_t>, size_t, char*);

void repeat_pieces(const char* from, std::span<const int64_t> counts, size_t bytes,
                   std::span<char> to) {
  if (bytes == 1) return repeat_items<uint8_t>(from, counts, to);
  if (bytes == 2) return repeat_items<uint16_t>(from, counts, to);
  if (bytes == 4) return repeat_items<uint32_t>(from, counts, to);
  if (bytes == 8) return repeat_items<uint64_t>(from, counts, to);
  visit_copier(bytes, [&](auto copy) {
    char* next = to.data();
    for (const int64_t count : counts) {
      for (int64_t left = count; left > 0; --left, next += copy.bytes) copy(next, from);
      from += copy.bytes;
    }
  });
}

}  // namespace feedline
