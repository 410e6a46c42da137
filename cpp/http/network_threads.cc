#include "http/network_threads.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "base/fork.h"
#include "base/pool.h"

namespace feedline::http {
namespace {

// Well under the usual limit of 1024 open files.
constexpr size_t kMostConnections = 256;
// One thread decrypts what a few others can parse.
constexpr int kCoresPerThread = 4;
constexpr int kMostThreads = 8;
constexpr int kBusyWaitMs = 50;
constexpr int kIdleWaitMs = 3'600'000;

// A thread holds its lock while it is at work in libcurl and OpenSSL. A fork at such a time would
// leave their own locks held in the child, and an exit would free what the thread is using.
std::array<std::mutex, kMostThreads> work_locks;
std::atomic<bool> is_process_exiting{false};

void hold_threads() {
  for (std::mutex& lock : work_locks) lock.lock();
}

void release_threads() {
  for (std::mutex& lock : work_locks) lock.unlock();
}

void stop_threads() {
  is_process_exiting = true;
  hold_threads();
  release_threads();
}

class NetworkThread : NotCopyable {
 public:
  NetworkThread(std::mutex& work_lock, size_t most_connections)
      : work_lock_(work_lock), most_running_(most_connections), multi_(libcurl().multi_init()) {
    if (multi_ == nullptr) throw std::bad_alloc();
    libcurl().multi_setopt(multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(most_connections));
    std::thread([this] { work(); }).detach();
  }

  size_t load() const { return load_; }

  void add(std::unique_ptr<Exchange> exchange) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(exchange));
    ++load_;
    if (waiting_.size() == 1) libcurl().multi_wakeup(multi_);
  }

 private:
  [[noreturn]] void work() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);  // Above all SIGPIPE.
    while (true) {
      std::unique_lock lock(work_lock_);
      if (is_process_exiting) break;
      int count = 0;
      libcurl().multi_perform(multi_, &count);
      while (const CURLMsg* done = libcurl().multi_info_read(multi_, &count)) {
        const CURLcode result = done->data.result;
        remove(done->easy_handle)->finish(result);
      }
      remove_stale();
      begin_waiting();
      lock.unlock();
      libcurl().multi_poll(multi_, nullptr, 0, running_.empty() ? kIdleWaitMs : kBusyWaitMs,
                           nullptr);
    }
    while (true) pause();
  }

  std::unique_ptr<Exchange> remove(CURL* handle) {
    libcurl().multi_remove_handle(multi_, handle);
    --load_;
    return std::move(running_.extract(handle).mapped());
  }

  void remove_stale() {
    for (auto next = running_.begin(); next != running_.end();) {
      const auto& [handle, exchange] = *next++;
      if (!exchange->is_wanted()) {
        remove(handle);
      } else if (exchange->has_timed_out()) {
        remove(handle)->finish(CURLE_OPERATION_TIMEDOUT);
      }
    }
  }

  std::unique_ptr<Exchange> next_waiting() {
    const std::lock_guard lock(mutex_);
    if (waiting_.empty() || running_.size() == most_running_) return nullptr;
    std::unique_ptr<Exchange> exchange = std::move(waiting_.front());
    waiting_.pop_front();
    return exchange;
  }

  void begin_waiting() {
    while (std::unique_ptr<Exchange> exchange = next_waiting()) {
      CURL* const handle = exchange->is_wanted() ? exchange->begin() : nullptr;
      if (handle != nullptr && libcurl().multi_add_handle(multi_, handle) == CURLM_OK) {
        running_.emplace(handle, std::move(exchange));
      } else {
        --load_;
        exchange->finish(CURLE_FAILED_INIT);
      }
    }
  }

  std::mutex& work_lock_;
  size_t most_running_;
  CURLM* multi_;
  std::unordered_map<CURL*, std::unique_ptr<Exchange>> running_;
  std::atomic<size_t> load_{0};
  std::mutex mutex_;
  std::deque<std::unique_ptr<Exchange>> waiting_;
};

// A child leaves its parent's alone, since closing their connections would end the parent's reads.
class NetworkThreads {
 public:
  NetworkThread& least_loaded() {
    // Before OpenSSL's own handler, which was registered earlier.
    [[maybe_unused]] static const int registered =
        pthread_atfork(hold_threads, release_threads, release_threads) + std::atexit(stop_threads);
    const std::lock_guard lock(mutex_);
    const auto least = std::min_element(threads_.begin(), threads_.end(),
                                        [](auto& a, auto& b) { return a.load() < b.load(); });
    if (least != threads_.end() && (least->load() == 0 || threads_.size() == most_)) return *least;
    return threads_.emplace_back(work_locks[threads_.size()], kMostConnections / most_);
  }

 private:
  const size_t most_ = std::clamp(pool::cores() / kCoresPerThread, 1, kMostThreads);
  std::mutex mutex_;
  std::deque<NetworkThread> threads_;
};

}  // namespace

void run_exchange(std::unique_ptr<Exchange> exchange) {
  per_process<NetworkThreads>().least_loaded().add(std::move(exchange));
}

}  // namespace feedline::http
