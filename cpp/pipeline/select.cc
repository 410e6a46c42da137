// Stages that choose elements by their position.
#include <algorithm>

#include "base/cancel.h"
#include "pipeline/pass_marks.h"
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

  int64_t skip(int64_t count) override {
    return taken(left_ > 0 ? input_->skip(std::min(count, left_)) : 0);
  }

 private:
  void fill(Run& out, int64_t want) override {
    taken(left_ > 0 ? input_->pull(out, std::min(want, left_)) : 0);
  }

  int64_t taken(int64_t count) {
    left_ -= count;
    // Whatever reads ahead behind this stage can stop now.
    if (left_ == 0) input_.reset();
    return count;
  }

  int64_t left_;
  StagePtr input_;
};

class Skip final : public Stage {
 public:
  explicit Skip(const StageSetup& setup) : left_(count_of(setup)), input_(setup.start_input()) {}

  int64_t skip(int64_t count) override { return reach_start() ? input_->skip(count) : 0; }

 private:
  void fill(Run& out, int64_t want) override {
    if (reach_start()) input_->pull(out, want);
  }

  bool reach_start() {
    while (left_ > 0) {
      const int64_t skipped = input_->skip(left_);
      if (skipped == 0) return false;
      left_ -= skipped;
    }
    return true;
  }

  int64_t left_;
  StagePtr input_;
};

class Shard final : public Stage {
 public:
  explicit Shard(const StageSetup& setup)
      : shards_(setup.attrs["num_shards"].integer()),
        gap_(setup.attrs["index"].integer()),
        input_(setup.start_input()) {
    if (shards_ < 1 || gap_ < 0 || gap_ >= shards_) {
      invalid("shard needs 0 <= index < num_shards, but got index ", gap_, " of ", shards_, ".");
    }
  }

  int64_t skip(int64_t count) override {
    count = std::min(count - 1, (INT64_MAX - 1 - gap_) / shards_) + 1;
    while (const int64_t skipped = input_->skip(gap_ + 1 + (count - 1) * shards_)) {
      const int64_t beyond = skipped - gap_ - 1;  // The first that was ours.
      gap_ = beyond < 0 ? gap_ - skipped : shards_ - 1 - beyond % shards_;
      if (beyond >= 0) return beyond / shards_ + 1;
    }
    return 0;
  }

 private:
  void fill(Run& out, int64_t want) override {
    const size_t before = out.size();
    while (out.size() == before) {
      // Just enough to reach the last element wanted.
      const int64_t reach = std::min(gap_, kLongestRun) + 1 +
                            (std::min(want, kLongestRun) - 1) * std::min(shards_, kLongestRun);
      if (input_->pull(pulled_, std::min(reach, kLongestRun)) == 0) return;
      for (Ref& ref : pulled_) {
        if (gap_-- > 0) continue;
        out.push_back(std::move(ref));
        gap_ = shards_ - 1;
      }
      Ref::release_all(pulled_);
    }
  }

  int64_t shards_;
  int64_t gap_;  // Elements to pass over before the next that is ours.
  StagePtr input_;
  Run pulled_;
};

// With "restart_at_end", the input is started once more after the last pass, as TensorFlow does:
// that uses up a pass number.
class Repeat final : public Stage {
 public:
  explicit Repeat(const StageSetup& setup)
      : count_(count_of(setup)),
        restart_at_end_(setup.attrs["restart_at_end"].flag()),
        plan_(setup.inputs.at(0)),
        scope_(setup.scope),
        marks_(setup.attrs["marks"], setup.scope.passes) {
    if (!setup.attrs["on_empty"].is_none()) on_empty_ = setup.attrs["on_empty"].object<Callback>();
    if (count_ > 0) start_pass();
  }

  int64_t skip(int64_t count) override {
    if (!input_) return 0;
    const int64_t target = given_ + std::min(count, INT64_MAX - given_);
    const int64_t start = given_;
    if (const auto mark = marks_.leap({pass_, given_}, target); mark && mark->pass < count_) {
      pass_ = mark->pass;
      given_ = mark->given;
      pass_had_elements_ = false;
      start_pass();
    }
    return given_ > start ? given_ - start : from_passes([&] { return input_->skip(count); });
  }

 private:
  void start_pass() {
    input_.reset();
    Scope scope = scope_.branch(pass_);
    scope.repetition = scope.repetition * count_ + pass_;
    scope.repeated += given_;
    input_ = plan_->start(scope);
  }

  void fill(Run& out, int64_t want) override {
    from_passes([&] { return input_->pull(out, want); });
  }

  // Starts passes until `take` gets some elements from one, and returns how many.
  template <typename Take>
  int64_t from_passes(const Take& take) {
    while (input_) {
      check_cancelled();
      if (const int64_t taken = take(); taken > 0) {
        pass_had_elements_ = true;
        given_ += std::min(taken, INT64_MAX - given_);
        return taken;
      }
      const bool endless_nothing = count_ == INT64_MAX && !std::exchange(pass_had_elements_, false);
      const bool finished = ++pass_ == count_ || endless_nothing;
      if (!finished) marks_.note({pass_, given_});
      if (!finished || restart_at_end_) start_pass();
      if (finished) input_.reset();
      if (endless_nothing && on_empty_) on_empty_->call({}, 0);
    }
    return 0;
  }

  int64_t count_;
  bool restart_at_end_;
  std::shared_ptr<const Plan> plan_;
  Scope scope_;
  PassMarks marks_;
  std::shared_ptr<const Callback> on_empty_;
  StagePtr input_;
  int64_t pass_ = 0;
  int64_t given_ = 0;
  bool pass_had_elements_ = false;
};

const StageRegistration kTake("take", make_stage<Take>);
const StageRegistration kSkip("skip", make_stage<Skip>);
const StageRegistration kShard("shard", make_stage<Shard>);
const StageRegistration kRepeat("repeat", make_stage<Repeat>);

}  // namespace
}  // namespace feedline
