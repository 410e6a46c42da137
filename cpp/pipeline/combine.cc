// Stages with several inputs.
#include <algorithm>

#include "base/finally.h"
#include "base/random.h"
#include "pipeline/lookup.h"
#include "pipeline/losses.h"
#include "pipeline/plan.h"
#include "tensor/gather.h"

namespace feedline {
namespace {

std::vector<Input> start_branches(const StageSetup& setup) {
  std::vector<Input> branches;
  for (const auto& plan : setup.inputs) {
    branches.emplace_back(plan->start(setup.scope.branch(branches.size())));
  }
  return branches;
}

// An input that counts its epochs in a copy, so that its siblings can begin the same ones.
class CountingApart final : public Stage {
 public:
  CountingApart(const Plan& plan, const Scope& scope, Epochs first)
      : own_(std::move(first)),
        shared_(scope.epochs),
        input_(plan.start(scope.counting_in(&own_))) {
    shared_->raise_to(own_.begun);
  }

 private:
  Status fill(Run& out, int64_t want) override {
    const Finally report([this] { shared_->raise_to(own_.begun); });
    return input_.pull(out, want);
  }

  Status discard(int64_t count) override {
    const Finally report([this] { shared_->raise_to(own_.begun); });
    return input_.skip(count);
  }

  Epochs own_;
  Epochs* shared_;
  Input input_;
};

// "in_line" lists groups of counters whose random orders must be the same in every input.
// With "same_key", one such order is varied by the scope's key instead.
std::vector<Input> start_zipped(const StageSetup& setup) {
  if (setup.attrs["in_line"].is_none()) return start_branches(setup);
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
  std::vector<Input> branches;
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
// depend on how long the runs are.
class Zip final : public Stage {
 public:
  explicit Zip(const StageSetup& setup)
      : inputs_(start_zipped(setup)),
        skip_order_(skip_order(setup)),
        skipped_(inputs_.size()),
        pairs_data_(setup.attrs["pairs_data"].flag()) {}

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
    return {};
  }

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
  explicit Concatenate(const StageSetup& setup) : plans_(setup.inputs), scope_(setup.scope) {
    start_next();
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
      if (Status status = take(); !status.ended()) return status;
      input_.close();
      if (started_ == plans_.size()) return {};
    }
  }

  void start_next() {
    const size_t index = started_++;
    input_ = Input(plans_.at(index)->start(scope_.branch(index)));
  }

  std::vector<std::shared_ptr<const Plan>> plans_;
  Scope scope_;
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

 private:
  // Counts how often each input would be chosen, and then lets each skip that many.
  Status discard(int64_t count) override {
    if (!skips_ || left_ == 0) return Stage::discard(count);
    owed_.resize(inputs_.size());
    skipped_.resize(inputs_.size());
    // Choices may go on for ever after the inputs have run out.
    Status status = tally_choices(endless_ ? count : std::min(count, kLongestRun));
    if (status.paused) return status;
    int64_t total = 0;
    for (size_t index = 1; index < inputs_.size(); ++index) {
      status = inputs_[index].skip_until(owed_[index], skipped_[index]);
      if (status.paused) return status;
      total += skipped_[index];
    }
    owed_.clear();
    skipped_.clear();
    return total > 0 ? Status(total) : Stage::discard(1);
  }

  // Inputs are read in runs of at most this, since some may be chosen rarely.
  static constexpr int64_t kLookahead = 64;

  Status fill(Run& out, int64_t want) override {
    const size_t before = out.size();
    const auto ready = [&](Input& input) {
      return out.size() == before || !input.in_hand().empty();
    };
    while (want > 0 && left_ > 0 && ready(inputs_[0])) {
      if (Status status = inputs_[0].peek(want); !status) return status.paused ? status : close();
      const Ref& next = inputs_[0].in_hand()[0];
      if (next.failed()) return inputs_[0].pull(out, 1);
      const int64_t choice = next.block().columns.at(0).integer(next.row());
      if (choice < 0 || choice >= std::ssize(inputs_) - 1) {
        inputs_[0].take();
        invalid("The choice ", choice, " names none of the ", inputs_.size() - 1, " datasets.");
      }
      Input& chosen = inputs_[choice + 1];
      if (!ready(chosen)) break;
      Status status = chosen.peek(std::min(want, kLookahead));
      if (status.paused) return status;
      inputs_[0].take();
      if (status) {
        out.push_back(chosen.take());
        --want;
      } else if (open_[choice]) {
        open_[choice] = false;
        chosen.close();
        if (--left_ == 0 || stop_on_empty_) return close();
      }
    }
    return {};
  }

  // Stops at a choice that is at fault, which is left to `fill`.
  Status tally_choices(int64_t count) {
    while (owed_[0] < count) {
      if (Status status = inputs_[0].peek(count - owed_[0]); !status) return status;
      const Ref& next = inputs_[0].in_hand()[0];
      const int64_t choice = next.failed() ? -1 : next.block().columns.at(0).integer(next.row());
      if (choice < 0 || choice >= std::ssize(inputs_) - 1) break;
      inputs_[0].take();
      ++owed_[0];
      ++owed_[choice + 1];
    }
    return {};
  }

  Status close() {
    left_ = 0;
    inputs_.clear();
    return {};
  }

  bool stop_on_empty_;
  std::vector<Input> inputs_;
  std::vector<bool> open_;
  size_t left_;
  bool skips_;
  bool endless_;
  // For each input, in a skip that was interrupted.
  std::vector<int64_t> owed_;
  std::vector<int64_t> skipped_;
};

const StageRegistration kZip("zip", make_stage<Zip>);
const StageRegistration kConcatenate("concatenate", make_stage<Concatenate>);
const StageRegistration kChoose("choose", make_stage<Choose>);
const LookupRegistration kZipLookup("zip", zip_lookup);
const LookupRegistration kConcatenateLookup("concatenate", concatenate_lookup);

}  // namespace
}  // namespace feedline
