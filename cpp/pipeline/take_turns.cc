// One process's share of a pipeline that several run: every n-th group of elements.
#include <algorithm>

#include "pipeline/plan.h"

namespace feedline {
namespace {

// The others' groups are skipped rather than pulled, so no work is done on them.
class TakeTurns final : public Stage {
 public:
  explicit TakeTurns(const StageSetup& setup)
      : group_(setup.attrs["group"].integer()),
        others_(group_ * (setup.attrs["workers"].integer() - 1)),
        gap_(group_ * setup.attrs["worker"].integer()),
        left_(group_),
        input_(setup.start_input()) {
    if (group_ < 1 || gap_ < 0 || gap_ > others_) invalid("A worker's turn is out of range.");
  }

  int64_t skip(int64_t count) override {
    return reach_own_group() ? used(input_->skip(std::min(count, left_))) : 0;
  }

 private:
  void fill(Run& out, int64_t want) override {
    if (reach_own_group()) used(input_->pull(out, std::min(want, left_)));
  }

  bool reach_own_group() {
    while (gap_ > 0) {
      const int64_t skipped = input_->skip(gap_);
      if (skipped == 0) return false;
      gap_ -= skipped;
    }
    return true;
  }

  int64_t used(int64_t count) {
    left_ -= count;
    if (left_ == 0) {
      left_ = group_;
      gap_ = others_;
    }
    return count;
  }

  int64_t group_;
  int64_t others_;  // The elements between two of our groups.
  int64_t gap_;     // Those still to pass over.
  int64_t left_;    // In our current group.
  StagePtr input_;
};

const StageRegistration kTakeTurns("take_turns", make_stage<TakeTurns>);

}  // namespace
}  // namespace feedline
