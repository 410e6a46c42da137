// The source for a generator of the host language.
//
// The generator may block for ever, so it runs in a task of its own that nobody has to wait for.
// It is never asked for more elements than the stage has been asked for.
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/cancel.h"
#include "base/limits.h"
#include "base/pool.h"
#include "base/random.h"
#include "pipeline/plan.h"
#include "tensor/gather.h"

namespace feedline {
namespace {

// How long elements may wait for company, and how often a long wait looks for cancellation.
constexpr std::chrono::milliseconds kGathering{1};
constexpr std::chrono::milliseconds kPatience{20};
constexpr int64_t kMostInHand = 256;

struct Producer {
  void run() {
    std::unique_lock lock(mutex);
    while (!ended && !error && std::ssize(made) < wanted && made_bytes < work_budget()) {
      lock.unlock();
      Columns values;
      std::exception_ptr raised;
      try {
        values = next_values();
      } catch (...) {
        raised = std::current_exception();
      }
      lock.lock();
      error = raised;
      if (values.empty() && (!raised || handle.empty())) ended = true;
      if (!values.empty()) {
        made.push_back(Ref::of(std::move(values), derive_key(epoch_key, position++)));
        made_bytes += element_bytes(made.back());
      }
      if (starving) changed.notify_one();
    }
    running = false;
    changed.notify_one();
  }

  Columns next_values() {
    if (handle.empty()) handle = open->call(arguments, epoch_key);
    return next->call(handle, epoch_key);
  }

  // Used by the task. `open` gives a handle that keeps a fresh generator alive, and `next` takes
  // that and gives an element's values, or none at the end.
  std::shared_ptr<const Callback> open;
  std::shared_ptr<const Callback> next;
  Columns arguments;
  Columns handle;
  uint64_t epoch_key = 0;
  uint64_t position = 0;

  // Guarded by the mutex.
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Ref> made;
  size_t made_bytes = 0;
  std::exception_ptr error;
  int64_t wanted = 0;
  bool running = false;
  bool starving = false;
  bool ended = false;
};

class Generator final : public Stage {
 public:
  explicit Generator(const StageSetup& setup) {
    producer_->open = setup.attrs["open"].object<Callback>();
    producer_->next = setup.attrs["next"].object<Callback>();
    producer_->arguments = setup.attrs["args"].tensors();
    producer_->epoch_key = setup.begin_epoch_key();
  }

  ~Generator() override {
    const std::lock_guard lock(producer_->mutex);
    producer_->ended = true;
  }

 private:
  Status fill(Run& out, int64_t want) override {
    Producer& producer = *producer_;
    std::unique_lock lock(producer.mutex);
    producer.wanted = std::min(want, kMostInHand);
    if (producer.made.empty() && !producer.error && !producer.ended) {
      lock.unlock();
      if (!wait_for_news()) return Status::pause();
      lock.lock();
    }
    if (producer.made.empty() && producer.error) {
      producer.wanted = 0;
      std::rethrow_exception(std::exchange(producer.error, nullptr));
    }
    for (; producer.wanted > 0 && !producer.made.empty(); --producer.wanted) {
      producer.made_bytes -= element_bytes(producer.made.front());
      out.push_back(std::move(producer.made.front()));
      producer.made.pop_front();
    }
    gave_since_pause_ = true;
    return {};
  }

  // Waits for an element, an error or the end. False if the stage should pause first.
  bool wait_for_news() {
    Producer& producer = *producer_;
    const pool::Waiting waiting;
    std::unique_lock lock(producer.mutex);
    const auto has_news = [&] {
      return !producer.made.empty() || producer.error || producer.ended;
    };
    if (!std::exchange(producer.running, true)) {
      pool::submit([shared = producer_] { shared->run(); });
    }
    producer.changed.wait_for(lock, kGathering, [&] { return !producer.running; });
    if (!has_news() && std::exchange(gave_since_pause_, false)) return false;
    producer.starving = true;
    while (!producer.changed.wait_for(lock, kPatience, has_news)) check_cancelled();
    producer.starving = false;
    return true;
  }

  std::shared_ptr<Producer> producer_ = std::make_shared<Producer>();
  // True at first, since tasks may hold elements from before this stage was started.
  bool gave_since_pause_ = true;
};

const StageRegistration kGenerator("generator", make_stage<Generator>);

}  // namespace
}  // namespace feedline
