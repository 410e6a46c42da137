// Lookups in memory, and those that are made of others.
#include "pipeline/lookup.h"

#include <algorithm>

#include "base/random.h"
#include "pipeline/apply.h"
#include "pipeline/plan.h"
#include "tensor/gather.h"

namespace feedline {
namespace {

using Lookups = std::vector<std::shared_ptr<const Lookup>>;

Lookups input_lookups(const Attr& attrs) {
  Lookups inputs;
  for (const Attr& input : attrs["inputs"].list()) inputs.push_back(make_lookup(input));
  return inputs;
}

uint64_t wanted_key(const Wanted& wanted, size_t at) {
  return derive_key(wanted.pass_keys[at], wanted.positions[at]);
}

Key branch_key(Key key, size_t input) { return {derive_key(key, ~input), key.call}; }

// The last part that starts at or before `position`, which passes over empty ones.
size_t part_at(const std::vector<int64_t>& starts, int64_t position) {
  return std::upper_bound(starts.begin(), starts.end(), position) - starts.begin() - 1;
}

// Replaces each position with "start" + "step" * position.
class Progression {
 public:
  explicit Progression(const Attr& attrs)
      : start_(attrs["start"].integer()), step_(attrs["step"].integer()) {}
  int64_t operator()(int64_t position) const {
    return static_cast<int64_t>(start_ + step_ * position);
  }

 private:
  uint64_t start_;
  uint64_t step_;
};

class RangeLookup final : public Lookup {
 public:
  explicit RangeLookup(const Attr& attrs) : number_at_(attrs) {}

  Run fetch(Wanted wanted) const override {
    Block block;
    block.rows = std::ssize(wanted.positions);
    Column& numbers = block.columns.emplace_back(Column::allocate(DType::kInt64, block.rows, {}));
    std::transform(wanted.positions.begin(), wanted.positions.end(),
                   numbers.mutable_data<int64_t>(), number_at_);
    Run run;
    Ref::append_all(std::move(block), run, [&](int64_t row) { return wanted_key(wanted, row); });
    return run;
  }

 private:
  Progression number_at_;
};

// The elements of a plan whose values are in memory already. Slices all share one block.
class HeldLookup final : public Lookup {
 public:
  HeldLookup(const Plan& plan, bool sliced) : sliced_(sliced) {
    Passes passes;
    const StagePtr stage = plan.start({&passes, 0, nullptr});
    while (stage->pull(held_, sliced_ ? 1 : kLongestRun) > 0 && !sliced_) {
    }
    size_ = sliced_ && !held_.empty() ? held_[0].block().rows : std::ssize(held_);
  }

  Run fetch(Wanted wanted) const override {
    Run run;
    run.reserve(wanted.positions.size());
    for (const int64_t position : wanted.positions) {
      if (position < 0 || position >= size_) {
        fail(Code::kOutOfRange, "There is no element ", position, " among ", size_, ".");
      }
      const Ref& held = held_[sliced_ ? 0 : position];
      run.push_back(held.share(sliced_ ? position : held.row(), wanted_key(wanted, run.size())));
    }
    return run;
  }

 private:
  bool sliced_;
  Run held_;
  int64_t size_ = 0;
};

// For take, skip and shard.
class StrideLookup final : public Lookup {
 public:
  explicit StrideLookup(const Attr& attrs) : moved_(attrs), input_(input_lookups(attrs).at(0)) {}

  Run fetch(Wanted wanted) const override {
    for (int64_t& position : wanted.positions) position = moved_(position);
    return input_->fetch(std::move(wanted));
  }

 private:
  Progression moved_;
  std::shared_ptr<const Lookup> input_;
};

// For files that are read side by side. Stretch i begins at position "starts"[i]. In it the same
// files take turns, and their first records are "firsts" from "turns"[i] to "turns"[i + 1].
class InterleavedLookup final : public Lookup {
 public:
  explicit InterleavedLookup(const Attr& attrs)
      : starts_(attrs["starts"].integers()),
        turns_(attrs["turns"].integers()),
        firsts_(attrs["firsts"].integers()),
        input_(input_lookups(attrs).at(0)) {}

  Run fetch(Wanted wanted) const override {
    for (int64_t& position : wanted.positions) {
      const size_t stretch = part_at(starts_, position);
      const int64_t files = turns_.at(stretch + 1) - turns_.at(stretch);
      const int64_t turn = position - starts_[stretch];
      position = firsts_.at(turns_[stretch] + turn % files) + turn / files;
    }
    return input_->fetch(std::move(wanted));
  }

 private:
  std::vector<int64_t> starts_;
  std::vector<int64_t> turns_;
  std::vector<int64_t> firsts_;
  std::shared_ptr<const Lookup> input_;
};

class MapLookup final : public Lookup {
 public:
  explicit MapLookup(const Attr& attrs) : function_(attrs), input_(input_lookups(attrs).at(0)) {}

