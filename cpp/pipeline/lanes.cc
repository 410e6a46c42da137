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

// Ranks agree on the epochs of the "shuffles", but not always on the others. The key is saved,
// since a restore may bring other shuffles.
uint64_t dealing_key_for(const StageSetup& setup) {
  if (SavedCursor saved = setup.saved("lanes")) return saved.bits();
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

// What a lane has given. Its position has `ended` once the lane has.
struct LaneProgress {
  int64_t given = 0;
  Position position;
};
using AllProgress = std::shared_ptr<const std::vector<LaneProgress>>;

// Once it is settled, its numbers are the dealing key, the rank, the world size, the place of the
// lane whose turn it is, and how many elements each lane has given. Its inputs are the lanes'
// positions.
struct LanesCursor final : Cursor {
  LanesCursor(Numbers world, AllProgress before_run, AllProgress after_run,
              std::vector<size_t> order, int64_t run_size)
      : Cursor("lanes", std::move(world)),
        before(std::move(before_run)),
        after(std::move(after_run)),
        turns(std::move(order)),
        size(run_size) {
    is_mixed = std::ranges::any_of(*after, &Position::is_mixed, &LaneProgress::position);
  }

  Position settle(const Position& position) const override {
    const int64_t back = std::max<int64_t>(-position.skip, 0);
    const int64_t kept = size - back;
    const int64_t open = std::ssize(turns);
    std::vector<LaneProgress> lanes = *before;
    for (int64_t turn = 0; turn < std::min(open, kept); ++turn) {
      LaneProgress& lane = lanes[turns[turn]];
      const LaneProgress& last = (*after)[turns[turn]];
      lane.given += (kept - turn - 1) / open + 1;
      lane.position = last.position.before(last.given - lane.given);
    }
    Cursor plain(kind, numbers);
    plain.is_mixed = is_mixed;
    plain.numbers.push_back(static_cast<int64_t>(turns[kept % open]));
    for (LaneProgress& lane : lanes) {
      plain.numbers.push_back(lane.given);
      plain.inputs.push_back(std::move(lane.position));
    }
    return plain.settle(position.before(-back));
  }

  AllProgress before;
  AllProgress after;
  std::vector<size_t> turns;  // The places of the open lanes, from the one that began the run.
  int64_t size;
};

class Lanes final : public Stage {
 public:
  explicit Lanes(const StageSetup& setup)
      : rank_(setup.attrs["rank"].integer()),
        world_size_(setup.attrs["world_size"].integer()),
        endless_(setup.attrs["endless"].flag()),
        group_(world_size_, setup.attrs["lanes"].integer() / world_size_, dealing_key_for(setup)),
        lanes_(group_.size()) {
    SavedCursor saved = setup.saved("lanes");
    saved.bits();
    if (saved && saved.numbers(2) != Numbers{rank_, world_size_}) refuse_position();
    const int64_t first_turn = saved.number(0, group_.size() - 1);
    std::vector<LaneProgress> progress(lanes_.size());
    for (LaneProgress& lane : progress) lane = {saved.number(), saved.input()};

    const Epochs first = begin_lanes_epoch(setup);
    const WorkingFor all_lanes(&group_.cancel());
    for (int64_t turn = 0; turn < group_.size(); ++turn) {
      const int64_t place = (first_turn + turn) % group_.size();
      has_given_ = has_given_ || progress[place].given > 0;
      if (progress[place].position.ended) continue;
      lanes_[place].epochs = first;
      start_lane(setup, place, progress[place].position);
    }
    progress_ = std::make_shared<const std::vector<LaneProgress>>(std::move(progress));
  }
  ~Lanes() override { group_.cancel().raise(); }

 private:
  struct Running {
    Epochs epochs;
    Input input;
    ReadAhead* ahead = nullptr;
  };

  void start_lane(const StageSetup& setup, int64_t place, const Position& position) {
    Running& lane = lanes_[place];
    Scope scope = setup.scope.counting_in(&lane.epochs);
    scope.lane = {rank_ + place * world_size_, group_.size() * world_size_, &group_};
    const auto start = [&](const Scope& own) { return setup.inputs.at(0)->start(own, position); };
    auto ahead = std::make_unique<ReadAhead>(scope, position, start, ReadAheadOptions());
    lane.ahead = ahead.get();
    lane.input = Input(std::move(ahead));
    turns_.push_back(place);
  }

  Status fill(Run& out, int64_t want) override {
    if (!std::exchange(started_, true)) {
      for (const size_t place : turns_) lanes_[place].ahead->start_early();
    }
    for (; !turns_.empty(); end_lane()) {
      Status status = lanes_[turns_.front()].input.peek(kLongestRun);
      if (status.paused) return status;
      if (status) return take_turns(out, want);
    }
    return {};
  }

  // Goes on until a lane has nothing in hand.
  Status take_turns(Run& out, int64_t want) {
    has_given_ = true;
    require_all_lanes();
    const int64_t open = std::ssize(turns_);
    int64_t size = want;
    for (int64_t turn = 0; turn < std::min(open, size); ++turn) {
      size = std::min(size, turn + open * std::ssize(lanes_[turns_[turn]].input.in_hand()));
    }
    const auto first = static_cast<int64_t>(out.size());
    out.resize(first + size);
    auto after = std::make_shared<std::vector<LaneProgress>>(*progress_);
    for (int64_t turn = 0; turn < std::min(open, size); ++turn) {
      Input& input = lanes_[turns_[turn]].input;
      LaneProgress& lane = (*after)[turns_[turn]];
      for (int64_t at = turn; at < size; at += open, ++lane.given) out[first + at] = input.take();
      lane.position = input.position();
    }
    Status status = mark_after(size, [&] {
      const auto key = static_cast<int64_t>(group_.dealing_key());
      return position_at<LanesCursor>(Numbers{key, rank_, world_size_}, progress_, after, turns_,
                                      size);
    });
    progress_ = std::move(after);
    std::rotate(turns_.begin(), turns_.begin() + size % open, turns_.end());
    return status;
  }

  void end_lane() {
    auto after = std::make_shared<std::vector<LaneProgress>>(*progress_);
    Position& last = (*after)[turns_.front()].position;
    last = last.settled();
    last.ended = true;
    progress_ = std::move(after);
    lanes_[turns_.front()].input.close();
    turns_.erase(turns_.begin());
    require_all_lanes();
  }

  // To go on with fewer would give the ranks other batches than they agreed on.
  void require_all_lanes() const {
    if (!endless_ || !has_given_ || turns_.size() == lanes_.size()) return;
    fail(Code::kFailedPrecondition, Blame::kOther,
         "One of the lanes of distribute has run out of elements, although the dataset repeats. "
         "Its share of the data stayed empty for many epochs. Use fewer lanes.");
  }

  int64_t rank_;
  int64_t world_size_;
  bool endless_;
  LaneGroup group_;
  std::vector<Running> lanes_;
  AllProgress progress_;
  std::vector<size_t> turns_;  // The places of the open lanes, from the one whose turn it is.
  bool started_ = false;
  bool has_given_ = false;
};

const StageRegistration kLanes("lanes", make_stage<Lanes>);

}  // namespace
}  // namespace feedline
