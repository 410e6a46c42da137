// Broadcasting along the outer axes of ragged tensors, and of the dense ones beside them.
#include <algorithm>

#include "ops/features/row_splits.h"
#include "ops/op.h"
#include "tensor/rows.h"

namespace feedline {
namespace {

constexpr int64_t kRaggedAxis = -1;

// One element of one operand, while the axes are walked from the outermost on.
class BroadcastOperand {
 public:
  // `sizes` has one for each axis with row splits. It is kRaggedAxis unless the rows are uniform.
  BroadcastOperand(std::span<const Column> parts, int64_t row, std::span<const int64_t> sizes,
                   int outer, int inner)
      : ragged_(parts, row) {
    const Shape& flat = ragged_.flat_shape;
    const int leading = flat.rank() - inner;
    first_split_ = outer - leading - std::ssize(sizes) + 1;
    if (leading < 1 || first_split_ < 1) invalid("The shape ", flat, " is not the declared one.");
    sizes_.assign(first_split_ - 1, 1);
    sizes_.push_back(sizes.empty() ? flat[0] : ragged_.rows());
    sizes_.insert(sizes_.end(), sizes.begin(), sizes.end());
    sizes_.insert(sizes_.end(), flat.begin() + 1, flat.begin() + leading);
    flat_shape_ = flat.from(leading).with_leading(Shape(std::span(flat.begin(), leading)).size());
  }

  bool stretches(int axis) const { return sizes_[axis] == 1; }

  // The first entry and the length of what lies in the result's row `index` of that axis.
  std::pair<int64_t, int64_t> list_at(int axis, size_t index) const {
    const int64_t entry = entries[index];
    if (sizes_[axis] != kRaggedAxis) return {entry * sizes_[axis], sizes_[axis]};
    const std::vector<int64_t>& splits = ragged_.splits[axis - first_split_];
    return {splits.at(entry), splits.at(entry + 1) - splits[entry]};
  }

  // The values, with one axis for all the outer ones.
  Column::Cell flat() const {
    if (std::ranges::any_of(entries, [&](int64_t entry) { return entry >= flat_shape_[0]; })) {
      invalid("The rows of a ragged tensor are not as long as its shape declares.");
    }
    return {ragged_.values, flat_shape_};
  }

  // For each of the result's entries on the last axis that was walked, which of its own goes there.
  std::vector<int64_t> entries = {0};

 private:
  RaggedRow ragged_;
  int64_t first_split_;
  std::vector<int64_t> sizes_;
  Shape flat_shape_;
};

// Returns the result's row splits for that axis.
std::vector<int64_t> walk_axis(std::vector<BroadcastOperand>& operands, int axis) {
  const auto model =
      std::ranges::find_if(operands, [&](auto& one) { return !one.stretches(axis); });
  std::vector<int64_t> splits = {0};
  for (size_t index = 0; index < operands[0].entries.size(); ++index) {
    const int64_t length = model == operands.end() ? 1 : model->list_at(axis, index).second;
    splits.push_back(splits.back() + length);
  }
  for (BroadcastOperand& operand : operands) {
    const int64_t step = operand.stretches(axis) ? 0 : 1;
    std::vector<int64_t> below(splits.back());
    for (size_t index = 0; index + 1 < splits.size(); ++index) {
      const auto [first, own] = operand.list_at(axis, index);
      const int64_t length = splits[index + 1] - splits[index];
      if (step == 1 && own != length) {
        invalid("Lengths of ", length, " and ", own, " on axis ", axis, " cannot be broadcast.");
      }
      for (int64_t at = 0; at < length; ++at) below[splits[index] + at] = first + at * step;
    }
    operand.entries = std::move(below);
  }
  return splits;
}

// Takes the parts of each operand. "sizes" has a list for each, as BroadcastOperand takes it. The
// first "outer" axes of the result are broadcast, and the last "inner" ones are left as they are.
// Gives each operand's flat values, and then the row splits that they share.
Columns ragged_broadcast(const Call& call, const Attr& attrs) {
  const auto outer = static_cast<int>(attrs["outer"].integer());
  const auto inner = static_cast<int>(attrs["inner"].integer());
  std::vector<std::vector<int64_t>> sizes;
  std::vector<std::span<const Column>> parts;
  std::span<const Column> rest = call.inputs;
  for (const Attr& own : attrs["sizes"].list()) {
    parts.push_back(rest.first(sizes.emplace_back(own.integers()).size() + 1));
    rest = rest.subspan(parts.back().size());
  }
  std::vector<IntegerRows> splits(outer);
  std::vector<IntegerRows> picked(parts.size());
  std::vector<std::vector<Column::Cell>> flats(parts.size());
  for (int64_t row = 0; row < call.rows; ++row) {
    std::vector<BroadcastOperand> operands;
    for (size_t at = 0; at < parts.size(); ++at) {
      operands.emplace_back(parts[at], row, sizes[at], outer, inner);
    }
    for (int axis = 0; axis < outer; ++axis) {
      splits[axis].append(walk_axis(operands, axis));
      splits[axis].end_row();
    }
    for (size_t at = 0; at < parts.size(); ++at) {
      flats[at].push_back(operands[at].flat());
      picked[at].append(operands[at].entries);
      picked[at].end_row();
    }
  }
  Columns results;
  for (size_t at = 0; at < parts.size(); ++at) {
    const Column& values = parts[at][0];
    results.push_back(pick_entries(Column::view(values.dtype(), flats[at], values.storage()),
                                   picked[at].finish(DType::kInt64)));
  }
  for (int axis = 1; axis < outer; ++axis) {
    results.push_back(splits[axis].finish(attrs["dtype"].dtype()));
  }
  return results;
}

const Registration kRaggedBroadcast("ragged_broadcast", with_attrs(ragged_broadcast),
                                    {Layout::kAny});

}  // namespace
}  // namespace feedline
