// One iteration of a plan, for a consumer outside the pool. One thread at a time may call it.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "base/cancel.h"
#include "pipeline/losses.h"
#include "pipeline/meter.h"
#include "pipeline/read_ahead.h"
#include "pipeline/stage.h"

namespace feedline {

// What an iteration has delivered.
struct Progress {
  int64_t elements = 0;     // Failed ones included.
  int64_t faults = 0;       // Errors that belonged to no element.
  int64_t last_faults = 0;  // Those since the last element.
  bool ended = false;
  // What each ignore_errors dropped before the last element, or before the end.
  std::vector<int64_t> losses;
  // After the last element. Without it, the iteration is restored by passing over `elements`.
  std::optional<Position> position;
};

class Iterator {
 public:
  // `epochs` gives the first epoch number of each counter in the plan. It goes on after `saved`,
  // which an iteration with those numbers has delivered. No thread starts yet.
  Iterator(std::shared_ptr<const Plan> plan, std::vector<uint64_t> epochs, Progress saved = {});

  // Whether `next` would now return without waiting.
  bool wait_until_ready(std::chrono::milliseconds patience);

  // The next element, which may have failed, or nothing at the end. Throws an error that belongs to
  // no element. Call it only once `wait_until_ready` has said yes.
  std::optional<Ref> next();

  // Leaves it to a worker to free what delivery has left of an element.
  void dispose_of(Ref remains) { ahead_->dispose_of(std::move(remains)); }

  // As of the last element delivered, however far the pipeline has read.
  const Epochs& epochs() const { return epochs_; }
  const Progress& progress() const { return progress_; }
  const Losses& losses() const { return losses_; }
  // Any thread may read them at any time. Number 0 is the iterator's own.
  const Meters& meters() const { return meters_; }

 private:
  Meters meters_;
  std::shared_ptr<const Plan> plan_;
  Epochs epochs_;
  CancelFlag cancel_;
  Losses losses_;
  StagePtr root_;
  ReadAhead* ahead_;
  Run element_;
  std::exception_ptr error_;
  Progress progress_;
  int64_t known_faults_;  // Errors still to come that the saved iteration has raised.
};

}  // namespace feedline
