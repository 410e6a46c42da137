// Brings a fresh iteration to where a saved one was, in a task on the pool.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>

#include "base/cancel.h"
#include "base/not_copyable.h"
#include "pipeline/losses.h"
#include "pipeline/stage.h"

namespace feedline {

// What an iteration has delivered.
struct Progress {
  int64_t elements = 0;     // Failed ones included.
  int64_t faults = 0;       // Errors that belonged to no element.
  int64_t last_faults = 0;  // Those since the last element.
  bool ended = false;
  int64_t losses = 0;  // What ignore_errors dropped before the last element, or before the end.
};

class CatchUp : NotCopyable {
 public:
  // Nobody else may use `stage` until this is done or gone. `cancel` must be a parent of its flags.
  CatchUp(Stage& stage, const Progress& progress, Losses& losses, CancelFlag& cancel);
  // Unless it is done, raises the flag and waits for the task.
  ~CatchUp();

  // The first call starts the task.
  bool wait_until_done(std::chrono::milliseconds patience);
  // Once it is done: why the position could not be reached, or null.
  std::exception_ptr failure() const;

 private:
  struct Task;

  std::shared_ptr<Task> task_;
  bool submitted_ = false;
};

}  // namespace feedline
