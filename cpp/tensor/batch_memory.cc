#include "tensor/batch_memory.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace feedline {
namespace {

// It bounds the waste where elements differ in shape, and so will not be stacked after all.
constexpr size_t kMostColumns = 8;

thread_local BatchMemory::Turn* current_turn = nullptr;

bool is_worth_placing(DType dtype, const Shape& shape) {
  return current_turn != nullptr && !is_indirect(dtype) &&
         shape.size() * item_size(dtype) >= kLargeRowBytes;
}

}  // namespace

BatchMemory::Turn::Turn(BatchMemory& memory, int64_t row)
    : memory_(memory), row_(row), outer_(std::exchange(current_turn, this)) {}

BatchMemory::Turn::~Turn() { current_turn = outer_; }

Column BatchMemory::allocate(DType dtype, const Shape& shape) {
  if (!is_worth_placing(dtype, shape)) return Column::allocate(dtype, 1, shape);
  Turn& turn = *current_turn;
  const std::lock_guard lock(turn.memory_.mutex_);
  Columns& columns = turn.memory_.columns_;
  for (size_t index = 0; index < kMostColumns; ++index) {
    if (index == columns.size())
      columns.push_back(Column::allocate(dtype, turn.memory_.rows_, shape));
    const Column& column = columns[index];
    if ((turn.used_ >> index & 1) == 0 && column.dtype() == dtype && column.shape() == shape) {
      turn.used_ |= 1U << index;
      return column.slice(turn.row_, 1);
    }
  }
  return Column::allocate(dtype, 1, shape);
}

void BatchMemory::adopt(Column& result) {
  if (result.rows() != 1 || !is_worth_placing(result.dtype(), result.shape())) return;
  {
    BatchMemory& memory = current_turn->memory_;
    const std::lock_guard lock(memory.mutex_);
    const auto holds = [&](const Column& column) { return column.storage() == result.storage(); };
    if (std::any_of(memory.columns_.begin(), memory.columns_.end(), holds)) return;
  }
  Column placed = allocate(result.dtype(), result.shape());
  std::memcpy(placed.mutable_data(), result.data(), result.row_bytes());
  result = std::move(placed);
}

}  // namespace feedline
