// A loop over the few channels of a pixel vectorises only if the compiler knows how many there are.
#pragma once

#include <cstdint>
#include <type_traits>

namespace feedline {

// Calls `loop(length)`, where a length of 2, 3 or 4 is a constant.
template <typename Loop>
void with_short_length(int64_t length, const Loop& loop) {
  switch (length) {
    case 2:
      return loop(std::integral_constant<int64_t, 2>());
    case 3:
      return loop(std::integral_constant<int64_t, 3>());
    case 4:
      return loop(std::integral_constant<int64_t, 4>());
    default:
      return loop(length);
  }
}

}  // namespace feedline
