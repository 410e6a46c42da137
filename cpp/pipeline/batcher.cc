#include "pipeline/batcher.h"

#include <algorithm>
#include <array>

#include "base/random.h"
#include "tensor/gather.h"
#include "tensor/origins.h"
#include "tensor/rows.h"
#include "tensor/stack.h"

namespace feedline {
namespace {

Column splits_column(const std::vector<int64_t>& splits, DType dtype) {
  Column column = Column::allocate(dtype, 1, {std::ssize(splits)});
  if (dtype == DType::kInt64) {
    std::copy(splits.begin(), splits.end(), column.mutable_data<int64_t>());
    return column;
  }
  if (splits.back() > INT32_MAX) invalid("The batch holds too many values for int32 row splits.");
  std::transform(splits.begin(), splits.end(), column.mutable_data<int32_t>(),
                 [](int64_t split) { return static_cast<int32_t>(split); });
  return column;
}

Column outer_splits(const Column& column, int64_t extra, DType dtype) {
  std::vector<int64_t> splits = {0};
  for (int64_t row = 0; row < column.rows(); ++row) {
    if (column.shape(row).rank() == 0) invalid("A scalar cannot be a row of a ragged batch.");
    splits.push_back(splits.back() + column.shape(row)[0] - extra);
  }
  return splits_column(splits, dtype);
}

Column join_splits(const Column& column) {
  std::vector<int64_t> splits = {0};
  for (int64_t row = 0; row < column.rows(); ++row) {
    const int64_t start = splits.back();
    const std::vector<int64_t> own = column.integers(row);
    for (size_t index = 1; index < own.size(); ++index) splits.push_back(start + own[index]);
  }
  return splits_column(splits, column.dtype());
}

Column sparse_indices(const Column& column) {
  int64_t count = 0;
  for (int64_t row = 0; row < column.rows(); ++row) {
    const Shape& shape = column.shape(row);
    if (shape.rank() != 2 || shape[1] != column.shape()[1]) {
      invalid("Cannot batch sparse tensors whose indices have the shapes ", column.shape(), " and ",
              shape, ".");
    }
    count += shape[0];
  }
  const int64_t rank = column.shape()[1];
  Column indices = Column::allocate(DType::kInt64, 1, {count, rank + 1});
  auto* to = indices.mutable_data<int64_t>();
  for (int64_t row = 0; row < column.rows(); ++row) {
    const auto* from = column.data<int64_t>(row);
    for (int64_t left = column.shape(row)[0]; left > 0; --left) {
      *to++ = row;
      for (int64_t axis = 0; axis < rank; ++axis) *to++ = *from++;
    }
  }
  return indices;
}

Column sparse_shape(const Column& column) {
  if (!has_one_shape(column)) invalid("Cannot batch sparse tensors of different ranks.");
  Column shape = Column::allocate(DType::kInt64, 1, {column.size() + 1});
  auto* sizes = shape.mutable_data<int64_t>();
  *sizes++ = column.rows();
  std::fill_n(sizes, column.size(), 0);
  for (int64_t row = 0; row < column.rows(); ++row) {
    const auto own = column.items<int64_t>(row);
    for (size_t axis = 0; axis < own.size(); ++axis) sizes[axis] = std::max(sizes[axis], own[axis]);
  }
  return shape;
}

}  // namespace

Batcher::Batcher(const Attr& rules) {
  for (const Attr& rule : rules.list()) rules_.push_back(read_rule(rule));
}

Batcher::Rule Batcher::read_rule(const Attr& attrs) {
  constexpr std::array<std::string_view, 7> kNames = {
      "stack",          "pad",         "concatenate", "outer_splits", "join_splits",
      "sparse_indices", "sparse_shape"};
  const auto* name = std::find(kNames.begin(), kNames.end(), attrs["rule"].text());
  if (name == kNames.end()) fail(Code::kInternal, "No such batch rule.");
  Rule rule{static_cast<Kind>(name - kNames.begin()),
            static_cast<size_t>(attrs["column"].integer()),
            {},
            attrs["padding"].optional_tensor()};
  if (!attrs["name"].is_none()) rule.name = attrs["name"].text();
  if (rule.kind == Kind::kPad) rule.shape = attrs["shape"].shape();
  if (rule.padding && rule.padding->size() != 1) invalid("A padding value must be a scalar.");
  if (rule.kind == Kind::kOuterSplits) {
    rule.dtype = attrs["dtype"].dtype();
    rule.extra = attrs["extra"].integer();
  }
  return rule;
}

Column Batcher::apply(const Rule& rule, const Column& column) {
  switch (rule.kind) {
    case Kind::kStack:
      return stack_rows(column);
    case Kind::kPad:
      return stack_padded(column, rule.shape, rule.padding);
    case Kind::kConcatenate:
      return concatenate_rows(column);
    case Kind::kOuterSplits:
      return outer_splits(column, rule.extra, rule.dtype);
    case Kind::kJoinSplits:
      return join_splits(column);
    case Kind::kSparseIndices:
      return sparse_indices(column);
    default:
      return sparse_shape(column);
  }
}

Ref Batcher::merge(Run run) const {
  const uint64_t key = derive_key(run.front().key(), run.size());
  const auto failed = std::find_if(run.begin(), run.end(), std::mem_fn(&Ref::failed));
  if (failed != run.end()) return failed->share(0, key);

  const Block elements = gather(std::move(run));
  Columns batch;
  batch.reserve(rules_.size());
  try {
    for (const Rule& rule : rules_) batch.push_back(apply(rule, elements.columns.at(rule.column)));
    if (elements.origins.rows() == 0) return Ref::of(std::move(batch), key);
    if (has_one_shape(elements.origins)) {
      return Ref::of(std::move(batch), key, stack_rows(elements.origins));
    }
    drop_origins(batch, elements.origins);
    return Ref::of(std::move(batch), key);
  } catch (Error& error) {
    if (batch.size() < rules_.size() && !rules_[batch.size()].name.empty()) {
      error.message = join_text(rules_[batch.size()].name, ": ", error.message);
    }
    if (error.item >= 0) {
      error.blame = Blame::kData;
      elements.locate(std::exchange(error.item, -1), error);
    }
    return Ref::failure(std::move(error), key);
  }
}

}  // namespace feedline
