// The time spent in the parts of a pipeline that only one thread can be in at once. The longest of
// them limits how many cores can be kept busy. Nothing is timed unless a benchmark asks for it.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "base/finally.h"
#include "base/not_copyable.h"

namespace feedline {

// Switches timing on or off, for turns that are made from now on and for all else at once.
void time_serial_parts(bool on);
// The seconds of each part since the last call.
std::map<std::string, double> take_serial_seconds();

inline std::atomic<bool> serial_parts_are_timed{false};

// The system lets one thread at a time map or unmap memory.
inline constexpr std::string_view kAddressSpace = "mapping and unmapping";

// Times something that is short and never sleeps, by the wall clock.
class SerialTimer : NotCopyable {
 public:
  explicit SerialTimer(std::string_view part) : part_(part) {}
  ~SerialTimer() { stop(); }

  void start() {
    if (serial_parts_are_timed.load(std::memory_order_relaxed)) begin();
  }
  void stop() {
    if (since_ != 0) end();
  }

 private:
  void begin();
  void end();

  std::string_view part_;
  int64_t since_ = 0;
};

template <typename Action>
auto timed_as(std::string_view part, const Action& action) {
  SerialTimer timer(part);
  timer.start();
  return action();
}

// A mutex that is timed while it is held.
class TimedMutex {
 public:
  explicit TimedMutex(std::string_view part) : timer_(part) {}

  void lock() {
    mutex_.lock();
    timer_.start();
  }
  void unlock() {
    timer_.stop();
    mutex_.unlock();
  }

  // For its holder to wait on a condition variable: `wait` is given the lock that this needs.
  template <typename Wait>
  void release_for(const Wait& wait) {
    timer_.stop();
    std::unique_lock lock(mutex_, std::adopt_lock);
    const Finally held_again([&] {
      lock.release();
      timer_.start();
    });
    wait(lock);
  }

 private:
  std::mutex mutex_;
  SerialTimer timer_;
};

// Work that threads take turns at, which is timed by their CPU clocks. Turns with one name, such as
// those at a stage's open files, run side by side, so the time is divided among those that exist.
class TimedTurn : NotCopyable {
 public:
  explicit TimedTurn(std::string_view part);
  ~TimedTurn();

  // While it lives, this thread holds the turn.
  class Held : NotCopyable {
   public:
    explicit Held(const TimedTurn& turn);
    ~Held();

   private:
    const TimedTurn& turn_;
    int64_t since_ = 0;
  };

  // While it lives, this thread does work that another would have done if a core had been idle.
  // That is not counted for the turns which it holds already.
  class StandingIn : NotCopyable {
   public:
    StandingIn();
    ~StandingIn();

   private:
    int64_t since_ = 0;
  };

  struct Account;

 private:
  Account* account_ = nullptr;
};

}  // namespace feedline
