#include "ops/math/philox_simd.h"

#include "base/bytes.h"
#include "base/random.h"
#include "base/simd.h"

#define HWY_TARGET_INCLUDE "ops/math/philox_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr uint32_t kFactors[] = {0xD2511F53, 0xCD9E8D57};
constexpr uint64_t kKeySteps[] = {0x9E3779B9, 0xBB67AE85};

// A lane for each block. Its word is in the low half, and the high half is ignored.
constexpr hn::ScalableTag<uint64_t> kBlocks;
using Words = hn::Vec<decltype(kBlocks)>;

struct Counters {
  Counters(uint64_t stream, uint64_t first_block)
      : a(hn::Add(hn::Set(kBlocks, first_block), hn::Iota(kBlocks, 0))),
        b(hn::ShiftRight<32>(a)),
        c(hn::Set(kBlocks, stream)),
        d(hn::ShiftRight<32>(c)) {}

  void mix(Words key0, Words key1) {
    const hn::Repartition<uint32_t, decltype(kBlocks)> halves;
    const Words p = hn::MulEven(hn::BitCast(halves, a), hn::Set(halves, kFactors[0]));
    const Words q = hn::MulEven(hn::BitCast(halves, c), hn::Set(halves, kFactors[1]));
    a = hn::Xor(hn::ShiftRight<32>(q), hn::Xor(b, key0));
    c = hn::Xor(hn::ShiftRight<32>(p), hn::Xor(d, key1));
    b = q;
    d = p;
  }

  void store(char* to) const {
    const Words low = hn::Set(kBlocks, 0xFFFFFFFF);
    hn::StoreInterleaved2(hn::OrAnd(hn::ShiftLeft<32>(b), a, low),
                          hn::OrAnd(hn::ShiftLeft<32>(d), c, low), kBlocks,
                          reinterpret_cast<uint64_t*>(to));
  }

  Words a, b, c, d;
};

// Returns how many blocks it wrote, which leaves fewer than fill its vectors.
size_t whole_vectors(uint64_t key, uint64_t stream, uint64_t first_block, size_t count, char* to) {
  const size_t lanes = hn::Lanes(kBlocks);
  size_t done = 0;
  // Three at once, since each round has to wait for its multiplications.
  for (; done + 3 * lanes <= count; done += 3 * lanes) {
    Counters first(stream, first_block + done);
    Counters second(stream, first_block + done + lanes);
    Counters third(stream, first_block + done + 2 * lanes);
    for (uint32_t round = 0; round < 10; ++round) {
      const Words key0 = hn::Set(kBlocks, key + round * kKeySteps[0]);
      const Words key1 = hn::Set(kBlocks, (key >> 32) + round * kKeySteps[1]);
      first.mix(key0, key1);
      second.mix(key0, key1);
      third.mix(key0, key1);
    }
    first.store(to + 16 * done);
    second.store(to + 16 * (done + lanes));
    third.store(to + 16 * (done + 2 * lanes));
  }
  return done;
}

}  // namespace feedline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void feedline::philox_blocks(uint64_t key, uint64_t stream, uint64_t first_block, size_t count,
                             void* to) {
  char* bytes = static_cast<char*>(to);
  const Philox generator(key, stream);
  size_t done = FEEDLINE_SIMD(whole_vectors)(key, stream, first_block, count, bytes);
  for (; done < count; ++done) store(bytes + 16 * done, generator.block(first_block + done));
}
#endif
