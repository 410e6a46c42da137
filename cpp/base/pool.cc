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

#include "base/blocking_gauge.h"
#include "base/cancel.h"
#include "base/cpu.h"
#include "base/fork.h"
#include "base/pool_size.h"

namespace feedline::pool {
namespace {

constexpr int kMostThreads = 1024;
std::atomic<int> chosen_threads{0};
std::atomic<int> sibling_processes{1};

class Pool;
thread_local const Pool* seated_in = nullptr;

// A worker's time in its seat: a task, or the part of one up to a `Waiting` or after it.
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

class Pool {
 public:
  int seats() const {
    const int chosen = chosen_threads.load(std::memory_order_relaxed);
    if (chosen > 0) return chosen;
    if (environment_seats_ > 0) return environment_seats_;
    return std::max(1, share_ / sibling_processes.load(std::memory_order_relaxed));
  }

  int cores() const { return cores_; }

  void submit(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    queue_.push_back(std::move(task));
    fill_a_seat(lock);
  }

  void leave_seat() {
    std::unique_lock lock(mutex_, std::defer_lock);
    end_stretch_and_lock(lock);
    --seated_;
    fill_a_seat(lock);
  }

  // This may overfill the seats for a moment: the next worker to finish a task then sleeps.
  void retake_seat() {
    std::unique_lock lock(mutex_);
    ++seated_;
    unlock_and_begin_stretch(lock);
  }

 private:
  // Workers never end, so it may be notified after the lock is released.
  struct Sleeper {
    std::condition_variable wake;
    bool woken = false;
  };

  bool has_spare_seats() const { return seats() > cores_; }

  int open_seats() const { return gauge_.work_blocks() ? seats() : std::min(seats(), cores_); }

  bool work_awaits_a_seat() const { return !queue_.empty() && seated_ < seats(); }

  // A worker that finds only spare seats keeps watch.
  void fill_a_seat(std::unique_lock<std::mutex>& lock) {
    if (!work_awaits_a_seat() || (seated_ >= open_seats() && watched_)) return;
    if (!asleep_.empty()) {
      // The last to fall asleep is the likeliest to find its memory in a cache.
      Sleeper& sleeper = *asleep_.back();
      asleep_.pop_back();
      sleeper.woken = true;
      ++seated_;
      lock.unlock();
      sleeper.wake.notify_one();
      return;
    }
    try {
      std::thread([this] { work(); }).detach();
      started_any_ = true;
      ++seated_;
    } catch (const std::system_error&) {
      // With fewer threads than seats the work still gets done.
      if (!started_any_) fail(Code::kResourceExhausted, "Could not start a worker thread.");
    }
  }

  void unlock_and_begin_stretch(std::unique_lock<std::mutex>& lock) const {
    lock.unlock();
    if (has_spare_seats()) gauged_stretch.emplace();
  }

  void end_stretch_and_lock(std::unique_lock<std::mutex>& lock) {
    const std::optional<Stretch> stretch = std::exchange(gauged_stretch, std::nullopt);
    const bool slept = stretch && count_sleeps() != stretch->sleeps;
    lock.lock();
    ++stretches_ended_;
    if (stretch) gauge_.note(std::chrono::steady_clock::now() - stretch->start, slept);
  }

  void run_next(std::unique_lock<std::mutex>& lock) {
    std::function<void()> task = std::move(queue_.front());
    queue_.pop_front();
    unlock_and_begin_stretch(lock);
    task();
    task = nullptr;
    end_stretch_and_lock(lock);
  }

  // Tasks that are stuck tell the gauge nothing, so one worker without a seat looks out for them.
  void keep_watch(std::unique_lock<std::mutex>& lock) {
    watched_ = true;
    do {
      const uint64_t ended = stretches_ended_;
      lock.unlock();
      std::this_thread::sleep_for(BlockingGauge::kMemory);
      lock.lock();
      if (stretches_ended_ == ended && work_awaits_a_seat()) {
        gauge_.note(BlockingGauge::kMemory, /*slept=*/true);
      }
    } while (work_awaits_a_seat() && seated_ >= open_seats());
    watched_ = false;
  }

  void seat_the_rest_of_the_queue(std::unique_lock<std::mutex>& lock) {
    for (size_t others = queue_.size() - 1; others > 0; --others) {
      fill_a_seat(lock);
      if (!lock) lock.lock();
    }
  }

  [[noreturn]] void work() {
    seated_in = this;
    run_as_background();
    Sleeper self;
    std::unique_lock lock(mutex_);
    while (true) {
      while (!queue_.empty() && seated_ <= open_seats()) run_next(lock);
      --seated_;
      if (has_spare_seats() && !gauge_.work_blocks() && !watched_) {
        keep_watch(lock);
        if (work_awaits_a_seat()) {
          ++seated_;
          seat_the_rest_of_the_queue(lock);
          continue;
        }
      }
      asleep_.push_back(&self);
      self.wake.wait(lock, [&self] { return std::exchange(self.woken, false); });
    }
  }

  const int environment_seats_ = threads_from_environment();
  const int cores_ = usable_cores();
  const int share_ = share_of_cores();
  std::mutex mutex_;
  std::deque<std::function<void()>> queue_;
  int seated_ = 0;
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

int threads() { return per_process<Pool>().seats(); }

int cores() { return per_process<Pool>().cores(); }

void set_threads(int count) { chosen_threads = std::min(count, kMostThreads); }

int configured_threads() { return chosen_threads; }

void share_cores_among(int count) { sibling_processes = std::max(1, count); }

bool on_worker() { return WorkingFor::current() != nullptr || seated_in != nullptr; }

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

Waiting::Waiting() : gave_up_seat_(seated_in != nullptr && seated_in == &per_process<Pool>()) {
  if (!gave_up_seat_) return;
  seated_in = nullptr;
  per_process<Pool>().leave_seat();
}

Waiting::~Waiting() {
  if (!gave_up_seat_) return;
  per_process<Pool>().retake_seat();
  seated_in = &per_process<Pool>();
}

}  // namespace feedline::pool
