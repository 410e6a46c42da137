// Stages that take all of several inputs: side by side, or one after another.
#include <algorithm>

#include "base/finally.h"
#include "base/random.h"
#include "pipeline/counter_record.h"
#include "pipeline/lookup.h"
#include "pipeline/losses.h"
#include "pipeline/plan.h"
#include "tensor/gather.h"

namespace feedline {
namespace {

// An input that counts its epochs in a copy, so that its siblings can begin the same ones.
class CountingApart final : public Stage {
 public:
  CountingApart(const Plan& plan, const Scope& scope, const Position& position, Epochs first)
      : own_(std::move(first)),
        shared_(scope.epochs),
        input_(plan.start(scope.counting_in(&own_), position)) {
    mark(position);
    shared_->raise_to(own_.begun);
  }

 private:
  Status fill(Run& out, int64_t want) override {
    const Finally report([this] { shared_->raise_to(own_.begun); });
    return mark_after(input_.pull(out, want), [this] { return input_.position(); });
  }

  Status discard(int64_t count) override {
    const Finally report([this] { shared_->raise_to(own_.begun); });
    return mark_after(input_.skip(count), [this] { return input_.position(); });
  }

  Epochs own_;
  Epochs* shared_;
  Input input_;
};

// "in_line" lists groups of counters whose random orders must be the same in every input.
// With "same_key", one such order is varied by the scope's key instead.
std::vector<Input> start_in_line(const StageSetup& setup, SavedCursor& saved) {
  std::vector<Input> branches;
  Epochs first = *setup.scope.epochs;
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
  for (const auto& plan : setup.inputs) {
    const Scope scope = setup.scope.branch(setup.attrs["same_key"].flag() ? 0 : branches.size());
    branches.emplace_back(std::make_unique<CountingApart>(*plan, scope, saved.input(), first));
  }
  return branches;
}

// Empty if the inputs cannot skip one after another.
std::vector<int64_t> skip_order(const StageSetup& setup) {
  const Attr& order = setup.attrs["skip_order"];
  return order.is_none() ? std::vector<int64_t>() : order.integers();
}

Key branch_key(Key key, size_t input) { return {derive_key(key, ~input), key.call}; }

void zip_good(std::span<Input> inputs, size_t count, Run& out) {
  std::vector<uint64_t> keys(count);
  Block joined;
  joined.rows = static_cast<int64_t>(count);
  for (Input& input : inputs) {
    Run run;
    input.take(count, run);
    for (size_t row = 0; row < count; ++row) keys[row] = derive_key(run[row].key(), keys[row]);
    append_columns(joined, gather(std::move(run)));
  }
  Ref::append_all(std::move(joined), out, [&keys](int64_t row) { return keys[row]; });
}

// Every input gives up an element, so that they stay in step.
void zip_failed(std::span<Input> inputs, Run& out) {
  const size_t before = out.size();
  for (Input& input : inputs) {
    Ref ref = input.take();
    if (ref.failed() && out.size() == before) out.push_back(std::move(ref));
  }
}

// Puts side by side `count` elements that each input has in hand.
void zip_elements(std::span<Input> inputs, size_t count, Run& out) {
  while (count > 0) {
    size_t good = count;
    for (Input& input : inputs) {
      const auto refs = input.in_hand().first(good);
      good = std::ranges::find_if(refs, &Ref::failed) - refs.begin();
    }
    good > 0 ? zip_good(inputs, good, out) : zip_failed(inputs, out);
    count -= std::max<size_t>(good, 1);
  }
}

// An input is pulled only when its next element is needed, so the epochs that it begins do not
// depend on how long the runs are. "counters" are those for whose epochs the inputs compete.
class Zip final : public Stage {
 public:
  explicit Zip(const StageSetup& setup)
      : shared_(setup),
        skip_order_(skip_order(setup)),
        skipped_(setup.inputs.size()),
        pairs_data_(setup.attrs["pairs_data"].flag()) {
    SavedCursor saved = setup.saved("zip");
    given_ = saved.number(0, INT64_MAX / 2);
    if (!setup.attrs["in_line"].is_none()) inputs_ = start_in_line(setup, saved);
    for (size_t index = inputs_.size(); index < setup.inputs.size(); ++index) {
      shared_.set(saved.numbers(shared_.size()));
      shared_.append_to(first_epochs_);
      inputs_.emplace_back(setup.inputs[index]->start(setup.scope.branch(index), saved.input()));
    }
    shared_.raise_to(saved.numbers(shared_.size()));
  }

 private:
  Status discard(int64_t count) override {
    if (skip_order_.empty() || inputs_.empty()) return Stage::discard(count);
    for (const int64_t index : skip_order_) {
      Status status = inputs_[index].skip_until(count, skipped_[index]);
      if (status.paused) return status;
      count = std::min(count, skipped_[index]);
    }
    std::fill(skipped_.begin(), skipped_.end(), 0);
    return count > 0 ? Status(count) : Stage::discard(1);
  }

