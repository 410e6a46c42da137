// Counting and finding the true flags of a mask, without a branch for each.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace feedline {

int64_t count_true(std::span<const uint8_t> flags);

inline constexpr size_t kFlagsAtOnce = 4096;

// Writes the places of the true ones among at most kFlagsAtOnce flags, and returns their number.
// `places` has room for all of them.
size_t find_true(std::span<const uint8_t> flags, uint16_t* places);

// Calls `visit(first, places)` for each stretch of flags that has true ones. The places count from
// the stretch's first flag.
template <typename Visitor>
void visit_true(std::span<const uint8_t> flags, const Visitor& visit) {
  std::array<uint16_t, kFlagsAtOnce> places;
  for (size_t first = 0; first < flags.size(); first += kFlagsAtOnce) {
    const size_t count = std::min(kFlagsAtOnce, flags.size() - first);
    const size_t found = find_true(flags.subspan(first, count), places.data());
    if (found > 0) visit(first, std::span<const uint16_t>(places.data(), found));
  }
}

}  // namespace feedline
