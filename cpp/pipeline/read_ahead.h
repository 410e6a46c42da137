// Runs a stage ahead of its consumer on the pool, and delivers in order.
//
// No thread belongs to it. A task pulls some elements while it holds the one turn at the input,
// gives up the turn, and then does the work on them. So pulling is serial, work is parallel, and
// each element is worked on by the core that just touched it.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/cancel.h"
#include "base/fork.h"
#include "base/limits.h"
#include "base/not_copyable.h"
#include "base/serial_time.h"
#include "pipeline/grouper.h"
#include "pipeline/holding_input.h"
#include "pipeline/plan.h"
#include "pipeline/stage.h"
#include "pipeline/steps.h"

namespace feedline {

// The process's account of what has been read ahead, which `memory_limit` bounds.
class MemoryClaim : NotCopyable {
 public:
  // Prefetching may take only half, so that an idle iterator cannot make the others work serially.
  static bool has_room(size_t bytes, bool for_prefetch) {
    return claimed() + bytes <= memory_limit.get() / (for_prefetch ? 2 : 1);
  }

  MemoryClaim() = default;
  ~MemoryClaim() { set(0); }

  size_t bytes() const { return bytes_; }
  void set(size_t bytes) { claimed() += bytes - std::exchange(bytes_, bytes); }

 private:
  struct Account {
    std::atomic<size_t> bytes{0};
  };
  static std::atomic<size_t>& claimed() { return per_process<Account>().bytes; }

  size_t bytes_ = 0;
};

struct ReadAheadOptions {
  // Turns a group into the elements to deliver, on any thread. May be empty, to deliver it as is.
  Steps work = {};
  Grouping grouping = {};
  // The most tasks at once; 0 for as many as can be of use.
  int64_t parallelism = 0;
  // Keep this many elements ready, as far as memory allows.
  int64_t depth = 0;
  // The consumer runs each task itself, when it needs the results.
  bool on_demand = false;
  // The work makes one element of each batch, or else of each element.
  bool keeps_count = false;
  bool has_effects = false;
  // What its turn at the input is called where serial parts are timed.
  std::string turn = "the turn of a stage";

  // Whether elements may now be skipped without the work being done.
  bool skips_work() const { return keeps_count && (!has_effects || is_recalling()); }
};

// For `ReadAheadOptions::turn`: `activity`, and which stage of the plan it belongs to.
std::string turn_name(std::string_view activity, const StageSetup& setup);

class ReadAhead final : public Stage {
 public:
  using StartInput = std::function<StagePtr(const Scope&)>;

  // `start_input` must start it at `position`.
  ReadAhead(const Scope& scope, const Position& position, const StartInput& start_input,
            ReadAheadOptions options);
  // Cancels the tasks in flight, and waits for them.
  ~ReadAhead() override;

  // Whether `pull` would now return without waiting. For a consumer outside the pool, which must
  // stay responsive and so does no work itself.
  bool wait_until_ready(std::chrono::milliseconds patience);

  // Leaves it to a worker to free `remains`, which must be small.
  void dispose_of(Ref remains) {
    if (next_unit_ > 0 && current_)
      current_->units[next_unit_ - 1].run.push_back(std::move(remains));
  }

  // Sets to work before the first pull.
  void start_early() {
    std::unique_lock lock(gate_->mutex);
    schedule(lock);
  }

  int64_t in_hand() const override;

 private:
  // Elements, or an error that belongs to none, or a pause, or the end.
  struct Unit : Piece {
    std::exception_ptr error;
    Status status;  // Of the pull.
    bool is_last = false;
    std::vector<uint64_t> epochs;  // As they stood after it was pulled, if they had changed.
    bool transient = false;        // Of the error.

    void keep_current_error() {
      error = std::current_exception();
      transient = is_transient(error);
    }
  };
  struct Task {
    std::vector<Unit> units;
    MemoryClaim memory;
    int64_t attempt = 0;  // As it stood when the task began.
    bool done = false;
    bool put_off = false;  // An earlier task pulled its units, and had no room for their results.
  };
  // Queued tasks may outlive the stage, so they reach it through this.
  struct Gate {
    // With the mutex held.
    template <typename Condition>
    void wait_until(const Condition& holds) {
      mutex.release_for([&](auto& lock) { changed.wait(lock, holds); });
    }

    TimedMutex mutex{"the locks of delivery"};
    std::condition_variable changed;
    ReadAhead* stage = nullptr;
  };

  Status fill(Run& out, int64_t want) override;
  // Skippable work is not done, other than what was under way.
  Status discard(int64_t count) override;
  // Moves on to the next unit that has something to deliver. False if that needs waiting.
  bool advance();
  bool has_ready() const {
    return !ready_.empty() || ready_error_ || ready_status_.paused || ended_;
  }
  void resume();
  static void fetch_into_cache(const Task& task);

  // These are called with the gate locked.
  // The place of the task that is to run next: the first that was put off, or else a new one.
  size_t next_place() const;
  bool has_room() const;
  void schedule(std::unique_lock<TimedMutex>& lock);
  void run_task(std::unique_lock<TimedMutex>& lock);
  void put_off(std::vector<Unit> units, const Task& after);
  void learn(int64_t pulled, int64_t made, size_t bytes, std::chrono::nanoseconds took);

  int64_t pull_units(Task& task, int64_t target);
  // Makes a unit of each batch, where several were pulled at once.
  void divide_into_batches(Task& task) const;
  // Does the work until the results fill the budget, and returns their size. What it does not
  // reach is moved to `left`.
  size_t work_on(Task& task, bool is_for_python, std::vector<Unit>& left) const;

  const ReadAheadOptions options_;
  const int64_t lanes_;  // That run this stage in this process, and share its window.
  const size_t budget_ = work_budget();
  const ReaderShare share_;
  CancelFlag cancel_{WorkingFor::current()};

  // Used by the task whose turn it is.
  TimedTurn turn_{options_.turn};
  Epochs input_epochs_;
  uint64_t reported_changes_ = 0;
  Grouper input_;

  // Guarded by the gate.
  std::shared_ptr<Gate> gate_ = std::make_shared<Gate>();
  std::deque<std::unique_ptr<Task>> window_;
  // Delivered, and left for a worker to free. The consumer is one thread, and would be slow at it.
  std::vector<std::unique_ptr<Task>> spent_;
  bool pulling_ = false;
  bool scheduled_ = false;
  bool input_ended_ = false;
  bool suspended_ = false;  // Only the consumer changes it, so it may read it unlocked.
  int64_t running_ = 0;
  int64_t target_ = 1;  // Elements to pull for a task.
  size_t task_bytes_ = 0;
  size_t task_claim_ = 0;    // The heap memory that the last task's results keep alive.
  size_t window_claim_ = 0;  // The same for all in the window that are done.
  int64_t put_off_ = 0;
  // How often the consumer has asked again after a transient error. Earlier ones are dropped.
  int64_t attempt_ = 0;  // Only the consumer changes it.
  bool consumer_is_outside_ = false;
  int64_t task_elements_ = 0;

  // Used by the consumer.
  Epochs* epochs_;
  std::unique_ptr<Task> current_;
  size_t next_unit_ = 0;
  RunQueue ready_;
  std::exception_ptr ready_error_;
  Status ready_status_;
  bool gave_transient_error_ = false;
  bool ended_ = false;
  bool dropping_ = false;
};

}  // namespace feedline
