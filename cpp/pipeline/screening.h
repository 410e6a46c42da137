// Decides whether a filter's elements go through its screen first. Any thread may use it.
//
// A screen does only the work that the verdict needs or that can fail, and the whole function then
// runs on what it has kept. Both ways give the same elements and errors, but which is faster
// depends on the data. So they are timed, in rounds of a few milliseconds.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>

namespace feedline {

class Screening {
 public:
  // Some elements' way through the filter.
  struct Tally {
    int64_t elements = 0;
    int64_t kept = 0;
    std::chrono::nanoseconds time{};
  };

  bool is_on() const { return is_on_.load(std::memory_order_relaxed); }
  void note(bool screened, const Tally& tally);

 private:
  void end_round();

  std::atomic<bool> is_on_ = false;
  std::mutex mutex_;
  Tally round_;
  int64_t rounds_ = 0;
  std::array<double, 2> cost_{};  // Of an element without the screen, and with it. 0 if unknown.
};

}  // namespace feedline
