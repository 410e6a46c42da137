// The epoch counters of a stage's inputs, as a part of its cursor.
//
// A stage that starts an input while it runs saves where they stood, so that the input can be
// started again in the same epochs.
#pragma once

#include <algorithm>
#include <span>

#include "pipeline/plan.h"

namespace feedline {

class CounterRecord {
 public:
  // "counters" lists them.
  explicit CounterRecord(const StageSetup& setup)
      : CounterRecord(setup.attrs["counters"], setup.scope.epochs) {}
  CounterRecord(const Attr& listed, Epochs* epochs) : epochs_(epochs) {
    if (listed.is_none()) return;
    for (const Attr& counter : listed.list()) {
      if (counter.is_none()) continue;
      counters_.push_back(counter.integer());
      epochs_->begun.resize(std::max(epochs_->begun.size(), counters_.back() + 1));
    }
  }

  size_t size() const { return counters_.size(); }

  Numbers values() const {
    Numbers found;
    append_to(found);
    return found;
  }
  void append_to(Numbers& numbers) const {
    for (const size_t counter : counters_) {
      numbers.push_back(static_cast<int64_t>(epochs_->begun[counter]));
    }
  }

  // These do nothing for no values.
  void set(const Numbers& values) const {
    for (size_t at = 0; at < values.size(); ++at) epochs_->begun[counters_[at]] = values[at];
    epochs_->changes += values.empty() ? 0 : 1;
  }
  void raise_to(Numbers values) const {
    for (size_t at = 0; at < values.size(); ++at) {
      values[at] = std::max(values[at], static_cast<int64_t>(epochs_->begun[counters_[at]]));
    }
    set(values);
  }

 private:
  Epochs* epochs_;
  std::vector<size_t> counters_;
};

// For a stage that starts one input after another.
class InputEpochs {
 public:
  explicit InputEpochs(const StageSetup& setup) : counters_(setup) {}

  // Reads what `append_to` wrote, and sets the counters for the input that was open then.
  void restore(SavedCursor& saved) {
    counters_.set(saved.numbers(counters_.size()));
    when_saved_ = saved.numbers(counters_.size());
  }
  void note_start() { at_start_ = counters_.values(); }
  // A branch that has not been read since the restore has not begun its epochs again.
  void note_end() { counters_.raise_to(std::exchange(when_saved_, {})); }

  void append_to(Numbers& numbers) const {
    numbers.insert(numbers.end(), at_start_.begin(), at_start_.end());
    counters_.append_to(numbers);
  }

 private:
  CounterRecord counters_;
  Numbers at_start_;
  Numbers when_saved_;
};

}  // namespace feedline
