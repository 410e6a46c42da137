// An input whose next elements can be looked at before they are taken.
#pragma once

#include <algorithm>
#include <iterator>
#include <span>

#include "pipeline/stage.h"

namespace feedline {

class Lookahead {
 public:
  explicit Lookahead(StagePtr input) : input_(std::move(input)) {}

  // The elements in hand, which may be moved from. Only if there are none does it pull, once, for
  // up to `want`. Empty at the end.
  std::span<Ref> peek(int64_t want) {
    if (next_ == run_.size() && input_) {
      run_.clear();
      next_ = 0;
      input_->pull(run_, std::min(want, kLongestRun));
    }
    return in_hand();
  }
  std::span<Ref> in_hand() { return std::span(run_).subspan(next_); }

  Ref take() { return std::move(run_[next_++]); }
  void take(size_t count, Run& out) {
    std::move(run_.data() + next_, run_.data() + next_ + count, std::back_inserter(out));
    next_ += count;
  }

  // As `Stage::skip`.
  int64_t skip(int64_t count) {
    if (next_ == run_.size()) return input_ ? input_->skip(count) : 0;
    const size_t skipped = std::min<size_t>(count, run_.size() - next_);
    next_ += skipped;
    return static_cast<int64_t>(skipped);
  }

  // Drops the input and all that is in hand, which stops whatever reads ahead for it.
  void close() {
    input_.reset();
    run_.clear();
    next_ = 0;
  }

 private:
  StagePtr input_;
  Run run_;
  size_t next_ = 0;
};

}  // namespace feedline
