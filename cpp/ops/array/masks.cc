#include "ops/array/masks.h"

#include <bit>

#include "base/bytes.h"

namespace feedline {
namespace {

// For each byte, the places of its set bits.
constexpr auto kPlacesOfBits = [] {
  std::array<std::array<uint16_t, 8>, 256> table{};
  for (size_t bits = 0; bits < table.size(); ++bits) {
    size_t found = 0;
    for (uint16_t bit = 0; bit < 8; ++bit) {
      if ((bits >> bit & 1) != 0) table[bits][found++] = bit;
    }
  }
  return table;
}();

// A bit for each byte of `word` that is not zero.
unsigned true_bits(uint64_t word) {
  constexpr uint64_t kLow = 0x7f7f7f7f7f7f7f7f;
  const uint64_t highest_bits = (((word & kLow) + kLow) | word) & ~kLow;
  return highest_bits * 0x0002040810204081 >> 56;
}

}  // namespace

int64_t count_true(std::span<const uint8_t> flags) {
  constexpr size_t kBlock = 240;  // Its count fits a byte, so a vector counts as many as it holds.
  int64_t total = 0;
  for (size_t first = 0; first < flags.size(); first += kBlock) {
    uint8_t count = 0;
    for (const uint8_t flag : flags.subspan(first, std::min(kBlock, flags.size() - first))) {
      count += flag != 0 ? 1 : 0;
    }
    total += count;
  }
  return total;
}

size_t find_true(std::span<const uint8_t> flags, uint16_t* places) {
  constexpr uint64_t kEachOfFour = 0x0001000100010001;
  size_t found = 0;
  size_t at = 0;
  const auto note_eight = [&] {
    const unsigned bits = true_bits(load<uint64_t>(&flags[at]));
    const uint16_t* const own = kPlacesOfBits[bits].data();
    store(places + found, load<uint64_t>(own) + at * kEachOfFour);
    store(places + found + 4, load<uint64_t>(own + 4) + at * kEachOfFour);
    found += std::popcount(bits);
    at += 8;
  };
  // Masks often have long false runs, as over padding.
  while (at + 32 <= flags.size()) {
    const auto words = load<std::array<uint64_t, 4>>(&flags[at]);
    if ((words[0] | words[1] | words[2] | words[3]) == 0) {
      at += 32;
    } else {
      for (size_t word = 0; word < words.size(); ++word) note_eight();
    }
  }
  while (at + 8 <= flags.size()) note_eight();
  for (; at < flags.size(); ++at) {
    places[found] = static_cast<uint16_t>(at);
    found += flags[at] != 0 ? 1 : 0;
  }
  return found;
}

}  // namespace feedline
