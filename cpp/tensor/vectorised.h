// Compiles a plain loop a second time for wider vectors, and picks the one that this CPU runs.
#pragma once

#include "base/cpu.h"

namespace feedline {

#if defined(__x86_64__)
template <auto kLoop, typename... Arguments>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(Arguments... arguments) {
  kLoop(arguments...);
}
#endif

template <auto kLoop>
decltype(kLoop) vectorised() {
#if defined(__x86_64__)
  if (cpu_features().avx2) {
    return []<typename... Arguments>(void (*)(Arguments...)) {
      return &with_avx2<kLoop, Arguments...>;
    }(kLoop);
  }
#endif
  return kLoop;
}

}  // namespace feedline
