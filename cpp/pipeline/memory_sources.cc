// Sources whose elements are already in memory.
#include <algorithm>

#include "pipeline/counted_source.h"
#include "pipeline/lookup.h"
#include "pipeline/losses.h"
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

// A row for each index along the first axis of "tensors". Those that "blanks" lists are
// scalars that stand in for values that nothing reads.
Block slices_of(const Attr& attrs) {
  const Attr& listed = attrs["blanks"];
  const auto blanks = listed.is_none() ? std::vector<int64_t>() : listed.integers();
  Block block;
  block.columns = attrs["tensors"].tensors();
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
  return block;
}

StagePtr start_slices(const StageSetup& setup) {
  const uint64_t key = setup.begin_epoch_key();
  return std::make_unique<BlockRows>(hold(slices_of(setup.attrs), setup, key));
}

// One element, made of "tensors".
class Single final : public Stage {
 public:
  explicit Single(const StageSetup& setup) {
    Block block;
    block.rows = 1;
    block.columns = setup.attrs["tensors"].tensors();
    element_.push_back(hold(std::move(block), setup, setup.begin_epoch_key()));
  }

 private:
  Status fill(Run& out, int64_t /*want*/) override {
    if (!element_.empty()) out.push_back(std::move(element_.back()));
    element_.clear();
    return {};
  }

  Run element_;
};

// The elements of the dataset that is the tensor "value". Their keys are new, unless "same_keys".
class FromValue final : public Stage {
 public:
  explicit FromValue(const StageSetup& setup)
      : value_(setup.attrs["value"].tensor()),
        input_(
            start_value(value_,
                        setup.attrs["same_keys"].flag()
                            ? setup.scope
                            : setup.scope.branch(setup.scope.begin_epoch(setup.attrs["counter"])),
                        setup.position)) {
    mark(setup.position);
  }

 private:
  Status fill(Run& out, int64_t want) override {
    return mark_after(input_.pull(out, want), [this] { return input_.position(); });
  }

  Column value_;
  Input input_;
};

// A FromValue whose dataset the planner knew, and made its input.
StagePtr start_inlined(const StageSetup& setup) {
  return setup.inputs.at(0)->start(setup.scope.branch(0), setup.position);
}

int64_t checked_position(int64_t position, int64_t size) {
  if (position >= 0 && position < size) return position;
  fail(Code::kOutOfRange, "There is no element ", position, " among ", size, ".");
}

Fetch slices_lookup(const Attr& attrs) {
  Block block = slices_of(attrs);
  for (Column& column : block.columns) column.make_lasting();
  return [all = std::make_shared<const Ref>(Ref::to(std::move(block), 0))](const Wanted& wanted) {
    Run run(wanted.positions.size());
    for (size_t at = 0; at < run.size(); ++at) {
      run[at] =
          all->share(checked_position(wanted.positions[at], all->block().rows), wanted.key_at(at));
    }
    return run;
  };
}

// The elements of "plan", whose values are in memory already.
Fetch held_lookup(const Attr& attrs) {
  Epochs epochs;
  Losses losses;
  const auto held = std::make_shared<Run>();
  consume(*attrs["plan"].object<Plan>()->start({&epochs, 0, nullptr}), *held, INT64_MAX, losses);
  return [held](const Wanted& wanted) {
    Run run(wanted.positions.size());
    for (size_t at = 0; at < run.size(); ++at) {
      const Ref& ref = (*held)[checked_position(wanted.positions[at], std::ssize(*held))];
      run[at] = ref.share(ref.row(), wanted.key_at(at));
    }
    return run;
  };
}

const StageRegistration kInlined("inlined", start_inlined);
const StageRegistration kSlices("slices", start_slices);
const StageRegistration kFromTensors("from_tensors", make_stage<Single>);
const StageRegistration kFromValue("from_value", make_stage<FromValue>);
const LookupRegistration kSlicesLookup("slices", slices_lookup);
const LookupRegistration kHeldLookup("held", held_lookup);

}  // namespace
}  // namespace feedline
