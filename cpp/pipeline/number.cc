// Numbers the calls of the functions that follow, for their seeded random operations.
#include "base/random.h"
#include "pipeline/lookup.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

// The numbers go on from one epoch of a repeat to the next, if each of its elements is made of
// "scale" of these. Where that is not known, "scale" is 0, and each epoch starts far from the last.
// A rank has the numbers from "start" on, "step" apart. A worker has every "workers"-th "group" of
// the rank's.
class Number final : public Stage {
 public:
  explicit Number(const StageSetup& setup)
      : step_(setup.attrs["step"].integer() * setup.scope.lane.count),
        group_(setup.attrs["group"].integer()),
        others_(group_ * (setup.attrs["workers"].integer() - 1)) {
    SavedCursor saved = setup.saved("number");
    given_ = saved.number();
    input_ = setup.start_input(saved.input());
    const Scope& scope = setup.scope;
    const uint64_t scale = setup.attrs["scale"].integer();
    const uint64_t before = scope.repeated * scale + group_ * setup.attrs["worker"].integer();
    first_ = (scale == 0 ? scope.first_call() : derive_key(scope.call, 0)) +
             setup.attrs["start"].integer() + before * step_;
    first_ += scope.lane.index;
  }

  Status discard(int64_t count) override {
    Status status = input_->skip(count);
    given_ += status.count;
    return marked(status);
  }

  int64_t in_hand() const override { return input_->in_hand(); }

 private:
  Status fill(Run& out, int64_t want) override {
    Status status = input_->pull(out, want);
    for (Ref& ref : std::span(out).last(status.count)) {
      const uint64_t of_others = others_ == 0 ? 0 : given_ / group_ * others_;
      ref.set_call(first_ + (given_++ + of_others) * step_);
    }
    return marked(status);
  }

  Status marked(const Status& status) {
    const auto given = static_cast<int64_t>(given_);
    return mark_after(status, [&] { return in_step("number", {given}, {input_->position()}); });
  }

  uint64_t step_;
  uint64_t group_;
  uint64_t others_;
  StagePtr input_;
  uint64_t first_ = 0;
  uint64_t given_ = 0;
};

Fetch number_lookup(const Attr& attrs) {
  return [input = input_lookups(attrs).at(0)](Wanted wanted) {
    Run run = input(wanted);
    for (size_t at = 0; at < run.size(); ++at) {
      run[at].set_call(wanted.epoch_keys[at].call + wanted.positions[at]);
    }
    return run;
  };
}

const StageRegistration kNumber("number", make_stage<Number>);
const LookupRegistration kNumberLookup("number", number_lookup);

}  // namespace
}  // namespace feedline
