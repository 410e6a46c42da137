// Stages that choose elements by their position.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/cancel.h"
#include "pipeline/lookup.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

// A negative count stands for all.
int64_t count_of(const StageSetup& setup) {
  const int64_t count = setup.attrs["count"].integer();
  return count < 0 ? INT64_MAX : count;
}

class Take final : public Stage {
 public:
  explicit Take(const StageSetup& setup) : left_(count_of(setup)), input_(setup.start_input()) {}

 private:
  Status discard(int64_t count) override {
    return taken(left_ > 0 ? input_.skip(std::min(count, left_)) : Status());
  }

  Status fill(Run& out, int64_t want) override {
    return taken(left_ > 0 ? input_.pull(out, std::min(want, left_)) : Status());
  }

  Status taken(Status status) {
    left_ -= status.count;
    // Whatever reads ahead behind this stage can stop now.
    if (left_ == 0) input_.close();
    return status;
  }

  int64_t left_;
  Input input_;
};

class Skip final : public Stage {
 public:
  explicit Skip(const StageSetup& setup) : count_(count_of(setup)), input_(setup.start_input()) {}

 private:
  Status fill(Run& out, int64_t want) override {
    Status status = input_.skip_until(count_, skipped_);
    return skipped_ < count_ ? status : input_.pull(out, want);
  }

  Status discard(int64_t count) override {
    Status status = input_.skip_until(count_, skipped_);
    return skipped_ < count_ ? status : input_.skip(count);
  }

  int64_t count_;
  int64_t skipped_ = 0;
  Input input_;
};

// For take, skip and shard: replaces each position with "start" + "step" * position.
Fetch stride_lookup(const Attr& attrs) {
  const uint64_t start = attrs["start"].integer();
  const uint64_t step = attrs["step"].integer();
  return [start, step, input = input_lookups(attrs).at(0)](Wanted wanted) {
    for (int64_t& position : wanted.positions)
      position = static_cast<int64_t>(start + step * position);
    return input(std::move(wanted));
  };
}

// What `repeat` learns about its epochs, so that a restored iteration can leap over whole ones.
//
// The marks are further slots among an iteration's epochs. They only ever grow, so they reach the
// consumer as epoch numbers do: with the elements, however far the pipeline has read.
class EpochMarks {
 public:
  // The start of an epoch, and the number of elements before it.
  struct Mark {
    int64_t epoch;
    int64_t given;
  };

  // `attrs` has the first "slot", and the "counters" that an epoch may use. With none, it is idle.
  EpochMarks(const Attr& attrs, Epochs* epochs) : epochs_(epochs) {
    if (attrs.is_none()) return;
    counters_ = attrs["counters"].integers();
    slot_ = attrs["slot"].integer();
    width_ = 2 + counters_.size();
    if (epochs_->begun.size() < slot_ + 2 * width_) epochs_->begun.resize(slot_ + 2 * width_);
  }

  // Call it before the epoch is started.
  void note(Mark mark) {
    // A restored iteration knows the epochs that it replays.
    if (width_ == 0 || static_cast<uint64_t>(mark.epoch) <= newer()[0]) return;
    Numbers next = {static_cast<uint64_t>(mark.epoch), static_cast<uint64_t>(mark.given)};
    for (const int64_t counter : counters_) next.push_back(epochs_->begun.at(counter));
    const uint64_t alike = newer()[0] - older()[0];
    for (size_t index = 0; index < width_; ++index) {
      if ((next[index] - newer()[index]) * alike == newer()[index] - older()[index]) continue;
      std::copy_n(newer(), width_, older());
      break;
    }
    std::copy(next.begin(), next.end(), newer());
    ++epochs_->changes;
  }

  // Finds the last epoch known to begin after `now` and before element number `target`, and sets
  // the counters to where they stood then.
  std::optional<Mark> leap(Mark now, int64_t target) {
    if (width_ == 0 || newer()[0] <= older()[0]) return std::nullopt;
    // It stops short of `target`, since errors may lie between that element and the one before it.
    if (static_cast<uint64_t>(target) <= older()[1]) return std::nullopt;
    const uint64_t alike = newer()[0] - older()[0];
    const uint64_t length = (newer()[1] - older()[1]) / alike;
    const uint64_t steps = length == 0 ? 0 : std::min(alike, (target - 1 - older()[1]) / length);
    const auto at = [&](size_t index) {
      return older()[index] + (newer()[index] - older()[index]) / alike * steps;
    };
    const Mark mark = {static_cast<int64_t>(at(0)), static_cast<int64_t>(at(1))};
    if (mark.epoch <= now.epoch || mark.given < now.given) return std::nullopt;
    for (size_t index = 0; index < counters_.size(); ++index) {
      uint64_t& begun = epochs_->begun.at(counters_[index]);
      begun = std::max(begun, at(2 + index));
    }
    ++epochs_->changes;
    return mark;
  }

