// What each stage of an iteration has done so far.
// A thread works for one meter at a time, and its time is sampled: see ops/timing.h.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "base/not_copyable.h"
#include "ops/timing.h"

namespace feedline {

class Meters;

// Any thread may use it. Stages that are started inside a function share their caller's.
struct alignas(64) Meter final : TimeAccount {
  explicit Meter(Meters& all) : meters(all) {}

  // The one that this thread works for, or null.
  static Meter* current();

  void add_bytes(int64_t change);
  void add_time(Site site, int64_t nanoseconds) override;

  Meters& meters;
  std::atomic<int64_t> elements = 0;
  std::atomic<int64_t> bytes = 0;
  std::atomic<int64_t> peak_bytes = 0;
  mutable std::mutex times_mutex;
  std::map<Site, int64_t> nanoseconds_at;
};

// The meters of one iteration, by the numbers that its plan gives them. It outlives the stages.
class Meters {
 public:
  struct Reading {
    int64_t elements;
    std::map<Site, int64_t> nanoseconds_at;
    int64_t peak_bytes;
  };

  Meter& operator[](size_t number);
  std::vector<Reading> read() const;

 private:
  mutable std::mutex mutex_;
  std::deque<Meter> meters_;
};

// While it lives, this thread's time goes to `meter`, or with null to none.
class Charging : NotCopyable {
 public:
  explicit Charging(Meter* meter);
  ~Charging();

  // Whether the thread was working for another meter before.
  bool switched() const { return switched_; }

 private:
  Activity previous_;
  bool switched_;
};

}  // namespace feedline
