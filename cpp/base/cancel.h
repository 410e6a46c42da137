// Stops work that nobody waits for any more.
#pragma once

#include <atomic>
#include <chrono>

#include "base/error.h"
#include "base/not_copyable.h"

namespace feedline {

// A flag that is also raised when its parent's is. The parent must outlive it.
class CancelFlag {
 public:
  explicit CancelFlag(const CancelFlag* parent = nullptr) : parent_(parent) {}

  void raise() { raised_.store(true, std::memory_order_relaxed); }
  bool raised() const {
    for (const CancelFlag* flag = this; flag != nullptr; flag = flag->parent_) {
      if (flag->raised_.load(std::memory_order_relaxed)) return true;
    }
    return false;
  }

 private:
  const CancelFlag* parent_;
  std::atomic<bool> raised_{false};
};

// While it lives, this thread works on behalf of `flag`, which may be null.
class WorkingFor : NotCopyable {
 public:
  explicit WorkingFor(const CancelFlag* flag) : previous_(std::exchange(current_, flag)) {}
  ~WorkingFor() { current_ = previous_; }

  static const CancelFlag* current() { return current_; }

 private:
  static inline thread_local const CancelFlag* current_ = nullptr;
  const CancelFlag* previous_;
};

// Unwinds cancelled work. It is no Error, so that nothing takes it for a bad element.
struct Cancelled : std::exception {};

// Every loop that may run long calls this.
inline void check_cancelled() {
  const CancelFlag* flag = WorkingFor::current();
  if (flag != nullptr && flag->raised()) throw Cancelled();
}

// Lets Ctrl-C end a wait on a thread that the host language has called into the core.

// The longest that a thread should sleep between two calls of check_interrupted.
constexpr std::chrono::milliseconds kBetweenInterruptChecks{40};

// Set by the bindings. It runs the host's signal handlers, and throws what they raise.
inline std::atomic<void (*)()> run_signal_handlers{nullptr};

// Every wait that may last for ever calls this. Throws if the work was cancelled or interrupted.
inline void check_interrupted() {
  check_cancelled();
  // Asking the host takes its lock, which a busy pipe should not wait for after each read.
  thread_local std::chrono::steady_clock::time_point due;
  const auto now = std::chrono::steady_clock::now();
  if (now < due) return;
  due = now + kBetweenInterruptChecks;
  if (const auto run = run_signal_handlers.load()) run();
}

}  // namespace feedline
