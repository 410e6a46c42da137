// Pulls from a stage the groups that work is done on.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "pipeline/early_map.h"
#include "pipeline/stage.h"
#include "tensor/holding.h"

namespace feedline {

struct Grouping {
  int64_t size = 0;  // Of a batch; 0 where any size will do.
  bool drop_remainder = false;
  // The input makes its elements in blocks anyway, so asking for less would save nothing.
  bool whole_runs = false;
  // Without a size: a later stage makes batches of this many from the elements that do not fail,
  // which costs no copy if each was a group. Work adds the number that failed to `failures`.
  int64_t cadence = 0;
  std::shared_ptr<std::atomic<int64_t>> failures = nullptr;
  // With a size: the map that is all the work before the batch.
  std::optional<EarlyMap> map = std::nullopt;
};

inline const Grouping kWholeRuns = {.whole_runs = true};

class Grouper {
 public:
  Grouper() = default;
  Grouper(StagePtr input, Grouping grouping)
      : input_(std::move(input)), grouping_(std::move(grouping)) {}

  // One batch, or else 1 to `want` elements; none at the end. If the input throws, the part of the
  // batch that is in hand stays for the next call.
  Run next(int64_t want) {
    if (grouping_.cadence > 0) {
      if (to_beat_ == 0)
        to_beat_ = grouping_.cadence - (pulled_ - *grouping_.failures) % grouping_.cadence;
      const int64_t count = input_->pull(group_, to_beat_);
      pulled_ += count;
      to_beat_ -= count;
      return std::exchange(group_, {});
    }
    if (grouping_.size == 0) {
      input_->pull(group_, grouping_.whole_runs ? kLongestRun : want);
      return std::exchange(group_, {});
    }
    group_.reserve(std::min(grouping_.size, kLongestRun));
    while (std::ssize(group_) < grouping_.size) {
      const int64_t count = input_->pull(group_, grouping_.size - std::ssize(group_));
      if (count == 0) {
        if (grouping_.drop_remainder) group_.clear();
        break;
      }
      if (std::ssize(group_) < grouping_.size) let_wait(std::span(group_).last(count));
    }
    holding_.clear();
    return std::exchange(group_, {});
  }

  // Passes over up to `count` batches, or else elements, without making them. If the input throws,
  // the next call must be the same.
  int64_t skip(int64_t count) {
    const int64_t size = grouping_.size;
    if (size == 0) return input_->skip(count);
    passed_ += std::ssize(std::exchange(group_, {}));
    for (const int64_t wanted = std::min(count, INT64_MAX / size) * size; passed_ < wanted;) {
      const int64_t skipped = input_->skip(wanted - passed_);
      if (skipped == 0) break;
      passed_ += skipped;
    }
    const int64_t passed = std::exchange(passed_, 0);
    return passed / size + (passed % size > 0 && !grouping_.drop_remainder ? 1 : 0);
  }

  // Whether what comes next may be worked on together with what came last, and whether it should.
  bool may_continue() const { return grouping_.cadence > 0 ? to_beat_ > 0 : grouping_.size == 0; }
  bool should_continue() const { return to_beat_ > 0; }

 private:
  void let_wait(std::span<Ref> arrived) {
    if (grouping_.map) grouping_.map->on_arrival(arrived);
    if (!holding_.add(arrived)) return;
    std::vector<Ref*> held;
    append_pointers(group_, held);
    holding_.trim(held);
    if (grouping_.map) grouping_.map->consider(held, holding_);
  }

  StagePtr input_;
  Grouping grouping_;
  Run group_;
  Holding holding_{Holding::Users::kAll};
  int64_t passed_ = 0;
  int64_t pulled_ = 0;
  int64_t to_beat_ = 0;
};

}  // namespace feedline
