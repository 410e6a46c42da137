#include "ops/array/sorter.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "ops/array/masks.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

constexpr size_t kMostRanked = 64;
// Loops over keys are padded to whole blocks, so that they are vectorised without a remainder.
constexpr size_t kKeyBlock = 8;

// A key's rank is the number of keys that come before it. For few keys, counting them is quickest.
template <typename SortKey>
void order_by_rank(std::span<const SortKey> keys, SortKey* places) {
  std::array<SortKey, kMostRanked> padded;
  const size_t count = (keys.size() + kKeyBlock - 1) / kKeyBlock * kKeyBlock;
  std::fill(std::copy(keys.begin(), keys.end(), padded.begin()), padded.begin() + count,
            ~SortKey{0});
  for (SortKey at = 0; at < keys.size(); ++at) {
    const SortKey key = padded[at];
    SortKey rank = 0;
    for (SortKey other = 0; other < static_cast<SortKey>(count); ++other) {
      rank += SortKey{padded[other] < key} | (SortKey{padded[other] == key} & SortKey{other < at});
    }
    places[rank] = at;
  }
}

// The lowest of every `lowest.size()`th key, from each start.
template <typename SortKey>
void lowest_of_combs(std::span<const SortKey> keys, std::span<SortKey> lowest) {
  std::fill(lowest.begin(), lowest.end(), ~SortKey{0});
  SortKey* __restrict const to = lowest.data();
  for (size_t first = 0; first + lowest.size() <= keys.size(); first += lowest.size()) {
    for (size_t at = 0; at < lowest.size(); ++at) to[at] = std::min(to[at], keys[first + at]);
  }
}

template <typename SortKey>
void flag_up_to(std::span<const SortKey> keys, SortKey bound, uint8_t* __restrict flags) {
  for (size_t at = 0; at < keys.size(); ++at) flags[at] = keys[at] <= bound ? 1 : 0;
}

size_t comb_count(size_t wanted) { return (2 * wanted + kKeyBlock - 1) / kKeyBlock * kKeyBlock; }

}  // namespace

template <typename SortKey>
std::span<const SortKey> Sorter<SortKey>::lowest(std::span<const SortKey> keys, size_t count) {
  if (count == 0 || 4 * comb_count(count) > keys.size()) return order(keys).first(count);
  // Few are wanted, so only the keys up to a bound are sorted.
  const std::span<uint8_t> flags = flags_.take(keys.size());
  vectorised<flag_up_to<SortKey>>()(keys, bound_on_lowest(keys, count), flags.data());
  const std::span<SortKey> candidates = candidates_.take(count_true(flags));
  const std::span<SortKey> places = candidate_places_.take(candidates.size());
  size_t found = 0;
  visit_true(flags, [&](size_t first, std::span<const uint16_t> offsets) {
    for (const uint16_t offset : offsets) {
      places[found] = static_cast<SortKey>(first + offset);
      candidates[found++] = keys[first + offset];
    }
  });
  const std::span<SortKey> chosen = order(candidates).first(count);
  for (SortKey& place : chosen) place = places[place];
  return chosen;
}

// A key that at least `count` keys do not exceed, and usually few more.
template <typename SortKey>
SortKey Sorter<SortKey>::bound_on_lowest(std::span<const SortKey> keys, size_t count) {
  const std::span<SortKey> minima = candidates_.take(comb_count(count));
  vectorised<lowest_of_combs<SortKey>>()(keys, minima);
  return minima[order(minima)[count - 1]];
}

template <typename SortKey>
std::span<SortKey> Sorter<SortKey>::order(std::span<const SortKey> keys) {
  const std::span<SortKey> places = order_.take(keys.size());
  if (keys.size() <= kMostRanked) {
    vectorised<order_by_rank<SortKey>>()(keys, places.data());
  } else if (std::is_sorted(keys.begin(), keys.end())) {
    std::iota(places.begin(), places.end(), SortKey{0});
  } else {
    order_by_digits(keys, places);
  }
  return places;
}

// A radix sort, from the lowest digit, over only the bits in which the keys can differ.
template <typename SortKey>
void Sorter<SortKey>::order_by_digits(std::span<const SortKey> keys, std::span<SortKey> places) {
  SortKey low = keys[0];
  SortKey high = keys[0];
  for (const SortKey key : keys) {
    low = std::min(low, key);
    high = std::max(high, key);
  }
  constexpr int kMostDigitBits = 11;
  const auto bits = static_cast<int>(std::bit_width(SortKey{high - low}));
  const int widest = std::min(static_cast<int>(std::bit_width(keys.size())), kMostDigitBits);
  const int passes = (bits + widest - 1) / widest;
  const int digit_bits = (bits + passes - 1) / passes;
  const SortKey mask = (SortKey{1} << digit_bits) - 1;

  const std::span<Entry> both = entries_.take(2 * keys.size());
  std::span<Entry> from = both.first(keys.size());
  std::span<Entry> to = both.last(keys.size());
  for (size_t at = 0; at < keys.size(); ++at) from[at] = {keys[at] - low, static_cast<SortKey>(at)};
  std::array<SortKey, size_t{1} << kMostDigitBits> starts;
  for (int shift = 0; shift < bits; shift += digit_bits) {
    std::fill_n(starts.begin(), mask + 1, 0);
    for (const Entry& entry : from) ++starts[entry.key >> shift & mask];
    std::exclusive_scan(starts.begin(), starts.begin() + mask + 1, starts.begin(), SortKey{0});
    for (const Entry entry : from) to[starts[entry.key >> shift & mask]++] = entry;
    std::swap(from, to);
  }
  for (size_t at = 0; at < keys.size(); ++at) places[at] = from[at].place;
}

template class Sorter<uint32_t>;
template class Sorter<uint64_t>;

}  // namespace feedline
