#include "base/pool.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "base/cancel.h"
#include "base/cpu.h"
#include "base/fork.h"
#include "base/serial_time.h"

namespace feedline::pool {
namespace {

constexpr int kMostThreads = 1024;
std::atomic<int> chosen_threads{0};
std::atomic<int> sibling_processes{1};

// Tells from the last few tasks whether the pool's work blocks, as reading a network mount does.
// Only then are threads beyond the cores of use: otherwise they push each other out of the cache.
//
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

class Pool;
thread_local const Pool* running_in = nullptr;

// The time for which a worker holds a slot: a task, or the part of one up to a `Waiting` or after
// it.
struct Stretch {
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  int64_t sleeps = count_sleeps();
};
thread_local std::optional<Stretch> gauged_stretch;

// Zero if FEEDLINE_THREADS is not set.
int threads_from_environment() {
  const char* setting = std::getenv("FEEDLINE_THREADS");
  if (setting == nullptr || *setting == '\0') return 0;
  char* end = nullptr;
  const int64_t count = std::strtol(setting, &end, 10);
  if (*end != '\0' || count < 1 || count > kMostThreads) {
    invalid("FEEDLINE_THREADS must be a number from 1 to ", kMostThreads, ", not ", quote(setting));
  }
  return static_cast<int>(count);
}

// A worker that is woken must not take the core from the training loop that woke it. Its share of
// the processor stays the same.
void run_as_background() {
#ifdef SCHED_BATCH
  const sched_param priority{};
  if (sched_getscheduler(0) == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &priority);
#endif
}

// A worker needs a *slot* to run a task. Slots beyond the cores open only while tasks block.
class Pool {
 public:
  int slots() const {
    const int chosen = chosen_threads.load(std::memory_order_relaxed);
    if (chosen > 0) return chosen;
    if (environment_slots_ > 0) return environment_slots_;
    return std::max(1, share_ / sibling_processes.load(std::memory_order_relaxed));
  }

  int cores() const { return cores_; }

  void submit(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    queue_.push_back(std::move(task));
    fill_a_slot(lock);
  }

  void leave_slot() {
    std::unique_lock lock(mutex_, std::defer_lock);
    end_stretch_and_lock(lock);
    --running_;
    fill_a_slot(lock);
  }

  // This may overfill the slots for a moment: the next worker to finish a task then sleeps.
  void retake_slot() {
    std::unique_lock lock(mutex_);
    ++running_;
    unlock_and_begin_stretch(lock);
  }

 private:
  // Workers never end, so it may be notified after the lock is released.
  struct Sleeper {
    std::condition_variable wake;
    bool woken = false;
  };

  bool has_spare_slots() const { return slots() > cores_; }

  int open_slots() const { return gauge_.work_blocks() ? slots() : std::min(slots(), cores_); }

  bool work_awaits_a_slot() const { return !queue_.empty() && running_ < slots(); }

  // A worker that finds only spare slots keeps watch.
  void fill_a_slot(std::unique_lock<TimedMutex>& lock) {
    if (!work_awaits_a_slot() || (running_ >= open_slots() && watched_)) return;
    if (!asleep_.empty()) {
      // The last to fall asleep is the likeliest to find its memory in a cache.
      Sleeper& sleeper = *asleep_.back();
      asleep_.pop_back();
      sleeper.woken = true;
      ++running_;
      lock.unlock();
      sleeper.wake.notify_one();
      return;
    }
    try {
      std::thread([this] { work(); }).detach();
      started_any_ = true;
      ++running_;
    } catch (const std::system_error&) {
      // With fewer threads than slots the work still gets done.
      if (!started_any_) fail(Code::kResourceExhausted, "Could not start a worker thread.");
    }
  }

  void unlock_and_begin_stretch(std::unique_lock<TimedMutex>& lock) const {
    lock.unlock();
    if (has_spare_slots()) gauged_stretch.emplace();
  }

  void end_stretch_and_lock(std::unique_lock<TimedMutex>& lock) {
    const std::optional<Stretch> stretch = std::exchange(gauged_stretch, std::nullopt);
    const bool slept = stretch && count_sleeps() != stretch->sleeps;
    lock.lock();
    ++stretches_ended_;
    if (stretch) gauge_.note(std::chrono::steady_clock::now() - stretch->start, slept);
  }

  void run_next(std::unique_lock<TimedMutex>& lock) {
    std::function<void()> task = std::move(queue_.front());
    queue_.pop_front();
    unlock_and_begin_stretch(lock);
    task();
    task = nullptr;
    end_stretch_and_lock(lock);
  }

