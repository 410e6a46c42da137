// What the lanes of one rank share while they run. Any thread may use it.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "base/cancel.h"
#include "base/not_copyable.h"
#include "pipeline/plan.h"
#include "pipeline/read_ahead.h"

namespace feedline {

class DealtStream;

class LaneGroup : NotCopyable {
 public:
  // The rank runs the lanes `rank`, `rank + world_size` and so on, which are `size` in all.
  LaneGroup(int64_t world_size, int64_t size, uint64_t dealing_key)
      : world_size_(world_size), size_(size), dealing_key_(dealing_key) {}

  int64_t size() const { return size_; }
  // The lane's number among this rank's.
  size_t place_of(const Lane& lane) const { return lane.index / world_size_; }
  // The same on all ranks, and another in each iteration of a shuffled dataset.
  uint64_t dealing_key() const { return dealing_key_; }
  // Work that several lanes need is done for this flag, since it may outlast any one of them.
  CancelFlag& cancel() { return cancel_; }

  // The stream that this stage reads in all lanes in this epoch. The latest ones are kept for the
  // lanes that have yet to get there.
  std::shared_ptr<DealtStream> stream_for(const StageSetup& setup);

  // `step`, but the lanes together make at most `most` calls of this stage's steps at once.
  Step::Function limited(const StageSetup& setup, int64_t most, Step::Function step);

 private:
  // A plan's list of inputs tells it from all others.
  using PlanId = const Plan::Inputs*;
  using StreamId = std::tuple<PlanId, uint64_t, int64_t>;
  struct Permits {
    std::mutex mutex;
    std::condition_variable returned;
    int64_t taken = 0;
  };

  const int64_t world_size_;
  const int64_t size_;
  const uint64_t dealing_key_;
  CancelFlag cancel_{WorkingFor::current()};

  std::mutex mutex_;
  std::map<PlanId, Permits> permits_;
  std::map<StreamId, std::shared_ptr<DealtStream>> streams_;
  std::deque<StreamId> by_age_;
};

inline int64_t lanes_of_rank(const Lane& lane) { return lane.group ? lane.group->size() : 1; }

}  // namespace feedline
