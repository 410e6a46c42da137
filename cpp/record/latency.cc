#include "record/latency.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <mutex>
#include <utility>

#include "base/fork.h"

namespace feedline {
namespace {

class RecentReading {
 public:
  void note_latency(double seconds) {
    const std::lock_guard lock(mutex_);
    latencies_[count_++ % latencies_.size()] = seconds;
    // The shortest, since the others include waits behind our own requests.
    const size_t known = std::min(count_, latencies_.size());
    latency_ = *std::min_element(latencies_.data(), latencies_.data() + known);
    last_reply_ = Clock::now();
  }

  // Returns the peak.
  uint64_t add(uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    const Clock::time_point before = std::exchange(time_, Clock::now());
    // Without replies, what is read does not come from a store.
    if (latency_ <= 0 || time_ - last_reply_ > kMemory) {
      bytes_ = peak_ = 0;
      return 0;
    }
    const Seconds passed = time_ - before;
    bytes_ = bytes_ * std::exp(-passed.count() / latency_) + static_cast<double>(bytes);
    peak_ = std::max(peak_ * std::exp(-passed / kMemory), bytes_);
    return static_cast<uint64_t>(peak_);
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  // A reader that is kept waiting reads in bursts, and only those show how fast it can.
  static constexpr Seconds kMemory{2};

  std::mutex mutex_;
  std::array<double, 64> latencies_{};
  size_t count_ = 0;
  double latency_ = 0;
  double bytes_ = 0;  // All that have been read, each fading with its age.
  double peak_ = 0;
  Clock::time_point last_reply_;
  Clock::time_point time_;
};

}  // namespace

void note_latency(double seconds) { per_process<RecentReading>().note_latency(seconds); }

void note_bytes_read(uint64_t count) { per_process<RecentReading>().add(count); }

uint64_t bytes_per_latency() { return per_process<RecentReading>().add(0); }

}  // namespace feedline