  Run fetch(Wanted wanted) const override {
    return function_.apply(input_->fetch(std::move(wanted)));
  }

 private:
  ElementFunction function_;
  std::shared_ptr<const Lookup> input_;
};

class NumberLookup final : public Lookup {
 public:
  explicit NumberLookup(const Attr& attrs) : input_(input_lookups(attrs).at(0)) {}

  Run fetch(Wanted wanted) const override {
    Run run = input_->fetch(wanted);
    for (size_t at = 0; at < run.size(); ++at) {
      run[at].set_call(wanted.pass_keys[at].call + wanted.positions[at]);
    }
    return run;
  }

 private:
  std::shared_ptr<const Lookup> input_;
};

// "starts" gives the position of each input's first element.
class ConcatenateLookup final : public Lookup {
 public:
  explicit ConcatenateLookup(const Attr& attrs)
      : starts_(attrs["starts"].integers()), inputs_(input_lookups(attrs)) {}

  Run fetch(Wanted wanted) const override {
    std::vector<Wanted> parts(inputs_.size());
    std::vector<std::vector<size_t>> places(inputs_.size());
    for (size_t at = 0; at < wanted.positions.size(); ++at) {
      const int64_t position = wanted.positions[at];
      const size_t input = part_at(starts_, position);
      parts.at(input).positions.push_back(position - starts_[input]);
      parts[input].pass_keys.push_back(branch_key(wanted.pass_keys[at], input));
      places[input].push_back(at);
    }
    Run run(wanted.positions.size());
    for (size_t input = 0; input < inputs_.size(); ++input) {
      if (places[input].empty()) continue;
      Run part = inputs_[input]->fetch(std::move(parts[input]));
      for (size_t at = 0; at < part.size(); ++at) run[places[input][at]] = std::move(part[at]);
    }
    return run;
  }

 private:
  std::vector<int64_t> starts_;
  Lookups inputs_;
};

class ZipLookup final : public Lookup {
 public:
  explicit ZipLookup(const Attr& attrs) : inputs_(input_lookups(attrs)) {}

  Run fetch(Wanted wanted) const override {
    std::vector<Run> parts;
    for (const auto& input : inputs_) {
      Wanted branch = wanted;
      for (Key& key : branch.pass_keys) key = branch_key(key, parts.size());
      parts.push_back(input->fetch(std::move(branch)));
    }
    Run run(wanted.positions.size());
    std::vector<size_t> good;
    for (size_t at = 0; at < run.size(); ++at) {
      const auto failed = std::find_if(parts.begin(), parts.end(),
                                       [at](const Run& part) { return part[at].failed(); });
      if (failed == parts.end()) {
        good.push_back(at);
      } else {
        run[at] = std::move((*failed)[at]);
      }
    }
    if (good.empty()) return run;
    Run joined;
    Ref::append_all(side_by_side(parts, good), joined,
                    [&](int64_t row) { return wanted_key(wanted, good[row]); });
    for (size_t row = 0; row < good.size(); ++row) run[good[row]] = std::move(joined[row]);
    return run;
  }

 private:
  static Block side_by_side(std::vector<Run>& parts, const std::vector<size_t>& rows) {
    Block all;
    all.rows = std::ssize(rows);
    for (Run& part : parts) {
      Run chosen;
      for (const size_t at : rows) chosen.push_back(std::move(part[at]));
      append_columns(all, gather(std::move(chosen)));
    }
    return all;
  }

  Lookups inputs_;
};

}  // namespace

std::shared_ptr<const Lookup> make_lookup(const Attr& attrs) {
  const std::string kind = attrs["kind"].text();
  if (kind == "records") return attrs["table"].object<RecordLookup>();
  if (kind == "range") return std::make_shared<RangeLookup>(attrs);
  if (kind == "slices") return std::make_shared<HeldLookup>(Plan(kind, attrs, {}), true);
  if (kind == "held") return std::make_shared<HeldLookup>(*attrs["plan"].object<Plan>(), false);
  if (kind == "stride") return std::make_shared<StrideLookup>(attrs);
  if (kind == "interleaved") return std::make_shared<InterleavedLookup>(attrs);
  if (kind == "map") return std::make_shared<MapLookup>(attrs);
  if (kind == "number") return std::make_shared<NumberLookup>(attrs);
  if (kind == "concatenate") return std::make_shared<ConcatenateLookup>(attrs);
  if (kind == "zip") return std::make_shared<ZipLookup>(attrs);
  fail(Code::kInternal, "No lookup is named ", quote(kind), ".");
}

}  // namespace feedline
