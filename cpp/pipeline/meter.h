// What each stage of an iteration has done so far.
//
// A thread works for one meter at a time. When it turns to another, it reads the kernel's coarse
// clock, which costs a few nanoseconds and ticks every few milliseconds. So busy times are sampled,
// as a profiler's are, and even a stage that is pulled for each element can afford them.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <vector>

#include "base/not_copyable.h"

namespace feedline {

class Meters;

// Any thread may use it. Stages that are started inside a function share their caller's.
struct alignas(64) Meter {
  explicit Meter(Meters& all) : meters(all) {}

  // The one that this thread works for, or null.
  static Meter* current();

  void add_bytes(int64_t change);

  Meters& meters;
  std::atomic<int64_t> elements = 0;
  std::atomic<int64_t> busy_nanoseconds = 0;
  std::atomic<int64_t> bytes = 0;
  std::atomic<int64_t> peak_bytes = 0;
};

// The meters of one iteration, by the numbers that its plan gives them. It outlives the stages.
class Meters {
 public:
  struct Reading {
    int64_t elements;
    int64_t busy_nanoseconds;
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
  Meter* previous_;
  bool switched_;
};

}  // namespace feedline
