#include "ops/strings/hashes.h"

#include <farmhash.h>

#include <array>
#include <bit>

#include "base/short_bytes.h"
#include "ops/strings/items.h"

namespace feedline {
namespace {

constexpr uint64_t kMurmurFactor = 0xC6A4A7935BD1E995;

uint64_t shift_mixed(uint64_t bits) { return bits ^ bits >> 47; }
uint64_t murmur_step(uint64_t hash, uint64_t word) {
  return (hash ^ shift_mixed(word * kMurmurFactor) * kMurmurFactor) * kMurmurFactor;
}
uint64_t murmur_finish(uint64_t hash) { return shift_mixed(shift_mixed(hash) * kMurmurFactor); }

// Calls `visit` with each whole word of `bytes`, and returns the bytes after them as another.
template <typename Visit>
uint64_t for_each_word(std::string_view bytes, const Visit& visit) {
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) visit(load<uint64_t>(bytes.data()));
  return load_short(bytes.data(), bytes.size());
}

// MurmurHash64A.
uint64_t murmur_hash(std::string_view bytes) {
  constexpr uint64_t kSeed = 0xDECAFCAFFE;
  uint64_t hash = kSeed ^ bytes.size() * kMurmurFactor;
  const uint64_t rest =
      for_each_word(bytes, [&](uint64_t word) { hash = murmur_step(hash, word); });
  return murmur_finish(bytes.size() % 8 == 0 ? hash : (hash ^ rest) * kMurmurFactor);
}

// SipHash-2-4.
uint64_t sip_hash(std::string_view bytes, uint64_t key0, uint64_t key1) {
  std::array<uint64_t, 4> v = {key0 ^ 0x736F6D6570736575, key1 ^ 0x646F72616E646F6D,
                               key0 ^ 0x6C7967656E657261, key1 ^ 0x7465646279746573};
  const auto mix = [](uint64_t& sum, uint64_t& other, int turn) {
    sum += other;
    other = std::rotl(other, turn) ^ sum;
  };
  const auto rounds = [&](int count) {
    for (; count > 0; --count) {
      mix(v[0], v[1], 13);
      mix(v[2], v[3], 16);
      v[0] = std::rotl(v[0], 32);
      mix(v[0], v[3], 21);
      mix(v[2], v[1], 17);
      v[2] = std::rotl(v[2], 32);
    }
  };
  const auto absorb = [&](uint64_t word) {
    v[3] ^= word;
    rounds(2);
    v[0] ^= word;
  };
  absorb(for_each_word(bytes, absorb) | uint64_t{bytes.size()} << 56);
  v[2] ^= 0xFF;
  rounds(4);
  return v[0] ^ v[1] ^ v[2] ^ v[3];
}

template <typename Hash>
Kernel buckets_by(const Attr& attrs, Hash hash) {
  const int64_t buckets = attrs["buckets"].integer();
  if (buckets < 1) invalid("num_buckets must be at least 1, not ", buckets, ".");
  return [buckets, hash](const Call& call) -> Columns {
    return {map_items(call[0], DType::kInt64, [&](std::string_view text) {
      return static_cast<int64_t>(hash(text) % static_cast<uint64_t>(buckets));
    })};
  };
}

Kernel make_farm_bucket(const Attr& attrs) {
  return buckets_by(
      attrs, [](std::string_view text) { return util::Fingerprint64(text.data(), text.size()); });
}

Kernel make_murmur_bucket(const Attr& attrs) {
  return buckets_by(attrs, [](std::string_view text) { return murmur_hash(text); });
}

Kernel make_sip_bucket(const Attr& attrs) {
  return buckets_by(attrs, [key = attrs["key"].integers()](std::string_view text) {
    return sip_hash(text, key.at(0), key.at(1));
  });
}

const Registration kFarmBucket("hash_bucket", make_farm_bucket, {Layout::kAny});
const Registration kMurmurBucket("murmur_bucket", make_murmur_bucket, {Layout::kAny});
const Registration kSipBucket("sip_bucket", make_sip_bucket, {Layout::kAny});

}  // namespace

uint64_t chain_hashes(uint64_t first, uint64_t second) {
  return murmur_finish(murmur_step(first ^ kMurmurFactor, second));
}

}  // namespace feedline
