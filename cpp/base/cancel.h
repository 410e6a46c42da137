// Stops work that nobody waits for any more.
#pragma once

#include <atomic>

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

}  // namespace feedline
