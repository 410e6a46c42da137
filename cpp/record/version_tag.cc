#include "record/version_tag.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/bytes.h"

namespace feedline {
namespace {

// BLAKE2b, as RFC 7693 defines it.
using HashState = std::array<uint64_t, 8>;
constexpr size_t kHashBlock = 128;
constexpr uint64_t kDigestSize = 7;
constexpr HashState kHashStart = {0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B,
                                  0xA54FF53A5F1D36F1, 0x510E527FADE682D1, 0x9B05688C2B3E6C1F,
                                  0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179};
// For each round, the order of the block's words, with one in each hexadecimal digit.
constexpr std::array<uint64_t, 10> kWordOrders = {
    0x0123456789ABCDEF, 0xEA489FD61C02B753, 0xB8C052FDAE367194, 0x7931DCBE265A40F8,
    0x905724AFE1BC683D, 0x2C6A0B834D75FE19, 0xC51FED4A0763928B, 0xDB7EC13950F4862A,
    0x6FE9B308C2D714A5, 0xA2847615FB9E3CD0};

void hash_block(HashState& state, std::string_view block, uint64_t total, bool is_last) {
  std::array<uint64_t, 16> words{};
  copy_bytes(reinterpret_cast<char*>(words.data()), block.data(), block.size());
  std::array<uint64_t, 16> work{};
  std::copy(kHashStart.begin(), kHashStart.end(),
            std::copy(state.begin(), state.end(), work.begin()));
  work[12] ^= total;
  if (is_last) work[14] = ~work[14];
  for (size_t round = 0; round < 12; ++round) {
    uint64_t order = kWordOrders[round % kWordOrders.size()];
    for (size_t step = 0; step < 8; ++step) {
      // Four columns, and then four diagonals.
      const auto in_row = [&](size_t row) -> uint64_t& {
        return work[4 * row + (step + step / 4 * row) % 4];
      };
      uint64_t &a = in_row(0), &b = in_row(1), &c = in_row(2), &d = in_row(3);
      for (const auto& [first, second] : {std::pair{32, 24}, std::pair{16, 63}}) {
        order = std::rotl(order, 4);
        a += b + words[order % 16];
        d = std::rotr(d ^ a, first);
        c += d;
        b = std::rotr(b ^ c, second);
      }
    }
  }
  for (size_t at = 0; at < state.size(); ++at) state[at] ^= work[at] ^ work[at + 8];
}

int64_t digest_of(std::string_view text) {
  HashState state = kHashStart;
  state[0] ^= 0x01010000 | kDigestSize;
  for (size_t at = 0; at < text.size(); at += kHashBlock) {
    const size_t end = std::min(at + kHashBlock, text.size());
    hash_block(state, text.substr(at, kHashBlock), end, end == text.size());
  }
  return static_cast<int64_t>(state[0] % (uint64_t{1} << (8 * kDigestSize)));
}

}  // namespace

FileFacts hosted_version(uint64_t size, std::string_view mark, bool is_gzipped) {
  if (size == 0) return {};
  return {size, (mark.empty() ? 0 : digest_of(mark)) | (is_gzipped ? kGzippedTag : 0)};
}

}  // namespace feedline
