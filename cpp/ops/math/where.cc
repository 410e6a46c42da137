// Choosing items by a condition.
#include <algorithm>

#include "base/bytes.h"
#include "ops/axes.h"
#include "ops/math/formula.h"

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
  return {map_items(choice_formula(dtype), call.inputs.first(3))};
}

const Registration kChoose("choose", stateless(choose), {Layout::kAny});

}  // namespace

Elementwise choice_formula(DType dtype) {
  const ItemLoop loop =
      visit_size(dtype, []<typename T>(Type<T>) { return vectorised<&choose_loop<T>>(); });
  return {loop, false, dtype, dtype};
}

}  // namespace feedline
