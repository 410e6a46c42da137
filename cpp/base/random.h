// Counter-based random numbers: a value depends on its seed and its position, never on a thread.
#pragma once

#include <array>
#include <cstdint>

namespace feedline {

// Derives a well-spread key from a parent key and a number.
constexpr uint64_t derive_key(uint64_t parent, uint64_t number) {
  uint64_t key = parent + (number + 1) * 0x9E3779B97F4A7C15;
  key = (key ^ (key >> 30)) * 0xBF58476D1CE4E5B9;
  key = (key ^ (key >> 27)) * 0x94D049BB133111EB;
  return key ^ (key >> 31);
}

// What an element's random draws depend on, besides their seeds.
struct Key {
  constexpr Key(uint64_t element = 0, uint64_t call = 0) : element(element), call(call) {}

  // Operations that were given a seed draw from the call's number, so that they agree across
  // datasets. The others draw from the element.
  constexpr uint64_t for_draw(bool seeded) const { return seeded && call != 0 ? call : element; }
  // For one iteration of a loop.
  constexpr Key in_loop(uint64_t iteration) const {
    return {derive_key(element, iteration), call != 0 ? derive_key(call, iteration) : 0};
  }

  uint64_t element;  // From its place in its source, and the epoch.
  uint64_t call;     // From its place at the last "number" stage, or 0 if it has passed none.
};

// For an element that is made of another.
constexpr uint64_t derive_key(Key parent, uint64_t number) {
  return derive_key(parent.element, number);
}

// Philox 4x32-10, with key and counter laid out as TensorFlow lays them out.
class Philox {
 public:
  Philox(uint64_t key, uint64_t stream, uint64_t first_block = 0)
      : key_(key), stream_(stream), block_(first_block) {}

  uint32_t next() {
    if (used_ == words_.size()) {
      words_ = block(block_++);
      used_ = 0;
    }
    return words_[used_++];
  }

  std::array<uint32_t, 4> block(uint64_t index) const {
    std::array<uint32_t, 4> words = {low(index), high(index), low(stream_), high(stream_)};
    uint32_t key0 = low(key_);
    uint32_t key1 = high(key_);
    for (int round = 0; round < 10; ++round) {
      const uint64_t p = uint64_t{0xD2511F53} * words[0];
      const uint64_t q = uint64_t{0xCD9E8D57} * words[2];
      words = {high(q) ^ words[1] ^ key0, low(q), high(p) ^ words[3] ^ key1, low(p)};
      key0 += 0x9E3779B9;
      key1 += 0xBB67AE85;
    }
    return words;
  }

  // The generator that TensorFlow derives from this one for an epoch that is shuffled anew.
  Philox for_epoch(uint64_t epoch) const {
    const std::array<uint32_t, 4> words = block(epoch / 2);
    return {words[epoch % 2 * 2], words[epoch % 2 * 2 + 1]};
  }

 private:
  static uint32_t low(uint64_t value) { return static_cast<uint32_t>(value); }
  static uint32_t high(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

  uint64_t key_;
  uint64_t stream_;
  uint64_t block_;
  std::array<uint32_t, 4> words_{};
  size_t used_ = 4;
};

}  // namespace feedline
