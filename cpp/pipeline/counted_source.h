// Sources that make each element from its position, and so can skip at no cost.
#pragma once

#include <algorithm>

#include "pipeline/stage.h"

namespace feedline {

class CountedSource : public Stage {
 protected:
  explicit CountedSource(uint64_t length) : length_(length) {}

  // Appends the elements from `first` on: at least one, and none from `end` on.
  virtual void make(uint64_t first, uint64_t end, Run& out) = 0;
  uint64_t length() const { return length_; }

 private:
  Status fill(Run& out, int64_t want) final {
    const size_t before = out.size();
    if (next_ < length_) make(next_, next_ + at_most(std::min(want, kLongestRun)), out);
    next_ += out.size() - before;
    return {};
  }

  Status discard(int64_t count) final {
    count = at_most(count);
    next_ += count;
    return count;
  }

  int64_t at_most(int64_t count) const {
    return static_cast<int64_t>(std::min<uint64_t>(count, length_ - next_));
  }

  uint64_t length_;
  uint64_t next_ = 0;
};

// The rows of the block that `all` refers to. Their keys are derived from its key.
class BlockRows final : public CountedSource {
 public:
  explicit BlockRows(Ref all) : CountedSource(all.block().rows), all_(std::move(all)) {}

 private:
  void make(uint64_t first, uint64_t end, Run& out) override {
    for (uint64_t row = first; row < end; ++row) {
      out.push_back(all_.share(static_cast<int64_t>(row), derive_key(all_.key(), row)));
    }
  }

  Ref all_;
};

}  // namespace feedline
