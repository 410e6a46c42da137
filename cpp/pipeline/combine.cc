// Stages with several inputs.
#include <algorithm>

#include "base/random.h"
#include "pipeline/lookahead.h"
#include "pipeline/losses.h"
#include "pipeline/plan.h"
#include "tensor/gather.h"

namespace feedline {
namespace {

std::vector<Lookahead> start_branches(const StageSetup& setup) {
  std::vector<Lookahead> branches;
  for (const auto& plan : setup.inputs) {
    branches.emplace_back(plan->start(setup.scope.branch(branches.size())));
  }
  return branches;
}

// An input that counts its passes in a copy, so that its siblings can begin the same ones.
class CountingApart final : public Stage {
 public:
  CountingApart(const Plan& plan, const Scope& scope, Passes first)
      : own_(std::move(first)),
        shared_(scope.passes),
        input_(plan.start(scope.counting_in(&own_))) {
    shared_->raise_to(own_.begun);
  }

  int64_t skip(int64_t count) override {
    const Reporting reporting{this};
    return input_->skip(count);
  }

 private:
  // Also after a throw.
  struct Reporting {
    ~Reporting() { stage->shared_->raise_to(stage->own_.begun); }
    CountingApart* stage;
  };

  void fill(Run& out, int64_t want) override {
    const Reporting reporting{this};
    input_->pull(out, want);
  }

  Passes own_;
  Passes* shared_;
  StagePtr input_;
};

// "in_line" lists groups of counters whose random orders must be the same in every input.
// With "same_key", one such order is varied by the scope's key instead.
std::vector<Lookahead> start_zipped(const StageSetup& setup) {
  if (setup.attrs["in_line"].is_none()) return start_branches(setup);
  Passes first = *setup.scope.passes;
  for (const Attr& group : setup.attrs["in_line"].list()) {
    std::vector<size_t> counters;
    for (const Attr& each : group.list()) {
      if (!each.is_none()) counters.push_back(each.integer());
    }
    uint64_t latest = 0;
    for (const size_t counter : counters) {
      if (counter >= first.begun.size()) first.begun.resize(counter + 1);
      latest = std::max(latest, first.begun[counter]);
    }
    for (const size_t counter : counters) first.begun[counter] = latest;
  }
  std::vector<Lookahead> branches;
  for (const auto& plan : setup.inputs) {
    const Scope scope = setup.scope.branch(setup.attrs["same_key"].flag() ? 0 : branches.size());
    branches.emplace_back(std::make_unique<CountingApart>(*plan, scope, first));
  }
  return branches;
}

// Empty if the inputs cannot skip one after another.
std::vector<int64_t> skip_order(const StageSetup& setup) {
  const Attr& order = setup.attrs["skip_order"];
  return order.is_none() ? std::vector<int64_t>() : order.integers();
}

// Passes over `count` elements, or all that there are. `done` counts them, also if it throws.
void skip_fully(Lookahead& input, int64_t count, int64_t& done) {
  while (done < count) {
    const int64_t skipped = input.skip(count - done);
    if (skipped == 0) return;
    done += skipped;
  }
}

// An input is pulled only when its next element is needed, so the passes that it begins do not
// depend on how long the runs are.
class Zip final : public Stage {
 public:
  explicit Zip(const StageSetup& setup)
      : inputs_(start_zipped(setup)),
        skip_order_(skip_order(setup)),
        skipped_(inputs_.size()),
        pairs_data_(setup.attrs["pairs_data"].flag()) {}

  int64_t skip(int64_t count) override {
    if (skip_order_.empty() || inputs_.empty()) return Stage::skip(count);
    for (const int64_t index : skip_order_) {
      skip_fully(inputs_[index], count, skipped_[index]);
      count = std::min(count, skipped_[index]);
    }
    std::fill(skipped_.begin(), skipped_.end(), 0);
    return count > 0 ? count : Stage::skip(1);
  }

 private:
  void fill(Run& out, int64_t want) override {
    // Even after one has ended the others are asked, so that a cache in them sees its end too.
    size_t count = want;
    try {
      for (Lookahead& input : inputs_) count = std::min(count, input.peek(want).size());
    } catch (const Error& error) {
      if (!pairs_data_ || error.blame != Blame::kData) throw;
      refuse_to_skip(error,
                     "it hides how many elements one input of zip has lost, so the pairs after ",
                     "it would not match. If they need not, put ignore_errors before zip.");
    }
    if (count == 0) inputs_.clear();
    while (count > 0) {
      size_t good = count;
      for (Lookahead& input : inputs_) {
        const auto refs = input.in_hand().first(good);
        good = std::find_if(refs.begin(), refs.end(), std::mem_fn(&Ref::failed)) - refs.begin();
      }
      good > 0 ? join(good, out) : pass_failure(out);
      count -= std::max<size_t>(good, 1);
    }
  }

  void join(size_t count, Run& out) {
    std::vector<uint64_t> keys(count);
    Block joined;
    joined.rows = static_cast<int64_t>(count);
    for (Lookahead& input : inputs_) {
      Run run;
      input.take(count, run);
      for (size_t row = 0; row < count; ++row) keys[row] = derive_key(run[row].key(), keys[row]);
      append_columns(joined, gather(std::move(run)));
    }
    Ref::append_all(std::move(joined), out, [&keys](int64_t row) { return keys[row]; });
  }

