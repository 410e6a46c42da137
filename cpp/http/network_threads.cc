#include "http/network_threads.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "base/error.h"
#include "base/fork.h"
#include "base/pool.h"

namespace feedline::http {
namespace {

// Well under the usual limit of 1024 open files.
constexpr size_t kMostConnections = 256;
// One thread decrypts what a few others can parse.
constexpr int kCoresPerThread = 4;
constexpr int kMostThreads = 8;
// The longest that an exchange runs on when it has timed out or is no longer wanted.
constexpr std::chrono::milliseconds kBetweenChecks{50};
// Of the replies that have bytes waiting, so many are read before all sockets are looked at again.
constexpr size_t kServedAtOnce = 2;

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
    if (pipe(wakeup_.data()) != 0) {
      fail(Code::kResourceExhausted, Blame::kOther, "The process has too many open files.");
    }
    for (const int end : wakeup_) {
      fcntl(end, F_SETFD, FD_CLOEXEC);
      fcntl(end, F_SETFL, O_NONBLOCK);
    }
    libcurl().multi_setopt(multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(most_connections));
    libcurl().multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, watch_socket);
    libcurl().multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
    libcurl().multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, set_timer);
    libcurl().multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
    std::thread([this] { work(); }).detach();
  }

  size_t load() const { return load_; }

  void add(std::unique_ptr<Exchange> exchange) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(exchange));
    ++load_;
    if (waiting_.size() == 1) std::ignore = write(wakeup_[1], "", 1);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  struct Running {
    std::unique_ptr<Exchange> exchange;
    uint64_t serial;
  };
  struct Watch {
    CURL* handle;
    short events;
  };

  static int watch_socket(CURL* handle, curl_socket_t socket, int what, void* thread, void*) {
    auto& watches = static_cast<NetworkThread*>(thread)->watches_;
    if (what == CURL_POLL_REMOVE) {
      watches.erase(socket);
    } else {
      const int events = (what & CURL_POLL_IN ? POLLIN : 0) | (what & CURL_POLL_OUT ? POLLOUT : 0);
      watches[socket] = {handle, static_cast<short>(events)};
    }
    return 0;
  }

  static int set_timer(CURLM*, long milliseconds, void* thread) {
    static_cast<NetworkThread*>(thread)->timer_ =
        milliseconds < 0 ? kNever : Clock::now() + std::chrono::milliseconds(milliseconds);
    return 0;
  }

  [[noreturn]] void work() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);  // Above all SIGPIPE.
    while (true) {
      const std::vector<pollfd> ready = wait_for_sockets();
      const std::lock_guard lock(work_lock_);
      if (is_process_exiting) break;
      serve(ready);
      if (timer_ <= Clock::now()) {
        timer_ = kNever;
        act_on({CURL_SOCKET_TIMEOUT, 0, 0});
      }
      int left = 0;
      while (const CURLMsg* done = libcurl().multi_info_read(multi_, &left)) {
        const CURLcode result = done->data.result;
        remove(done->easy_handle)->finish(result);
      }
      remove_stale();
      begin_waiting();
    }
    while (true) pause();
  }

  std::vector<pollfd> wait_for_sockets() {
    std::vector<pollfd> sockets{{wakeup_[0], POLLIN, 0}};
    for (const auto& [socket, watch] : watches_) sockets.push_back({socket, watch.events, 0});
    const auto until_timer = std::chrono::ceil<std::chrono::milliseconds>(timer_ - Clock::now());
    const auto wait = std::clamp(until_timer, {}, kBetweenChecks);
    const bool is_idle = running_.empty() && timer_ == kNever;
    poll(sockets.data(), sockets.size(), is_idle ? -1 : static_cast<int>(wait.count()));
    if (std::array<char, 256> bytes; std::exchange(sockets[0].revents, 0) != 0) {
      std::ignore = read(wakeup_[0], bytes.data(), bytes.size());
    }
    std::erase_if(sockets, [](const pollfd& socket) { return socket.revents == 0; });
    return sockets;
  }

  // The oldest replies first. If all were read alike, they would all end at once, and a reader
  // that needs the oldest would wait and then leave the network idle, by turns.
  void serve(const std::vector<pollfd>& ready) {
    std::map<uint64_t, pollfd> receiving;
    for (const pollfd& socket : ready) {
      const auto watch = watches_.find(socket.fd);
      if (watch == watches_.end()) continue;
      const auto found = running_.find(watch->second.handle);
      if (found != running_.end() && found->second.exchange->is_receiving()) {
        found->second.exchange->note_activity();
        if (receiving.emplace(found->second.serial, socket).second) continue;
      }
      act_on(socket);
    }
    auto next = receiving.begin();
    for (size_t left = std::min(kServedAtOnce, receiving.size()); left > 0; --left) {
      act_on((next++)->second);
    }
  }

  void act_on(pollfd socket) {
    const int events = (socket.revents & (POLLIN | POLLHUP) ? CURL_CSELECT_IN : 0) |
                       (socket.revents & POLLOUT ? CURL_CSELECT_OUT : 0) |
                       (socket.revents & (POLLERR | POLLNVAL) ? CURL_CSELECT_ERR : 0);
    int still_running = 0;
    libcurl().multi_socket_action(multi_, socket.fd, events, &still_running);
  }

  std::unique_ptr<Exchange> remove(CURL* handle) {
    libcurl().multi_remove_handle(multi_, handle);
    --load_;
    return std::move(running_.extract(handle).mapped().exchange);
  }

  void remove_stale() {
    for (auto next = running_.begin(); next != running_.end();) {
      const auto& [handle, running] = *next++;
      if (!running.exchange->is_wanted()) {
        remove(handle);
      } else if (running.exchange->has_timed_out()) {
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
        running_.emplace(handle, Running{std::move(exchange), begun_++});
      } else {
        --load_;
        exchange->finish(CURLE_FAILED_INIT);
      }
    }
  }

  std::mutex& work_lock_;
  size_t most_running_;
  CURLM* multi_;
  std::unordered_map<CURL*, Running> running_;
  uint64_t begun_ = 0;
  std::unordered_map<curl_socket_t, Watch> watches_;
  Clock::time_point timer_ = kNever;
  std::array<int, 2> wakeup_{};  // A pipe.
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
