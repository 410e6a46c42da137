#include "example/key_table.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "base/random.h"

namespace feedline {

KeyTable::KeyTable(const std::vector<std::string>& keys) : entries_(1), keys_(1) {
  entries_[0].size = UINT64_MAX;  // Equal to no key.
  std::unordered_set<std::string_view> seen;
  for (const std::string& key : keys) {
    if (!seen.insert(key).second) continue;
    entries_.push_back(summarise(key));
    keys_.push_back(key);
  }
  const size_t buckets = std::bit_ceil(entries_.size() * 16);
  shift_ = 64 - std::countr_zero(buckets);
  buckets_.resize(buckets + entries_.size());

  // A collision is a mispredicted branch in every record, so a few tries for none are worth it.
  uint64_t best_seed = 0;
  size_t fewest = SIZE_MAX;
  for (uint64_t seed = 0; seed < 32 && fewest > 0; ++seed) {
    const size_t collisions = fill_buckets(seed);
    if (collisions < fewest) best_seed = seed;
    fewest = std::min(fewest, collisions);
  }
  fill_buckets(best_seed);
}

size_t KeyTable::fill_buckets(uint64_t seed) {
  low_factor_ = derive_key(seed, 0) | 1;
  high_factor_ = derive_key(seed, 1) | 1;
  std::fill(buckets_.begin(), buckets_.end(), 0);
  size_t collisions = 0;
  for (uint32_t slot = 1; slot < entries_.size(); ++slot) {
    size_t bucket = bucket_of(entries_[slot].low, entries_[slot].high);
    for (; buckets_[bucket] != 0; ++bucket) ++collisions;
    buckets_[bucket] = slot;
  }
  return collisions;
}

KeyTable::Entry KeyTable::summarise(std::string_view key) {
  if (key.size() <= kShortKey) {
    // Loads that overlap, since a copy of unknown length would stall the loads after it.
    const auto word = [](const char* bytes, size_t size) -> uint64_t {
      if (size >= 8) return load<uint64_t>(bytes);
      if (size >= 4) {
        return load<uint32_t>(bytes) | uint64_t{load<uint32_t>(bytes + size - 4)} << 8 * (size - 4);
      }
      uint64_t value = 0;
      for (size_t at = 0; at < size; ++at) value |= uint64_t{load<uint8_t>(bytes + at)} << 8 * at;
      return value;
    };
    const uint64_t high = key.size() > 8 ? word(key.data() + 8, key.size() - 8) : 0;
    return {word(key.data(), key.size()), high, key.size()};
  }
  uint64_t digest = 0;
  for (size_t offset = 0; offset + 8 < key.size(); offset += 8) {
    digest = (std::rotl(digest, 29) ^ load<uint64_t>(key.data() + offset)) * 0x9E3779B97F4A7C15;
  }
  return {digest, load<uint64_t>(key.data() + key.size() - 8), key.size()};
}

uint32_t KeyTable::find(std::string_view key) const {
  const Entry wanted = summarise(key);
  for (size_t bucket = bucket_of(wanted.low, wanted.high);; ++bucket) {
    const uint32_t slot = buckets_[bucket];
    if (slot == 0) return 0;
    const Entry& entry = entries_[slot];
    if (entry.low == wanted.low && entry.high == wanted.high && entry.size == wanted.size &&
        (key.size() <= kShortKey || keys_[slot] == key)) {
      return slot;
    }
  }
}

}  // namespace feedline
