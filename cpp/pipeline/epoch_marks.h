// What `repeat` learns about its epochs, so that a restored iteration can leap over whole ones.
//
// The marks are further slots among an iteration's epochs. They only ever grow, so they reach the
// consumer as epoch numbers do: with the elements, however far the pipeline has read.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "pipeline/plan.h"

namespace feedline {

class EpochMarks {
 public:
  // The start of an epoch, and the number of elements before it.
  struct Mark {
    int64_t epoch;
    int64_t given;
  };

  // `attrs` has the first "slot", and the "counters" that an epoch may use. With none, it is idle.
  EpochMarks(const Attr& attrs, Epochs* epochs);

  // Call it before the epoch is started.
  void note(Mark mark);

  // Finds the last epoch known to begin after `now` and before element number `target`, and sets
  // the counters to where they stood then.
  std::optional<Mark> leap(Mark now, int64_t target);

 private:
  // A mark's epoch, its elements, and then its counters. Two are kept. The epochs between them are
  // all alike, so each of those can be worked out.
  using Numbers = std::vector<uint64_t>;

  uint64_t* older() const { return &epochs_->begun[slot_]; }
  uint64_t* newer() const { return older() + width_; }

  Epochs* epochs_;
  std::vector<int64_t> counters_;
  size_t slot_ = 0;
  size_t width_ = 0;
};

}  // namespace feedline
