// Turns a function of single values into loops, for those wide dtypes that it accepts.
#pragma once

#include <string>
#include <string_view>

#include "ops/math/broadcast.h"
#include "tensor/dispatch.h"
#include "tensor/vectorised.h"

namespace feedline {

// How to apply one function to operands of `dtype`. The loop is empty if it does not take them.
using Formula = Elementwise (*)(DType dtype);

struct NamedFormula {
  std::string_view name;
  Formula formula;
};

// The function gives a bool or a value of its operands' type.
template <typename Function, typename T, typename... Same>
void formula_loop(const void* const* operands, void* result, int64_t count) {
  const T* x = static_cast<const T*>(operands[0]);
  [[maybe_unused]] const T* y = static_cast<const T*>(operands[sizeof...(Same)]);
  auto* __restrict out = static_cast<std::invoke_result_t<Function, T, Same...>*>(result);
  for (int64_t at = 0; at < count; ++at) out[at] = Function()(x[at], Same(y[at])...);
}

template <typename Function, typename T, typename... Same>
Elementwise formula_for(DType dtype) {
  Elementwise operation{nullptr, true, wide_dtype(dtype), dtype};
  if constexpr (std::is_invocable_v<Function, T, Same...>) {
    using Result = std::invoke_result_t<Function, T, Same...>;
    static_assert(std::is_same_v<Result, T> || std::is_same_v<Result, bool>);
    if constexpr (std::is_same_v<Result, bool>)
      operation.loop_result = operation.result = DType::kBool;
    // Wider vectors for pixels and for comparing tokens. The rest is not worth a second copy.
    if constexpr (std::is_same_v<T, float> ||
                  (std::is_same_v<T, int64_t> && std::is_same_v<Result, bool>)) {
      operation.loop = vectorised<&formula_loop<Function, T, Same...>>();
    } else {
      operation.loop = &formula_loop<Function, T, Same...>;
    }
  }
  return operation;
}

template <typename Function>
constexpr Formula unary(Function /*function*/) {
  return [](DType dtype) {
    return visit_wide(wide_dtype(dtype),
                      [dtype]<typename T>(Type<T>) { return formula_for<Function, T>(dtype); });
  };
}

template <typename Function>
constexpr Formula binary(Function /*function*/) {
  return [](DType dtype) {
    const auto choose = [dtype]<typename T>(Type<T>) { return formula_for<Function, T, T>(dtype); };
    return dtype == DType::kString ? choose(Type<std::string_view>())
                                   : visit_wide(wide_dtype(dtype), choose);
  };
}

inline Formula find_formula(std::span<const NamedFormula> table, const std::string& name) {
  for (const NamedFormula& entry : table) {
    if (entry.name == name) return entry.formula;
  }
  fail(Code::kInternal, "No element-wise operation is named ", quote(name), ".");
}

inline Column apply_formula(const std::string& name, Formula formula,
                            std::span<const Column> operands) {
  const DType dtype = operands.front().dtype();
  if (operands.back().dtype() != dtype) {
    invalid(name, " needs one dtype, but got ", dtype, " and ", operands.back().dtype(), ".");
  }
  const Elementwise operation = formula(dtype);
  if (!operation.loop) invalid(name, " does not take ", dtype, " values.");
  return map_items(operation, operands);
}

}  // namespace feedline
