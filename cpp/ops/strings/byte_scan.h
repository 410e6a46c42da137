// Passes over the bytes of a text, a vector at a time. None reads outside the text.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

namespace feedline {

bool is_ascii(std::string_view text);

inline char in_case(char byte, bool upper) {
  const bool changes = static_cast<uint8_t>(byte - (upper ? 'a' : 'A')) < 26;
  return static_cast<char>(byte ^ changes << 5);
}

// Copies `text` with its ASCII letters in one case.
void change_ascii_case(std::string_view text, bool upper, char* to);

// *Marks* have a bit for each byte of a text, lowest first, and then at least one that is clear.
inline size_t mark_words(std::string_view text) { return text.size() / 64 + 1; }

class ByteSet {
 public:
  ByteSet() = default;
  explicit ByteSet(std::string_view bytes) {
    for (const char byte : bytes) add(static_cast<uint8_t>(byte));
  }

  void add(uint8_t byte) {
    members_[byte] = true;
    rows_[byte / 128 * 16 + byte % 16] |= 1 << (byte / 16 % 8);
  }
  ByteSet complement() const {
    ByteSet others = *this;
    for (bool& member : others.members_) member = !member;
    for (uint8_t& row : others.rows_) row = ~row;
    return others;
  }

  bool contains(char byte) const { return members_[static_cast<uint8_t>(byte)]; }
  // Writes the marks of the bytes that are in the set.
  void mark(std::string_view text, uint64_t* marks) const;

 private:
  std::array<bool, 256> members_{};
  // The same as two tables for vectors: the low half of a byte picks a row, and the high half a
  // bit.
  std::array<uint8_t, 32> rows_{};
};

// Calls `visit(place)` for each marked byte.
template <typename Visit>
void for_each_mark(std::span<const uint64_t> marks, const Visit& visit) {
  for (size_t word = 0; word < marks.size(); ++word) {
    for (uint64_t bits = marks[word]; bits != 0; bits &= bits - 1) {
      visit(64 * word + std::countr_zero(bits));
    }
  }
}

// Calls `visit(start, end)` for each run of marked bytes.
template <typename Visit>
void for_each_run(std::span<const uint64_t> marks, const Visit& visit) {
  size_t open = 0;  // Where the run starts that goes on from the last word.
  uint64_t carry = 0;
  for (size_t word = 0; word < marks.size(); ++word) {
    const uint64_t before = marks[word] << 1 | carry;
    uint64_t starts = marks[word] & ~before;
    uint64_t ends = ~marks[word] & before;
    const auto take_lowest = [word](uint64_t& bits) -> size_t {
      const size_t place = 64 * word + __builtin_ctzll(bits);
      bits &= bits - 1;
      return place;
    };
    if (carry != 0 && ends != 0) visit(open, take_lowest(ends));
    while (ends != 0) visit(take_lowest(starts), take_lowest(ends));
    if (starts != 0) open = take_lowest(starts);
    carry = marks[word] >> 63;
  }
}

inline int64_t count_marks(std::span<const uint64_t> marks) {
  int64_t count = 0;
  for (const uint64_t bits : marks) count += std::popcount(bits);
  return count;
}

inline int64_t count_runs(std::span<const uint64_t> marks) {
  int64_t count = 0;
  uint64_t carry = 0;
  for (const uint64_t bits : marks) {
    count += std::popcount(bits & ~(bits << 1 | carry));
    carry = bits >> 63;
  }
  return count;
}

}  // namespace feedline
