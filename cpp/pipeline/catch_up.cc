#include "pipeline/catch_up.h"

#include <condition_variable>
#include <mutex>

#include "base/pool.h"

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

}  // namespace feedline
