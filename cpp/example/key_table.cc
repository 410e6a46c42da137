#include "example/key_table.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "base/random.h"
#include "base/short_bytes.h"

namespace feedline {

KeyTable::KeyTable(const std::vector<std::string>& keys) : keys_(1) {
  std::unordered_set<std::string_view> seen;
  for (const std::string& key : keys) {
    if (seen.insert(key).second) keys_.push_back(key);
  }
  // Sparse, for few collisions, but less so where the table would outgrow the cache.
  const size_t homes = std::bit_ceil(keys_.size() * (keys_.size() <= 1024 ? 16 : 4));
  shift_ = 64 - std::countr_zero(homes);
  buckets_.resize(homes + keys_.size());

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
  std::fill(buckets_.begin(), buckets_.end(), Bucket{});
  size_t collisions = 0;
  for (uint32_t slot = 1; slot < keys_.size(); ++slot) {
    Bucket filled = summarise(keys_[slot]);
    filled.slot = slot;
    size_t place = home_of(filled.low, filled.high);
    for (; buckets_[place].slot != 0; ++place) ++collisions;
    buckets_[place] = filled;
  }
  return collisions;
}

KeyTable::Bucket KeyTable::summarise(std::string_view key) {
  if (key.size() <= kShortKey) {
    const auto word = [](const char* bytes, size_t size) {
      return load_short(bytes, std::min<size_t>(size, 8));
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
  const Bucket wanted = summarise(key);
  const Bucket* bucket = &buckets_[home_of(wanted.low, wanted.high)];
  for (; bucket->slot != 0; ++bucket) {
    if (bucket->low == wanted.low && bucket->high == wanted.high && bucket->size == wanted.size &&
        (key.size() <= kShortKey || keys_[bucket->slot] == key)) {
      break;
    }
  }
  return bucket->slot;
}

}  // namespace feedline
