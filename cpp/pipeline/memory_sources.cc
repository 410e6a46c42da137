// Sources whose elements are already in memory.
#include <algorithm>

#include "base/random.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

// An element for each index along the first axis of "tensors". Nothing is copied.
class Slices final : public Stage {
 public:
  explicit Slices(const StageSetup& setup)
      : pass_key_(derive_key(setup.scope.key, setup.scope.begin_pass(setup.attrs["counter"]))) {
    Block block;
    block.borrowed = true;
    for (const Column& tensor : setup.attrs["tensors"].tensors()) {
      const Shape& shape = tensor.shape();
      if (shape.rank() == 0) invalid("Cannot slice a scalar into elements.");
      if (!block.columns.empty() && shape[0] != block.rows) {
        invalid("The tensors differ in their first size: ", block.rows, " and ", shape[0], ".");
      }
      block.rows = shape[0];
      block.columns.push_back(tensor.reshaped(shape[0], shape.from(1)));
    }
    all_ = Ref::to(std::move(block), 0);
  }

  int64_t skip(int64_t count) override {
    count = std::min(count, all_.block().rows - next_);
    next_ += count;
    return count;
  }

 private:
  void fill(Run& out, int64_t want) override {
    const int64_t end = next_ + std::min({want, kLongestRun, all_.block().rows - next_});
    for (; next_ < end; ++next_) out.push_back(all_.share(next_, derive_key(pass_key_, next_)));
  }

  uint64_t pass_key_;
  Ref all_;
  int64_t next_ = 0;
};

// One element, made of "tensors". Nothing is copied.
class Single final : public Stage {
 public:
  explicit Single(const StageSetup& setup) {
    Block block;
    block.rows = 1;
    block.borrowed = true;
    block.columns = setup.attrs["tensors"].tensors();
    const uint64_t key =
        derive_key(setup.scope.key, setup.scope.begin_pass(setup.attrs["counter"]));
    element_.push_back(Ref::to(std::move(block), key));
  }

 private:
  void fill(Run& out, int64_t /*want*/) override {
    if (!element_.empty()) out.push_back(std::move(element_.back()));
    element_.clear();
  }

  Run element_;
};

// The elements of the data set that is the tensor "value".
class FromValue final : public Stage {
 public:
  explicit FromValue(const StageSetup& setup)
      : value_(setup.attrs["value"].tensor()),
        input_(start_value(value_,
                           setup.scope.branch(setup.scope.begin_pass(setup.attrs["counter"])))) {}

 private:
  void fill(Run& out, int64_t want) override { input_->pull(out, want); }

  Column value_;
  StagePtr input_;
};

const StageRegistration kSlices("slices", make_stage<Slices>);
const StageRegistration kFromTensors("from_tensors", make_stage<Single>);
const StageRegistration kFromValue("from_value", make_stage<FromValue>);

}  // namespace
}  // namespace feedline
