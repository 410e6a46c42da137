#include "pipeline/iterator.h"

#include <condition_variable>
#include <mutex>

#include "base/pool.h"
#include "pipeline/cache_store.h"

namespace feedline {
namespace {

void skip_delivered(Stage& stage, const Progress& progress, Losses& losses) {
  // An error that the saved iteration did not meet has cost elements, and would shift the rest.
  int64_t faults_left = progress.faults - progress.last_faults;
  for (int64_t left = progress.elements; left > 0;) {
    check_cancelled();
    Status status;
    try {
      status = stage.skip(left);
    } catch (const Error&) {
      if (--faults_left < 0) throw;
      continue;
    }
    if (status.loss) losses.recall(*status.loss);
    if (status.ended()) {
      fail(Code::kFailedPrecondition, "The state was saved after ", progress.elements,
           " elements, but this time the dataset ends after ", progress.elements - left,
           ". Its files or its Python functions must give the same in every run.");
    }
    left -= status.count;
  }
}

}  // namespace

struct CatchUp::Task {
  enum class Phase : uint8_t { kQueued, kRunning, kDone };

  Task(Stage& root, const Progress& saved, Losses& account, CancelFlag& flag)
      : stage(root), progress(saved), losses(account), cancel(flag) {}

  void run() {
    std::unique_lock lock(mutex);
    if (phase == Phase::kDone) return;
    phase = Phase::kRunning;
    lock.unlock();
    try {
      const WorkingFor working_for(&cancel);
      skip_delivered(stage, progress, losses);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    phase = Phase::kDone;
    changed.notify_all();
  }

  Stage& stage;
  Progress progress;
  Losses& losses;
  CancelFlag& cancel;
  std::exception_ptr failure;

  std::mutex mutex;
  std::condition_variable changed;
  Phase phase = Phase::kQueued;
};

CatchUp::CatchUp(Stage& stage, const Progress& progress, Losses& losses, CancelFlag& cancel)
    : task_(std::make_shared<Task>(stage, progress, losses, cancel)) {}

CatchUp::~CatchUp() {
  std::unique_lock lock(task_->mutex);
  if (task_->phase == Task::Phase::kRunning) {
    task_->cancel.raise();
    const pool::Waiting waiting;
    task_->changed.wait(lock, [this] { return task_->phase == Task::Phase::kDone; });
  }
  task_->phase = Task::Phase::kDone;
}

bool CatchUp::wait_until_done(std::chrono::milliseconds patience) {
  if (!std::exchange(submitted_, true)) pool::submit([task = task_] { task->run(); });
  std::unique_lock lock(task_->mutex);
  const pool::Waiting waiting;
  return task_->changed.wait_for(lock, patience,
                                 [this] { return task_->phase == Task::Phase::kDone; });
}

std::exception_ptr CatchUp::failure() const { return task_->failure; }

Iterator::Iterator(std::shared_ptr<const Plan> plan, std::vector<uint64_t> epochs, Progress saved)
    : plan_(std::move(plan)),
      epochs_{std::move(epochs), 0, std::make_shared<FilledCaches>()},
      losses_(saved.losses),
      progress_(saved),
      known_faults_(saved.last_faults) {
  // An iterator made inside a Python function may outlive the pipeline that called that function.
  const WorkingFor itself(&cancel_);
  const Charging charging(&meters_[0]);
  root_ = plan_->start({&epochs_, 0, nullptr});
  ahead_ = dynamic_cast<ReadAhead*>(root_.get());
  if (ahead_ == nullptr) fail(Code::kInternal, "A plan must end in a stage that reads ahead.");
  if (saved.elements == 0 || saved.ended) return;
  first_epochs_ = epochs_;
  catch_up_.emplace(*root_, saved, losses_, cancel_);
}

bool Iterator::wait_until_ready(std::chrono::milliseconds patience) {
  if (!element_.empty() || error_ || lost_ || progress_.ended) return true;
  if (catch_up_) {
    if (!catch_up_->wait_until_done(patience)) return false;
    lost_ = catch_up_->failure();
    catch_up_.reset();
    if (lost_) return true;
  }
  if (!ahead_->wait_until_ready(patience)) return false;
  try {
    const Status status = root_->pull(element_, 1);
    if (status.loss) losses_.count(*status.loss);
    if (status.paused) return false;
    if (status.ended()) losses_.finish();
  } catch (...) {
    if (known_faults_ > 0 && !is_transient(std::current_exception())) {
      --known_faults_;
      return false;
    }
    error_ = std::current_exception();
  }
  known_faults_ = 0;
  return true;
}

std::optional<Ref> Iterator::next() {
  epochs_.caches->share_delivered(epochs_);
  if (lost_) std::rethrow_exception(lost_);
  if (error_) {
    // A restored iterator does not meet a transient error again, and would skip another instead.
    const int64_t faults = is_transient(error_) ? 0 : 1;
    progress_.faults += faults;
    progress_.last_faults += faults;
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
  progress_.losses = losses_.total();
  progress_.ended = element_.empty();
  if (progress_.ended) return std::nullopt;
  Ref element = std::move(element_.back());
  element_.clear();
  ++progress_.elements;
  progress_.last_faults = 0;
  return element;
}

}  // namespace feedline
