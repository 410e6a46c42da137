// Pulls from a stage the groups that work is done on.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "pipeline/early_map.h"
#include "pipeline/input.h"
#include "tensor/holding.h"

namespace feedline {

struct Grouping {
  int64_t size = 0;  // Of a batch; 0 where any size will do.
  bool drop_remainder = false;
  // The input makes its elements in blocks anyway, so asking for less would save nothing.
  bool whole_runs = false;
  // Without a size: a later stage makes batches of this many from the elements that do not fail,
  // which costs no copy if each was a group. Work adds the number that failed to `failures`.
  int64_t later_batch = 0;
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

  // Puts one batch into the empty `out`, or else 1 to `want` elements. If the input pauses or
  // throws, the part of the batch that is in hand stays for the next call.
  Status next(Run& out, int64_t want) {
    if (const int64_t size = grouping_.later_batch; size > 0) {
      if (rest_of_batch_ == 0) rest_of_batch_ = size - (pulled_ - *grouping_.failures) % size;
      Status status = input_.pull(out, rest_of_batch_);
      pulled_ += status.count;
      rest_of_batch_ -= status.count;
      return status;
    }
    if (grouping_.size == 0) return input_.pull(out, grouping_.whole_runs ? kLongestRun : want);
    group_.reserve(std::min(grouping_.size, kLongestRun));
    while (std::ssize(group_) < grouping_.size) {
      Status status = input_.pull(group_, grouping_.size - std::ssize(group_));
      if (status.paused) return status;
      if (status.ended()) {
        if (grouping_.drop_remainder) group_.clear();
        break;
      }
      if (std::ssize(group_) < grouping_.size) let_wait(std::span(group_).last(status.count));
    }
    holding_.clear();
    out = std::exchange(group_, {});
    return std::ssize(out);
  }

  // The same, but it gives as many whole batches as the input has in hand, up to about `want`
  // elements. One long pull costs much less than a pull for each batch.
  Status next_groups(Run& out, int64_t want) {
    const int64_t size = grouping_.size;
    if (size == 0 || size >= want || !group_.empty()) return next(out, want);
    const int64_t batches = std::min({want + size - 1, input_.made(), kLongestRun}) / size;
    if (batches < 2) return next(out, want);
    if (Status status = input_.pull(out, batches * size); !status) return status;
    const auto rest = out.end() - std::ssize(out) % size;
    group_.assign(std::move_iterator(rest), std::move_iterator(out.end()));
    out.erase(rest, out.end());
    if (!group_.empty()) let_wait(group_);
    return out.empty() ? next(out, want) : std::ssize(out);
  }

  // As `Stage::skip`, for batches or else elements, which it does not make.
  Status skip(int64_t count) {
    const int64_t size = grouping_.size;
    if (size == 0) return input_.skip(count);
    skipped_ += std::ssize(std::exchange(group_, {}));
    Status status = input_.skip_until(std::min(count, INT64_MAX / size) * size, skipped_);
    if (status.paused) return status;
    const int64_t skipped = std::exchange(skipped_, 0);
    return skipped / size + (skipped % size > 0 && !grouping_.drop_remainder ? 1 : 0);
  }

  // After the last element that `next` or `skip` has given.
  Position position() const { return input_.position().before(std::ssize(group_)); }

  // Whether what comes next may be worked on together with what came last, and whether it should.
  bool may_continue(const Run& last) const {
    // Joining runs copies them, which only short ones are worth.
    if (grouping_.whole_runs && last.size() >= kWorthJoining) return false;
    return grouping_.later_batch > 0 ? rest_of_batch_ > 0 : grouping_.size == 0;
  }
  bool should_continue() const { return rest_of_batch_ > 0; }

 private:
  static constexpr size_t kWorthJoining = 256;

  void let_wait(std::span<Ref> arrived) {
    if (grouping_.map) grouping_.map->on_arrival(arrived);
    if (!holding_.add(arrived)) return;
    std::vector<Ref*> held;
    append_pointers(group_, held);
    holding_.trim(held);
    if (grouping_.map) grouping_.map->consider(held, holding_);
  }

  Input input_;
  Grouping grouping_;
  Run group_;
  Holding holding_{Holding::Users::kAll};
  int64_t skipped_ = 0;
  int64_t pulled_ = 0;
  int64_t rest_of_batch_ = 0;
};

}  // namespace feedline
