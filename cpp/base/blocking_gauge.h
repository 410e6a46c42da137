// Tells from the last few tasks whether the pool's work blocks, as reading a network mount does.
// Only then are threads beyond the cores of use: otherwise they push each other out of the cache.
#pragma once

#include <algorithm>
#include <chrono>

namespace feedline {

// Not thread-safe.
class BlockingGauge {
 public:
  static constexpr std::chrono::milliseconds kMemory{30};

  void note(std::chrono::nanoseconds took, bool slept) {
    const double weight = std::min(1.0, std::chrono::duration<double>(took) / kMemory);
    share_ += weight * ((slept ? 1 : 0) - share_);
  }

  bool work_blocks() const { return share_ > kBlockingShare; }

 private:
  // Above what the odd wait for a lock comes to.
  static constexpr double kBlockingShare = 0.3;

  double share_ = 1;  // Of the recent tasks' time, that of the ones which slept.
};

}  // namespace feedline