  // Tasks that are stuck tell the gauge nothing, so one worker without a slot looks out for them.
  void keep_watch(std::unique_lock<TimedMutex>& lock) {
    watched_ = true;
    do {
      const uint64_t ended = stretches_ended_;
      lock.unlock();
      std::this_thread::sleep_for(BlockingGauge::kMemory);
      lock.lock();
      if (stretches_ended_ == ended && work_awaits_a_slot()) {
        gauge_.note(BlockingGauge::kMemory, /*slept=*/true);
      }
    } while (work_awaits_a_slot() && running_ >= open_slots());
    watched_ = false;
  }

  void wake_workers_for_queue(std::unique_lock<TimedMutex>& lock) {
    for (size_t others = queue_.size() - 1; others > 0; --others) {
      fill_a_slot(lock);
      if (!lock) lock.lock();
    }
  }

  [[noreturn]] void work() {
    running_in = this;
    run_as_background();
    Sleeper self;
    std::unique_lock lock(mutex_);
    while (true) {
      while (!queue_.empty() && running_ <= open_slots()) run_next(lock);
      --running_;
      if (has_spare_slots() && !gauge_.work_blocks() && !watched_) {
        keep_watch(lock);
        if (work_awaits_a_slot()) {
          ++running_;
          wake_workers_for_queue(lock);
          continue;
        }
      }
      asleep_.push_back(&self);
      mutex_.release_for([&self](auto& held) {
        self.wake.wait(held, [&self] { return std::exchange(self.woken, false); });
      });
    }
  }

  const int environment_slots_ = threads_from_environment();
  const int cores_ = usable_cores();
  const int share_ = share_of_cores();
  TimedMutex mutex_{"the lock of the pool"};
  std::deque<std::function<void()>> queue_;
  int running_ = 0;
  BlockingGauge gauge_;
  uint64_t stretches_ended_ = 0;
  bool watched_ = false;
  std::vector<Sleeper*> asleep_;
  bool started_any_ = false;
};

// One parallel_for. Helpers that start late find nothing left, and never touch `body`.
struct Loop {
  void run() {
    for (int64_t index = next++; index < count; index = next++) {
      std::exception_ptr thrown;
      try {
        const WorkingFor working_for(cancel);
        check_cancelled();
        (*body)(index);
      } catch (...) {
        thrown = std::current_exception();
      }
      const std::lock_guard lock(mutex);
      if (!error) error = std::move(thrown);
      if (++finished == count) all_finished.notify_one();
    }
  }

  int64_t count = 0;
  const std::function<void(int64_t)>* body = nullptr;
  const CancelFlag* cancel = WorkingFor::current();
  std::atomic<int64_t> next{0};
  std::mutex mutex;
  std::condition_variable all_finished;
  int64_t finished = 0;
  std::exception_ptr error;
};

}  // namespace

int threads() { return per_process<Pool>().slots(); }

int cores() { return per_process<Pool>().cores(); }

void set_threads(int count) { chosen_threads = std::min(count, kMostThreads); }

int configured_threads() { return chosen_threads; }

void share_cores_among(int count) { sibling_processes = std::max(1, count); }

bool on_worker() { return WorkingFor::current() != nullptr || running_in != nullptr; }

void submit(std::function<void()> task) { per_process<Pool>().submit(std::move(task)); }

void parallel_for(int64_t count, const std::function<void(int64_t)>& body) {
  const auto loop = std::make_shared<Loop>();
  loop->count = count;
  loop->body = &body;
  for (int64_t helpers = std::min<int64_t>(count, threads()) - 1; helpers > 0; --helpers) {
    submit([loop] { loop->run(); });
  }
  loop->run();
  std::unique_lock lock(loop->mutex);
  if (loop->finished < count) {
    const Waiting waiting;
    loop->all_finished.wait(lock, [&] { return loop->finished == count; });
  }
  if (loop->error) std::rethrow_exception(std::exchange(loop->error, nullptr));
}

Waiting::Waiting() : gave_up_slot_(running_in != nullptr && running_in == &per_process<Pool>()) {
  if (!gave_up_slot_) return;
  running_in = nullptr;
  per_process<Pool>().leave_slot();
}

Waiting::~Waiting() {
  if (!gave_up_slot_) return;
  per_process<Pool>().retake_slot();
  running_in = &per_process<Pool>();
}

}  // namespace feedline::pool
