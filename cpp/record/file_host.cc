#include "record/file_host.h"

#include <algorithm>
#include <atomic>
#include <cctype>

#include "base/cancel.h"
#include "base/error.h"
#include "base/pool.h"

namespace feedline {
namespace {

constexpr std::string_view kLocalScheme = "file://";
constexpr size_t kMostOverlapped = 32;

std::atomic<const FileHost*> current_host{nullptr};

// One overlap_waits. Helpers that start late find nothing left, and never touch `body`.
struct Overlap {
  void run() {
    std::unique_lock lock(mutex);
    while (next < count && !error) {
      const size_t index = next++;
      ++running;
      lock.unlock();
      attempt([&] {
        const WorkingFor working_for(&cancel);
        (*body)(index);
      });
      lock.lock();
      --running;
    }
    idle.notify_one();
  }

  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (!error) error = std::current_exception();
      cancel.raise();
    }
  }

  size_t count = 0;
  const std::function<void(size_t)>* body = nullptr;
  CancelFlag cancel{WorkingFor::current()};
  std::mutex mutex;
  std::condition_variable idle;
  size_t next = 0;
  size_t running = 0;
  std::exception_ptr error;
};

}  // namespace

bool is_hosted(std::string_view name) {
  const size_t end = name.find("://");
  if (end == name.npos || std::isalpha(static_cast<uint8_t>(name[0])) == 0) return false;
  return !name.starts_with(kLocalScheme) &&
         std::ranges::all_of(name.substr(0, end), [](uint8_t letter) {
           return std::isalnum(letter) != 0 || letter == '+' || letter == '.' || letter == '-';
         });
}

std::string plain_name(std::string_view name) {
  return std::string(name.substr(name.starts_with(kLocalScheme) ? kLocalScheme.size() : 0));
}

void Transfer::complete(Reply reply) {
  const std::lock_guard lock(mutex_);
  reply_ = std::move(reply);
  ended_.notify_all();
}

void Transfer::fail(Error error) {
  error.blame = Blame::kOther;
  error.place.path = request_.path;
  const std::lock_guard lock(mutex_);
  error_ = std::move(error);
  ended_.notify_all();
}

const Transfer::Reply* Transfer::arrived() {
  const std::lock_guard lock(mutex_);
  return reply_ ? &*reply_ : nullptr;
}

const Transfer::Reply& Transfer::wait() {
  if (const Reply* reply = arrived()) return *reply;
  const pool::Waiting waiting;
  while (true) {
    std::unique_lock lock(mutex_);
    ended_.wait_for(lock, kBetweenInterruptChecks, [this] { return reply_ || error_; });
    if (reply_) return *reply_;
    if (error_) throw Error(*error_);
    lock.unlock();
    check_interrupted();
  }
}

void set_file_host(const FileHost* host) { current_host = host; }

const FileHost& file_host() {
  const FileHost* host = current_host;
  if (host == nullptr) fail(Code::kUnimplemented, Blame::kOther, "Only local files can be read.");
  return *host;
}

TransferPtr start_transfer(Transfer::Request request) {
  auto transfer = std::make_shared<Transfer>(std::move(request));
  file_host().start({&transfer, 1});
  return transfer;
}

Error unsteady_store_error(const std::string& path) {
  return error_at({path}, Code::kUnavailable, Blame::kOther,
                  "The store sent other bytes each time, and ", kMostRefetches,
                  " times they failed their checksum. The fault is in the store or on the way "
                  "from it, not in the file.");
}

void overlap_waits(size_t count, const std::function<void(size_t)>& body,
                   const std::function<void()>& on_wait) {
  const auto overlap = std::make_shared<Overlap>();
  overlap->count = count;
  overlap->body = &body;
  for (size_t helpers = std::min(count, kMostOverlapped); helpers > 0; --helpers) {
    pool::submit([overlap] { overlap->run(); });
  }
  const pool::Waiting waiting;
  std::unique_lock lock(overlap->mutex);
  while (!overlap->idle.wait_for(lock, kBetweenInterruptChecks, [&] {
    return overlap->running == 0 && (overlap->next == count || overlap->error);
  })) {
    lock.unlock();
    overlap->attempt(check_interrupted);
    overlap->attempt(on_wait);
    lock.lock();
  }
  overlap->next = count;
  if (overlap->error) std::rethrow_exception(std::exchange(overlap->error, nullptr));
}

}  // namespace feedline
