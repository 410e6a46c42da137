// Stages that choose elements by their position.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/cancel.h"
#include "pipeline/counter_record.h"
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
  explicit Take(const StageSetup& setup) : count_(count_of(setup)) {
    SavedCursor saved = setup.saved("take");
    left_ = count_ - saved.number(0, count_);
    input_ = Input(setup.start_input(saved.input()));
  }

  int64_t in_hand() const override { return input_.made(); }

 private:
  Status discard(int64_t count) override {
    return taken(left_ > 0 ? input_.skip(std::min(count, left_)) : Status());
  }

  Status fill(Run& out, int64_t want) override {
    return taken(left_ > 0 ? input_.pull(out, std::min(want, left_)) : Status());
  }

  Status taken(Status status) {
    left_ -= status.count;
    status =
        mark_after(status, [&] { return in_step("take", {count_ - left_}, {input_.position()}); });
    // Whatever reads ahead behind this stage can stop now.
    if (left_ == 0) input_.close();
    return status;
  }

  int64_t count_;
  int64_t left_ = 0;
  Input input_;
};

class Skip final : public Stage {
 public:
  explicit Skip(const StageSetup& setup) : count_(count_of(setup)) {
    SavedCursor saved = setup.saved("skip");
    skipped_ = saved ? count_ : 0;
    input_ = Input(setup.start_input(saved.input()));
  }

 private:
  Status fill(Run& out, int64_t want) override {
    Status status = input_.skip_until(count_, skipped_);
    return skipped_ < count_ ? status : marked(input_.pull(out, want));
  }

  Status discard(int64_t count) override {
    Status status = input_.skip_until(count_, skipped_);
    return skipped_ < count_ ? status : marked(input_.skip(count));
  }

  Status marked(const Status& status) {
    return mark_after(status, [&] { return in_step("skip", {status.count}, {input_.position()}); });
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

// With "restart_at_end", the input is started once more after the last epoch, as TensorFlow does:
// that uses up an epoch number.
class Repeat final : public Stage {
 public:
  explicit Repeat(const StageSetup& setup)
      : count_(count_of(setup)),
        restart_at_end_(setup.attrs["restart_at_end"].flag()),
        plan_(setup.inputs.at(0)),
        scope_(setup.scope),
        epochs_(setup) {
    if (!setup.attrs["on_empty"].is_none()) on_empty_ = setup.attrs["on_empty"].object<Callback>();
    SavedCursor saved = setup.saved("repeat");
    given_ = saved.number();
    epoch_ = saved.number(0, count_ - 1);
    given_before_ = saved.number();
    epoch_had_elements_ = static_cast<bool>(saved);
    epochs_.restore(saved);
    if (count_ > 0) start_epoch(saved.input());
  }

  int64_t in_hand() const override { return input_.made(); }

 private:
  Status discard(int64_t count) override {
    return from_epochs([&] { return input_.skip(count); });
  }

  void start_epoch(const Position& position = {}) {
    input_.close();
    Scope scope = scope_.branch(epoch_);
    scope.repetition = scope.repetition * count_ + epoch_;
    scope.repeated += given_before_;
    epochs_.note_start();
    input_ = Input(plan_->start(scope, position));
  }

  Position here() const {
    Numbers numbers = {given_, epoch_, given_before_};
    epochs_.append_to(numbers);
    return in_step("repeat", std::move(numbers), {input_.position()});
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
        return mark_after(status, [this] { return here(); });
      }
      epochs_.note_end();
      given_before_ = given_;
      empty_epochs_ = std::exchange(epoch_had_elements_, false) ? 0 : empty_epochs_ + 1;
      // A lane gets a given element in one of `lane.count` epochs, so its share may well be empty.
      const bool endless_nothing =
          count_ == INT64_MAX && empty_epochs_ > 32 * (scope_.lane.count - 1);
      const bool finished = ++epoch_ == count_ || endless_nothing;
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
  InputEpochs epochs_;
  std::shared_ptr<const Callback> on_empty_;
  Input input_;
  int64_t epoch_ = 0;
  int64_t given_ = 0;
  int64_t given_before_ = 0;  // In earlier epochs.
  bool epoch_had_elements_ = false;
  int64_t empty_epochs_ = 0;  // In a row.
};

const StageRegistration kTake("take", make_stage<Take>);
const StageRegistration kSkip("skip", make_stage<Skip>);
const StageRegistration kRepeat("repeat", make_stage<Repeat>);
const LookupRegistration kStrideLookup("stride", stride_lookup);

}  // namespace
}  // namespace feedline
