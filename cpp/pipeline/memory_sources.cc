// Sources whose elements are already in memory.
#include <algorithm>

#include "base/random.h"
#include "pipeline/plan.h"

namespace feedline {
namespace {

// The one reference to `block`, whose values came with the plan or as its arguments.
Ref hold(Block block, const StageSetup& setup, uint64_t key) {
  if (!setup.scope.arguments || setup.scope.arguments->empty()) {
    for (Column& column : block.columns) column.make_lasting();
  }
  if (setup.scope.origin.path != nullptr) {
    Column origin = Column::allocate(DType::kInt64, 1, {kOriginWords});
    *origin.mutable_data<Origin>() = setup.scope.origin;
    block.origins = origin.repeated(block.rows);
  }
  return Ref::to(std::move(block), key);
}

// An element for each index along the first axis of "tensors". Those that "blanks" lists are
// scalars that stand in for values that nothing reads.
class Slices final : public Stage {
 public:
  explicit Slices(const StageSetup& setup)
      : pass_key_(derive_key(setup.scope.key, setup.scope.begin_pass(setup.attrs["counter"]))) {
    const Attr& listed = setup.attrs["blanks"];
    const auto blanks = listed.is_none() ? std::vector<int64_t>() : listed.integers();
    Block block;
    block.columns = setup.attrs["tensors"].tensors();
    std::optional<int64_t> rows;
    for (int64_t index = 0; index < std::ssize(block.columns); ++index) {
      if (std::find(blanks.begin(), blanks.end(), index) != blanks.end()) continue;
      Column& tensor = block.columns[index];
      const Shape shape = tensor.shape();
      if (shape.rank() == 0) invalid("Cannot slice a scalar into elements.");
      if (rows && shape[0] != *rows) {
        invalid("The tensors differ in their first size: ", *rows, " and ", shape[0], ".");
      }
      rows = shape[0];
      tensor = tensor.reshaped(shape[0], shape.from(1));
    }
    block.rows = rows.value_or(0);
    for (const int64_t index : blanks) {
      block.columns.at(index) = block.columns.at(index).repeated(block.rows);
    }
    all_ = hold(std::move(block), setup, 0);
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

// One element, made of "tensors".
class Single final : public Stage {
 public:
  explicit Single(const StageSetup& setup) {
    Block block;
    block.rows = 1;
    block.columns = setup.attrs["tensors"].tensors();
    const uint64_t key =
        derive_key(setup.scope.key, setup.scope.begin_pass(setup.attrs["counter"]));
    element_.push_back(hold(std::move(block), setup, key));
  }

 private:
  void fill(Run& out, int64_t /*want*/) override {
    if (!element_.empty()) out.push_back(std::move(element_.back()));
    element_.clear();
  }

  Run element_;
};

// The elements of the data set that is the tensor "value". Their keys are new, unless "same_keys".
class FromValue final : public Stage {
 public:
  explicit FromValue(const StageSetup& setup)
      : value_(setup.attrs["value"].tensor()),
        input_(start_value(
            value_, setup.attrs["same_keys"].flag()
                        ? setup.scope
                        : setup.scope.branch(setup.scope.begin_pass(setup.attrs["counter"])))) {}

 private:
  void fill(Run& out, int64_t want) override { input_->pull(out, want); }

  Column value_;
  StagePtr input_;
};

// A FromValue whose data set the planner knew, and made its input.
StagePtr start_inlined(const StageSetup& setup) {
  return setup.inputs.at(0)->start(setup.scope.branch(0));
}

const StageRegistration kInlined("inlined", start_inlined);
const StageRegistration kSlices("slices", make_stage<Slices>);
const StageRegistration kFromTensors("from_tensors", make_stage<Single>);
const StageRegistration kFromValue("from_value", make_stage<FromValue>);

}  // namespace
}  // namespace feedline
