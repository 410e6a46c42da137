// Takes turns among the data sets that its input's elements are, in TensorFlow's order.
#include <algorithm>

#include "pipeline/plan.h"

namespace feedline {
namespace {

class Interleave final : public Stage {
 public:
  explicit Interleave(const StageSetup& setup)
      : cycle_length_(setup.attrs["cycle_length"].integer()),
        block_length_(setup.attrs["block_length"].integer()),
        scope_(setup.scope),
        input_(setup.start_input()) {
    if (cycle_length_ < 1 || block_length_ < 1) {
      invalid("cycle_length and block_length must be at least 1, not ", cycle_length_, " and ",
              block_length_, ".");
    }
    // With one slot there are no turns to take.
    if (cycle_length_ == 1) block_length_ = INT64_MAX;
  }

 private:
  struct Slot {
    // Taking turns is often for one element, which costs less from here than from the stage.
    int64_t pull(Run& out, int64_t want) {
      if (ready.empty()) {
        const int64_t made = stage->in_hand();
        if (made <= want) return stage->pull(out, want);
        Run run;
        stage->pull(run, made);
        ready.reset(std::move(run));
      }
      const int64_t count = std::min(want, ready.size());
      for (int64_t index = 0; index < count; ++index) out.push_back(ready.take());
      return count;
    }

    Column dataset;
    StagePtr stage;
    RunQueue ready;
  };

  void fill(Run& out, int64_t want) override {
    const size_t start = out.size();
    while (want > 0 && (input_ || open_slots_ > 0)) {
      if (cursor_ == slots_.size()) slots_.emplace_back();
      Slot& slot = slots_[cursor_];
      if (!slot.stage) {
        if (input_ && out.size() > start) return;
        if (!input_ || !open(slot)) {
          advance();
          continue;
        }
      }
      const int64_t pulled = slot.pull(out, std::min(want, block_length_ - taken_));
      want -= pulled;
      taken_ += pulled;
      if (pulled == 0) {
        slot.stage.reset();
        slot.dataset = {};
        --open_slots_;
      }
      if (pulled == 0 || taken_ == block_length_) advance();
    }
  }

  // If the element failed, its error is thrown in the place of all that it would have given.
  bool open(Slot& slot) {
    Run element;
    if (input_->pull(element, 1) == 0) {
      input_.reset();
      return false;
    }
    const uint64_t key = element[0].key();
    slot.dataset = std::move(element[0]).take().at(0);
    slot.stage = start_value(slot.dataset, {scope_.passes, key, nullptr});
    ++open_slots_;
    return true;
  }

  void advance() {
    taken_ = 0;
    if (++cursor_ >= (input_ ? static_cast<size_t>(cycle_length_) : slots_.size())) cursor_ = 0;
  }

  int64_t cycle_length_;
  int64_t block_length_;
  Scope scope_;
  StagePtr input_;
  std::vector<Slot> slots_;
  size_t cursor_ = 0;
  int64_t taken_ = 0;
  int64_t open_slots_ = 0;
};

const StageRegistration kInterleave("interleave", make_stage<Interleave>);

}  // namespace
}  // namespace feedline
