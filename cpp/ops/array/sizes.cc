// Operations that look at a tensor's shape and not at its values.
#include <algorithm>

#include "ops/axes.h"

namespace feedline {
namespace {

// Rows of one shape give a constant, which later operations then read only once.
Kernel measure(DType dtype, Shape (*numbers_of)(const Shape&), bool scalar) {
  return [=](const Call& call) -> Columns {
    const Column& input = call[0];
    const int64_t rows = input.has_cells() ? call.rows : 1;
    Column result = allocate_rows(dtype, rows, scalar, [&](int64_t row) {
      return scalar ? Shape() : Shape{input.shape(row).rank()};
    });
    for (int64_t row = 0; row < rows; ++row) {
      const Shape numbers = numbers_of(input.shape(row));
      for (int index = 0; index < numbers.rank(); ++index) {
        set_integer(result, row, index, numbers[index]);
      }
    }
    return {rows == call.rows ? result : result.repeated(call.rows)};
  };
}

Kernel make_shape(const Attr& attrs) {
  return measure(
      attrs["dtype"].dtype(), [](const Shape& shape) { return shape; }, false);
}

Kernel make_size(const Attr& attrs) {
  return measure(
      attrs["dtype"].dtype(), [](const Shape& shape) { return Shape{shape.size()}; }, true);
}

// In "shape", -1 stands for any size.
Kernel make_ensure_shape(const Attr& attrs) {
  return [wanted = attrs["shape"].shape()](const Call& call) -> Columns {
    for (int64_t row = 0; row < (call[0].has_cells() ? call.rows : 1); ++row) {
      const Shape& shape = call[0].shape(row);
      const auto fits = [](int64_t size, int64_t asked) { return asked < 0 || asked == size; };
      if (std::equal(shape.begin(), shape.end(), wanted.begin(), wanted.end(), fits)) continue;
      invalid("Expected the shape ", wanted, ", but found ", shape, ".");
    }
    return {call[0]};
  };
}

Columns identity(const Call& call) { return {call[0]}; }

const Registration kShape("shape", make_shape, {Layout::kAny});
const Registration kSize("size", make_size, {Layout::kAny});
const Registration kEnsureShape("ensure_shape", make_ensure_shape, {Layout::kAny});
const Registration kIdentity("identity", stateless(identity), {Layout::kAny});

}  // namespace
}  // namespace feedline
