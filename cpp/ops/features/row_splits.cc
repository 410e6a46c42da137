#include "ops/features/row_splits.h"

#include "base/bytes.h"
#include "ops/array/pieces.h"
#include "ops/axes.h"

namespace feedline {

void IntegerRows::end_row() {
  sizes_.push_back(static_cast<int64_t>(items_.size() - row_start_));
  row_start_ = items_.size();
}

Column IntegerRows::finish(DType dtype) const {
  const bool narrow = dtype == DType::kInt32;
  Column column = Column::allocate_ragged(narrow ? dtype : DType::kInt64, sizes_, {});
  if (!narrow) {
    copy_bytes(column.mutable_data(), items_.data(), items_.size() * sizeof(int64_t));
    return column;
  }
  auto* to = column.mutable_data<int32_t>();
  for (const int64_t item : items_) {
    if (item < INT32_MIN || item > INT32_MAX) {
      invalid("The row split ", item, " does not fit int32. Use row_splits_dtype=int64.");
    }
    *to++ = static_cast<int32_t>(item);
  }
  return column;
}

void check_splits(std::span<const int64_t> splits, int64_t start, int64_t count) {
  if (splits.empty() || splits.front() != start) invalid("The first row must start at 0.");
  const auto fall = std::is_sorted_until(splits.begin(), splits.end());
  if (fall != splits.end()) invalid("Row ", fall - splits.begin() - 1, " has a negative length.");
  if (splits.back() - start != count) {
    invalid("The rows hold ", splits.back() - start, " values in all, but there are ", count, ".");
  }
}

RaggedRow::RaggedRow(std::span<const Column> parts, int64_t row)
    : splits(parts.size() - 1), flat_shape(parts[0].shape(row)), values(parts[0].data(row)) {
  if (flat_shape.rank() == 0) invalid("The values of a ragged tensor cannot be a scalar.");
  int64_t count = flat_shape[0];
  for (size_t level = splits.size(); level-- > 0;) {
    splits[level] = parts[level + 1].integers(row);
    check_splits(splits[level], 0, count);
    count = std::ssize(splits[level]) - 1;
  }
}

Column pick_entries(const Column& values, const Column& picked) {
  Column result = allocate_rows(values.dtype(), values.rows(), false, [&](int64_t row) {
    return values.shape(row).from(1).with_leading(picked.size(row));
  });
  for (int64_t row = 0; row < values.rows(); ++row) {
    const size_t bytes = values.shape(row).from(1).size() * item_size(values.dtype());
    take_pieces(values.data(row), picked.items<uint64_t>(row), bytes, result.mutable_data(row));
  }
  return result;
}

}  // namespace feedline