 private:
  // A mark's epoch, its elements, and then its counters. Two are kept. The epochs between them are
  // all alike, so each of those can be worked out.
  using Numbers = std::vector<uint64_t>;

  uint64_t* older() const { return &epochs_->begun[slot_]; }
  uint64_t* newer() const { return older() + width_; }

  Epochs* epochs_;
  std::vector<int64_t> counters_;
  size_t slot_ = 0;
  size_t width_ = 0;
};

// With "restart_at_end", the input is started once more after the last epoch, as TensorFlow does:
// that uses up an epoch number.
class Repeat final : public Stage {
 public:
  explicit Repeat(const StageSetup& setup)
      : count_(count_of(setup)),
        restart_at_end_(setup.attrs["restart_at_end"].flag()),
        plan_(setup.inputs.at(0)),
        scope_(setup.scope),
        marks_(setup.attrs["marks"], setup.scope.epochs) {
    if (!setup.attrs["on_empty"].is_none()) on_empty_ = setup.attrs["on_empty"].object<Callback>();
    if (count_ > 0) start_epoch();
  }

 private:
  Status discard(int64_t count) override {
    if (!input_.is_open()) return {};
    const int64_t target = given_ + std::min(count, INT64_MAX - given_);
    const int64_t start = given_;
    if (const auto mark = marks_.leap({epoch_, given_}, target); mark && mark->epoch < count_) {
      epoch_ = mark->epoch;
      given_ = mark->given;
      epoch_had_elements_ = false;
      start_epoch();
    }
    if (given_ > start) return given_ - start;
    return from_epochs([&] { return input_.skip(count); });
  }

  void start_epoch() {
    input_.close();
    Scope scope = scope_.branch(epoch_);
    scope.repetition = scope.repetition * count_ + epoch_;
    scope.repeated += given_;
    input_ = Input(plan_->start(scope));
  }

  Status fill(Run& out, int64_t want) override {
    return from_epochs([&] { return input_.pull(out, want); });
  }

  // Starts epochs until `take` finds one that has not ended.
  template <typename Take>
  Status from_epochs(const Take& take) {
    while (input_.is_open()) {
      check_cancelled();
      if (Status status = take(); !status.ended()) {
        epoch_had_elements_ = epoch_had_elements_ || status.count > 0;
        given_ += std::min(status.count, INT64_MAX - given_);
        return status;
      }
      empty_epochs_ = std::exchange(epoch_had_elements_, false) ? 0 : empty_epochs_ + 1;
      // A lane gets a given element in one of `lane.count` epochs, so its share may well be empty.
      const bool endless_nothing =
          count_ == INT64_MAX && empty_epochs_ > 32 * (scope_.lane.count - 1);
      const bool finished = ++epoch_ == count_ || endless_nothing;
      if (!finished) marks_.note({epoch_, given_});
      if (!finished || restart_at_end_) start_epoch();
      if (finished) input_.close();
      if (endless_nothing && on_empty_) on_empty_->call({}, 0);
    }
    return {};
  }

  int64_t count_;
  bool restart_at_end_;
  std::shared_ptr<const Plan> plan_;
  Scope scope_;
  EpochMarks marks_;
  std::shared_ptr<const Callback> on_empty_;
  Input input_;
  int64_t epoch_ = 0;
  int64_t given_ = 0;
  bool epoch_had_elements_ = false;
  int64_t empty_epochs_ = 0;  // In a row.
};

const StageRegistration kTake("take", make_stage<Take>);
const StageRegistration kSkip("skip", make_stage<Skip>);
const StageRegistration kRepeat("repeat", make_stage<Repeat>);
const LookupRegistration kStrideLookup("stride", stride_lookup);

}  // namespace
}  // namespace feedline
