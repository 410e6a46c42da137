// Memory for a batch whose elements are computed one at a time, on any threads.
//
// Results that are put here lie side by side, so stacking them needs no copy. That is an economy
// and never a promise: a result that does not fit is an ordinary column.
#pragma once

#include <cstdint>
#include <mutex>

#include "base/not_copyable.h"
#include "tensor/column.h"

namespace feedline {

// From this size on, handling a row alone costs less than copying it beside the others.
inline constexpr size_t kLargeRowBytes = 8192;

class BatchMemory {
 public:
  explicit BatchMemory(int64_t rows) : rows_(rows) {}

  // While it lives, this thread computes that row of the batch.
  class Turn : NotCopyable {
   public:
    Turn(BatchMemory& memory, int64_t row);
    ~Turn();

   private:
    friend BatchMemory;
    BatchMemory& memory_;
    int64_t row_;
    Turn* outer_;
    uint32_t used_ = 0;  // A bit for each column whose row has been given out.
  };

  // One uninitialised row for a final result: in the batch, if this thread has a turn at one.
  static Column allocate(DType dtype, const Shape& shape);
  // Moves a large final result of one row into the batch, while it is still in the cache.
  static void adopt(Column& result);

 private:
  int64_t rows_;
  std::mutex mutex_;
  Columns columns_;
};

}  // namespace feedline