  // Every input gives up an element, so that they stay in step.
  void pass_failure(Run& out) {
    const size_t before = out.size();
    for (Lookahead& input : inputs_) {
      Ref ref = input.take();
      if (ref.failed() && out.size() == before) out.push_back(std::move(ref));
    }
  }

  std::vector<Lookahead> inputs_;
  std::vector<int64_t> skip_order_;
  std::vector<int64_t> skipped_;  // By each input, in a call that an error has interrupted.
  bool pairs_data_;
};

class Concatenate final : public Stage {
 public:
  explicit Concatenate(const StageSetup& setup) : plans_(setup.inputs), scope_(setup.scope) {
    start_next();
  }

  int64_t skip(int64_t count) override {
    return from_inputs([&] { return input_->skip(count); });
  }

 private:
  void fill(Run& out, int64_t want) override {
    from_inputs([&] { return input_->pull(out, want); });
  }

  // Starts inputs until `take` gets some elements from one, and returns how many.
  template <typename Take>
  int64_t from_inputs(const Take& take) {
    for (;; start_next()) {
      if (const int64_t taken = input_ ? take() : 0; taken > 0) return taken;
      input_.reset();
      if (started_ == plans_.size()) return 0;
    }
  }

  void start_next() {
    const size_t index = started_++;
    input_ = plans_.at(index)->start(scope_.branch(index));
  }

  std::vector<std::shared_ptr<const Plan>> plans_;
  Scope scope_;
  size_t started_ = 0;
  StagePtr input_;
};

// Each element of the first input names which of the others gives the next element.
class Choose final : public Stage {
 public:
  explicit Choose(const StageSetup& setup)
      : stop_on_empty_(setup.attrs["stop_on_empty"].flag()),
        inputs_(start_branches(setup)),
        open_(inputs_.size(), true),
        left_(inputs_.size() - 1),
        skips_(!skip_order(setup).empty()),
        endless_(setup.attrs["endless"].flag()) {}

  // Counts how often each input would be chosen, and then lets each skip that many.
  int64_t skip(int64_t count) override {
    if (!skips_ || left_ == 0) return Stage::skip(count);
    owed_.resize(inputs_.size());
    skipped_.resize(inputs_.size());
    // Choices may go on for ever after the inputs have run out.
    tally_choices(endless_ ? count : std::min(count, kLongestRun));
    int64_t total = 0;
    for (size_t index = 1; index < inputs_.size(); ++index) {
      skip_fully(inputs_[index], owed_[index], skipped_[index]);
      total += skipped_[index];
    }
    owed_.clear();
    skipped_.clear();
    return total > 0 ? total : Stage::skip(1);
  }

 private:
  // Inputs are read in runs of at most this, since some may be chosen rarely.
  static constexpr int64_t kLookahead = 64;

  void fill(Run& out, int64_t want) override {
    const size_t before = out.size();
    const auto ready = [&](Lookahead& input) {
      return out.size() == before || !input.in_hand().empty();
    };
    while (want > 0 && left_ > 0 && ready(inputs_[0])) {
      const std::span<Ref> choices = inputs_[0].peek(want);
      if (choices.empty()) return close();
      if (choices[0].failed()) return out.push_back(inputs_[0].take());
      const int64_t choice = choices[0].block().columns.at(0).integer(choices[0].row());
      if (choice < 0 || choice >= std::ssize(inputs_) - 1) {
        inputs_[0].take();
        invalid("The choice ", choice, " names none of the ", inputs_.size() - 1, " data sets.");
      }
      Lookahead& chosen = inputs_[choice + 1];
      if (!ready(chosen)) return;
      const bool ended = chosen.peek(std::min(want, kLookahead)).empty();
      inputs_[0].take();
      if (!ended) {
        out.push_back(chosen.take());
        --want;
      } else if (open_[choice]) {
        open_[choice] = false;
        chosen.close();
        if (--left_ == 0 || stop_on_empty_) return close();
      }
    }
  }

  // Stops at a choice that is at fault, which is left to `fill`.
  void tally_choices(int64_t count) {
    while (owed_[0] < count) {
      const std::span<Ref> choices = inputs_[0].peek(count - owed_[0]);
      if (choices.empty() || choices[0].failed()) return;
      const int64_t choice = choices[0].block().columns.at(0).integer(choices[0].row());
      if (choice < 0 || choice >= std::ssize(inputs_) - 1) return;
      inputs_[0].take();
      ++owed_[0];
      ++owed_[choice + 1];
    }
  }

  void close() {
    left_ = 0;
    inputs_.clear();
  }

  bool stop_on_empty_;
  std::vector<Lookahead> inputs_;
  std::vector<bool> open_;
  size_t left_;
  bool skips_;
  bool endless_;
  // For each input, in a skip that an error has interrupted.
  std::vector<int64_t> owed_;
  std::vector<int64_t> skipped_;
};

const StageRegistration kZip("zip", make_stage<Zip>);
const StageRegistration kConcatenate("concatenate", make_stage<Concatenate>);
const StageRegistration kChoose("choose", make_stage<Choose>);

}  // namespace
}  // namespace feedline
