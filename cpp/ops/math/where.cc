// Choosing and finding items by a condition.
#include <algorithm>

#include "base/bytes.h"
#include "ops/axes.h"
#include "ops/math/broadcast.h"
#include "tensor/dispatch.h"

namespace feedline {
namespace {

template <typename T>
void choose_loop(const void* const* operands, void* result, int64_t count) {
  const auto* condition = static_cast<const uint8_t*>(operands[0]);
  const auto* x = static_cast<const char*>(operands[1]);
  const auto* y = static_cast<const char*>(operands[2]);
  auto* __restrict out = static_cast<char*>(result);
  for (int64_t at = 0; at < count; ++at) {
    const T first = load<T>(x + at * sizeof(T));
    const T second = load<T>(y + at * sizeof(T));
    store(out + at * sizeof(T), condition[at] != 0 ? first : second);
  }
}

Columns choose(const Call& call) {
  const DType dtype = call[1].dtype();
  if (call[0].dtype() != DType::kBool || call[2].dtype() != dtype) {
    invalid("where needs a bool condition and two tensors of one dtype, but got ", call[0].dtype(),
            ", ", dtype, " and ", call[2].dtype(), ".");
  }
  const ItemLoop loop = visit_size(dtype, []<typename T>(Type<T>) { return &choose_loop<T>; });
  return {map_items({loop, false, dtype, dtype}, call.inputs.first(3))};
}

Columns true_coordinates(const Call& call) {
  const Column& mask = call[0];
  if (mask.dtype() != DType::kBool) invalid("Expected a bool mask, but found ", mask.dtype(), ".");
  Column result = allocate_rows(DType::kInt64, call.rows, false, [&](int64_t row) {
    const auto items = mask.items<uint8_t>(row);
    const int64_t found = std::ssize(items) - std::count(items.begin(), items.end(), 0);
    return Shape{found, mask.shape(row).rank()};
  });
  for (int64_t row = 0; row < call.rows; ++row) {
    const Shape& shape = mask.shape(row);
    std::array<int64_t, Shape::kMaxRank> place{};
    auto* to = result.mutable_data<int64_t>(row);
    for (const uint8_t item : mask.items<uint8_t>(row)) {
      for (int axis = 0; item != 0 && axis < shape.rank(); ++axis) *to++ = place[axis];
      for (int axis = shape.rank() - 1; axis >= 0 && ++place[axis] == shape[axis]; --axis) {
        place[axis] = 0;
      }
    }
  }
  return {result};
}

const Registration kChoose("choose", stateless(choose), {Layout::kAny});
const Registration kTrueCoordinates("true_coordinates", stateless(true_coordinates),
                                    {Layout::kAny});

}  // namespace
}  // namespace feedline
