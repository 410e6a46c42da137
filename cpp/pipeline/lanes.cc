// Runs its input once for each of a rank's lanes, and takes an element from each in turn.
//
// Of all the "lanes", a rank has number "rank", "rank" + "world_size" and so on. So the ranks
// together give the same elements in each step, however many they are. A lane that has ended has no
// more turns.
//
// Lanes get through their epochs at their own pace, and those of other ranks are not known here. So
// to the outside, each start counts as one epoch of the counters that it "begins". Within a lane,
// the number of an epoch follows from its place in the plan, and is the same in all lanes.
#include <algorithm>

#include "base/random.h"
#include "pipeline/lane_group.h"
#include "pipeline/read_ahead.h"

namespace feedline {
namespace {

// Each of the counters that `listed` has, if the plan counts epochs at all.
template <typename Use>
void for_each_counter(const Attr& listed, Epochs& epochs, const Use& use) {
  for (const Attr& counter : listed.list()) {
    if (counter.is_none()) continue;
    const auto index = static_cast<size_t>(counter.integer());
    if (index >= epochs.begun.size()) epochs.begun.resize(index + 1);
    use(epochs.begun[index]);
  }
}

// Ranks agree on the epochs of the "shuffles", but not always on the others.
uint64_t dealing_key_for(const StageSetup& setup) {
  uint64_t key = 0;
  for_each_counter(setup.attrs["shuffles"], *setup.scope.epochs,
                   [&](uint64_t begun) { key = derive_key(key, begun); });
  return key;
}

// Returns the epochs that each lane starts with.
Epochs begin_lanes_epoch(const StageSetup& setup) {
  Epochs& outer = *setup.scope.epochs;
  // A cache keeps to one epoch of its input, whichever lane gets to fill it.
  for_each_counter(setup.attrs["filled"], outer,
                   [](uint64_t& filled) { filled = std::max<uint64_t>(filled, 1); });
  for_each_counter(setup.attrs["begins"], outer, [](uint64_t /*begun*/) {});
  Epochs within = outer;
  within.follow_keys = true;
  for_each_counter(setup.attrs["begins"], outer, [](uint64_t& begun) { ++begun; });
  ++outer.changes;
  return within;
}

class Lanes final : public Stage {
 public:
  explicit Lanes(const StageSetup& setup)
      : endless_(setup.attrs["endless"].flag()),
        group_(setup.attrs["world_size"].integer(),
               setup.attrs["lanes"].integer() / setup.attrs["world_size"].integer(),
               dealing_key_for(setup)),
        lanes_(group_.size()) {
    const Epochs first = begin_lanes_epoch(setup);
    const WorkingFor all_lanes(&group_.cancel());
    Scope scope = setup.scope;
    scope.lane = {setup.attrs["rank"].integer(), setup.attrs["lanes"].integer(), &group_};
    for (Running& lane : lanes_) {
      lane.epochs = first;
      auto ahead = std::make_unique<ReadAhead>(
          scope.counting_in(&lane.epochs), Position(),
          [&setup](const Scope& own) { return setup.inputs.at(0)->start(own); },
          ReadAheadOptions{});
      lane.ahead = ahead.get();
      lane.input = Input(std::move(ahead));
      open_.push_back(&lane);
      scope.lane.index += setup.attrs["world_size"].integer();
    }
  }
  ~Lanes() override { group_.cancel().raise(); }

 private:
  struct Running {
    Epochs epochs;
    Input input;
    ReadAhead* ahead = nullptr;
  };

  Status fill(Run& out, int64_t want) override {
    if (!std::exchange(started_, true)) {
      for (Running* lane : open_) lane->ahead->start_early();
    }
    const size_t before = out.size();
    while (want > 0 && !open_.empty()) {
      Running& lane = *open_[turn_];
      if (lane.input.in_hand().empty()) {
        if (out.size() > before) break;
        Status status = lane.input.peek(kLongestRun);
        if (status.paused) return status;
        if (status.ended()) {
          end_lane();
          continue;
        }
        has_given_ = true;
        require_all_lanes();
      }
      out.push_back(lane.input.take());
      --want;
      if (++turn_ == open_.size()) turn_ = 0;
    }
    return {};
  }

  void end_lane() {
    open_[turn_]->input.close();
    open_.erase(open_.begin() + static_cast<int64_t>(turn_));
    if (turn_ == open_.size()) turn_ = 0;
    require_all_lanes();
  }

  // To go on with fewer would give the ranks other batches than they agreed on.
  void require_all_lanes() const {
    if (!endless_ || !has_given_ || open_.size() == lanes_.size()) return;
    fail(Code::kFailedPrecondition, Blame::kOther,
         "One of the lanes of distribute has run out of elements, although the dataset repeats. "
         "Its share of the data stayed empty for many epochs. Use fewer lanes.");
  }

  bool endless_;
  LaneGroup group_;
  std::vector<Running> lanes_;
  std::vector<Running*> open_;
  size_t turn_ = 0;
  bool started_ = false;
  bool has_given_ = false;
};

const StageRegistration kLanes("lanes", make_stage<Lanes>);

}  // namespace
}  // namespace feedline
