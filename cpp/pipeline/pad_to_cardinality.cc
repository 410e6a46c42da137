// The stage that gives its input, and then "filler" until there have been "count" elements.
#include <algorithm>

#include "base/random.h"
#include "pipeline/input.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

Ref make_filler(const StageSetup& setup) {
  Block block;
  block.rows = 1;
  block.columns = setup.attrs["filler"].tensors();
  // The input's keys come from the same epoch key, and these must differ from them.
  return Ref::to(std::move(block), derive_key(setup.begin_epoch_key(), ~uint64_t{0}));
}

class PadToCardinality final : public Stage {
 public:
  explicit PadToCardinality(const StageSetup& setup)
      : count_(setup.attrs["count"].integer()), filler_(make_filler(setup)) {
    if (count_ < 0)
      invalid("pad_to_cardinality needs a cardinality of at least 0, not ", count_, ".");
    SavedCursor saved = setup.saved("pad");
    given_ = saved.number(0, count_);
    input_ = Input(setup.start_input(saved.input()));
  }

 private:
  Status fill(Run& out, int64_t want) override {
    if (given_ == count_) return require_end();
    want = std::min(want, count_ - given_);
    if (Status status = counted(input_.pull(out, want)); !status.ended()) return status;
    for (const int64_t end = given_ + std::min(want, kLongestRun); given_ < end; ++given_) {
      out.push_back(filler_.share(0, derive_key(filler_.key(), given_)));
    }
    return {};
  }

  Status discard(int64_t count) override {
    if (given_ == count_) return require_end();
    count = std::min(count, count_ - given_);
    if (Status status = counted(input_.skip(count)); !status.ended()) return status;
    given_ += count;
    return count;
  }

  Status counted(const Status& status) {
    given_ += status.count;
    return mark_after(status, [this] { return in_step("pad", {given_}, {input_.position()}); });
  }

  // To stop here without a word would lose the rest of the input.
  Status require_end() {
    if (Status status = input_.peek(1); !status) return status;
    input_.close();
    invalid("pad_to_cardinality was to pad to ", count_, " elements, but its input has more.");
  }

  int64_t count_;
  Ref filler_;
  Input input_;
  int64_t given_ = 0;
};

const StageRegistration kPadToCardinality("pad_to_cardinality", make_stage<PadToCardinality>);

}  // namespace
}  // namespace feedline
