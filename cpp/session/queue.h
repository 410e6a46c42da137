// A blocking queue of elements. Any thread may call it, and those that wait are served in order.
//
// A dequeue takes all its elements at once or none, so one that is interrupted loses nothing. While
// it waits, the queue makes as much room as it needs, even beyond the capacity.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/cancel.h"
#include "base/random.h"
#include "session/resource.h"
#include "tensor/block.h"
#include "tensor/holding.h"

namespace feedline {

// Looks up from a long wait: for Ctrl-C, a deadline, a closed session, or a wait without hope.

enum class Awaited : uint8_t { kElements, kRoom, kReader };

class Watch {
 public:
  static constexpr std::chrono::milliseconds kPatience{40};

  // "watch" is called with what is awaited and how often it was called in vain. It may throw.
  explicit Watch(const Attr& attrs) : callback_(attrs["watch"].object<Callback>()) {}

  // Call it after each kPatience of waiting, without a lock that Python may need.
  void look_up(Awaited awaited, int64_t round) const {
    check_cancelled();
    // A runner may wait for room all day, and its flag tells it all that it needs to know.
    if (WorkingFor::current() != nullptr && awaited != Awaited::kElements) return;
    callback_->call({scalar_column(DType::kUInt8, awaited), scalar_column(DType::kInt64, round)},
                    0);
  }

 private:
  std::shared_ptr<const Callback> callback_;
};

class Queue final : public Object {
 public:
  // What a dequeue waits for.
  enum class Wanted : uint8_t { kAll, kAllUntilClosed, kAny };

  // Takes "name", "order" ("fifo", "random" or "priority"), "capacity" (negative for no limit),
  // "min_after_dequeue", "seeds", "watch" and "shapes": for each column, none or sizes with -1s.
  explicit Queue(const Attr& attrs);

  // Throws the element's error if it has one, or if its shapes are not the queue's.
  void check(const Ref& element) const;
  // Adds checked elements as room allows. Throws Cancelled if the queue is closed first.
  void enqueue(Run run);
  // Throws OutOfRange if the queue is closed and what is wanted is not there.
  Run dequeue(int64_t count, Wanted wanted);
  // Without `cancel`, it waits for the enqueues that are under way.
  void close(bool cancel);

  int64_t size();
  bool is_closed();
  // How many elements could be added without waiting.
  int64_t room();

 private:
  enum class Order : uint8_t { kFifo, kRandom, kPriority };
  class Turn;
  using Line = std::vector<Turn*>;

  // These are called with the lock held.
  int64_t free_places() const;
  int64_t available() const;
  bool may_go_on(const Turn& turn) const;
  void wake_those_in_front() const;
  Ref take_one();
  void release_sparse_blocks(size_t arrived);

  const std::string name_;
  const Order order_;
  const int64_t capacity_;
  const int64_t kept_;
  const Attr shapes_;
  const Watch watch_;

  std::mutex mutex_;
  std::deque<Ref> elements_;
  Holding holding_;
  Line givers_;
  Line takers_;
  Philox generator_;
  size_t last_looked_at_ = 0;
  bool closed_ = false;
};

}  // namespace feedline
