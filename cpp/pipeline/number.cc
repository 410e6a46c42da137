// Numbers the calls of the functions that follow, for their seeded random operations.
#include "base/random.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

// The numbers go on from one pass of a repeat to the next, if each of its elements is made of
// "scale" of these. Where that is not known, "scale" is 0, and each pass starts far from the last.
// A rank has the numbers from "start" on, "step" apart. A worker has every "workers"-th "group" of
// the rank's.
class Number final : public Stage {
 public:
  explicit Number(const StageSetup& setup)
      : step_(setup.attrs["step"].integer()),
        group_(setup.attrs["group"].integer()),
        others_(group_ * (setup.attrs["workers"].integer() - 1)),
        input_(setup.start_input()) {
    const Scope& scope = setup.scope;
    const uint64_t scale = setup.attrs["scale"].integer();
    const uint64_t before = scope.repeated * scale + group_ * setup.attrs["worker"].integer();
    first_ = (scale == 0 ? scope.first_call() : derive_key(scope.call, 0)) +
             setup.attrs["start"].integer() + before * step_;
  }

  int64_t skip(int64_t count) override {
    const int64_t skipped = input_->skip(count);
    given_ += skipped;
    return skipped;
  }

  int64_t in_hand() const override { return input_->in_hand(); }

 private:
  void fill(Run& out, int64_t want) override {
    const int64_t count = input_->pull(out, want);
    for (Ref& ref : std::span(out).last(count)) {
      const uint64_t passed_over = others_ == 0 ? 0 : given_ / group_ * others_;
      ref.set_call(first_ + (given_++ + passed_over) * step_);
    }
  }

  uint64_t step_;
  uint64_t group_;
  uint64_t others_;
  StagePtr input_;
  uint64_t first_ = 0;
  uint64_t given_ = 0;
};

const StageRegistration kNumber("number", make_stage<Number>);

}  // namespace
}  // namespace feedline