  Status fill(Run& out, int64_t want) override {
    // Even after one has ended the others are asked, so that a cache in them sees its end too.
    size_t count = want;
    try {
      for (Input& input : inputs_) {
        Status status = input.peek(want);
        if (status.paused) return status;
        count = std::min<size_t>(count, status.count);
      }
    } catch (const Error& error) {
      if (!pairs_data_ || error.blame != Blame::kData) throw;
      refuse_to_skip(error,
                     "it hides how many elements one input of zip has lost, so the pairs after ",
                     "it would not match. If they need not, put ignore_errors before zip.");
    }
    if (count == 0) inputs_.clear();
    zip_elements(inputs_, count, out);
    if (count == 0) return {};
    Numbers numbers = {given_ += static_cast<int64_t>(count)};
    numbers.insert(numbers.end(), first_epochs_.begin(), first_epochs_.end());
    shared_.append_to(numbers);
    Positions positions;
    for (const Input& input : inputs_) positions.push_back(input.position());
    const Position here = in_step("zip", std::move(numbers), std::move(positions));
    if (shared_.size() > 0 && here.replays_epochs()) return {};
    return mark_after(static_cast<int64_t>(count), [&] { return here; });
  }

  CounterRecord shared_;
  Numbers first_epochs_;  // Where those stood as each input was started.
  int64_t given_ = 0;
  std::vector<Input> inputs_;
  std::vector<int64_t> skip_order_;
  std::vector<int64_t> skipped_;  // By each input, in a call that was interrupted.
  bool pairs_data_;
};

Fetch zip_lookup(const Attr& attrs) {
  return [inputs = input_lookups(attrs)](Wanted wanted) {
    std::vector<Input> parts;
    for (const Fetch& input : inputs) {
      Wanted branch = wanted;
      for (Key& key : branch.epoch_keys) key = branch_key(key, parts.size());
      parts.emplace_back(input(std::move(branch)));
    }
    Run run;
    zip_elements(parts, wanted.positions.size(), run);
    for (size_t at = 0; at < run.size(); ++at) {
      if (!run[at].failed()) run[at].set_key(wanted.key_at(at));
    }
    return run;
  };
}

class Concatenate final : public Stage {
 public:
  explicit Concatenate(const StageSetup& setup)
      : plans_(setup.inputs), scope_(setup.scope), epochs_(setup) {
    SavedCursor saved = setup.saved("concatenate");
    given_ = saved.number(0, INT64_MAX / 2);
    started_ = saved.number(0, std::ssize(plans_) - 1);
    epochs_.restore(saved);
    start_next(saved.input());
  }

 private:
  Status discard(int64_t count) override {
    return from_inputs([&] { return input_.skip(count); });
  }

  Status fill(Run& out, int64_t want) override {
    return from_inputs([&] { return input_.pull(out, want); });
  }

  // Starts inputs until `take` finds one that has not ended.
  template <typename Take>
  Status from_inputs(const Take& take) {
    for (;; start_next()) {
      if (Status status = take(); !status.ended()) {
        given_ += std::min(status.count, INT64_MAX / 2 - given_);
        return mark_after(status, [this] { return here(); });
      }
      input_.close();
      epochs_.note_end();
      if (started_ == plans_.size()) return {};
    }
  }

  void start_next(const Position& position = {}) {
    const size_t index = started_++;
    epochs_.note_start();
    input_ = Input(plans_.at(index)->start(scope_.branch(index), position));
  }

  Position here() const {
    Numbers numbers = {given_, static_cast<int64_t>(started_) - 1};
    epochs_.append_to(numbers);
    return in_step("concatenate", std::move(numbers), {input_.position()});
  }

  std::vector<std::shared_ptr<const Plan>> plans_;
  Scope scope_;
  InputEpochs epochs_;
  int64_t given_ = 0;
  size_t started_ = 0;
  Input input_;
};

// "starts" gives the position of each input's first element.
Fetch concatenate_lookup(const Attr& attrs) {
  return [starts = attrs["starts"].integers(), inputs = input_lookups(attrs)](Wanted wanted) {
    std::vector<Wanted> parts(inputs.size());
    std::vector<std::vector<size_t>> places(inputs.size());
    for (size_t at = 0; at < wanted.positions.size(); ++at) {
      const int64_t position = wanted.positions[at];
      const size_t input = part_at(starts, position);
      parts.at(input).positions.push_back(position - starts[input]);
      parts[input].epoch_keys.push_back(branch_key(wanted.epoch_keys[at], input));
      places[input].push_back(at);
    }
    Run run(wanted.positions.size());
    for (size_t input = 0; input < inputs.size(); ++input) {
      if (places[input].empty()) continue;
      Run part = inputs[input](std::move(parts[input]));
      for (size_t at = 0; at < part.size(); ++at) run[places[input][at]] = std::move(part[at]);
    }
    return run;
  };
}

const StageRegistration kZip("zip", make_stage<Zip>);
const StageRegistration kConcatenate("concatenate", make_stage<Concatenate>);
const LookupRegistration kZipLookup("zip", zip_lookup);
const LookupRegistration kConcatenateLookup("concatenate", concatenate_lookup);

}  // namespace
}  // namespace feedline
