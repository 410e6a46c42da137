// Turns a function of single values into loops, for those wide dtypes that it accepts.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "ops/math/broadcast.h"
#include "ops/math/float_bits.h"
#include "tensor/dispatch.h"
#include "tensor/vectorised.h"

namespace feedline {

// How to apply one function to operands of `dtype`. The loop is empty if it does not take them.
using Formula = Elementwise (*)(DType dtype);

struct NamedFormula {
  std::string_view name;
  Formula formula;
};

Formula unary_formula(const std::string& name);
Formula binary_formula(const std::string& name);
// Its first operand is the condition, and the dtype is that of the other two.
Elementwise choice_formula(DType dtype);

// `Usual` vectorises, but is wrong where `IsRare` holds. Those items are computed again by `Rare`.
template <typename Usual, typename IsRare, typename Rare>
struct Guarded : Usual {
  static constexpr IsRare kIsRare{};
  static constexpr Rare kRare{};
};

template <typename Usual, typename IsRare, typename Rare>
constexpr Guarded<Usual, IsRare, Rare> guarded(Usual /*usual*/, IsRare /*is_rare*/, Rare /*rare*/) {
  return {};
}

// `Shortcut` is tried where all second operands are equal. It takes (x, y, result, count) for that
// one y, and either gives just the results of `Function`, or returns false.
template <typename Function, typename Shortcut>
struct WithShortcut : Function {
  static constexpr Shortcut kShortcut{};
};

template <typename Function, typename Shortcut>
constexpr WithShortcut<Function, Shortcut> with_shortcut(Function /*function*/,
                                                         Shortcut /*shortcut*/) {
  return {};
}

template <typename T>
bool are_all_equal(const T* items, int64_t count) {
  return std::memcmp(items, items + 1, (count - 1) * sizeof(T)) == 0;
}

// The function gives a bool or a value of its operands' type.
template <typename Function, typename T, typename... Same>
[[gnu::flatten]] void formula_loop(const void* const* operands, void* result, int64_t count) {
  const T* x = static_cast<const T*>(operands[0]);
  [[maybe_unused]] const T* y = static_cast<const T*>(operands[sizeof...(Same)]);
  auto* __restrict out = static_cast<std::invoke_result_t<Function, T, Same...>*>(result);
  if constexpr (requires { Function::kShortcut(x, *y, out, count); }) {
    if (count >= 8 && are_all_equal(y, count) && Function::kShortcut(x, *y, out, count)) return;
  }
  if constexpr (requires { Function::kIsRare(*x, Same(*y)...); }) {
    BitsOf<T> any_rare = 0;  // A bool would not vectorise.
    for (int64_t at = 0; at < count; ++at) {
      out[at] = Function()(x[at], Same(y[at])...);
      any_rare |= Function::kIsRare(x[at], Same(y[at])...) ? ~BitsOf<T>() : 0;
    }
    for (int64_t at = 0; any_rare != 0 && at < count; ++at) {
      if (Function::kIsRare(x[at], Same(y[at])...))
        out[at] = Function::kRare(x[at], Same(y[at])...);
    }
  } else {
    for (int64_t at = 0; at < count; ++at) out[at] = Function()(x[at], Same(y[at])...);
  }
}

template <typename Function, typename T, typename... Same>
Elementwise formula_for(DType dtype) {
  constexpr bool kWidens = !std::is_same_v<T, uint8_t>;
  Elementwise operation{nullptr, kWidens, kWidens ? wide_dtype(dtype) : dtype, dtype};
  if constexpr (std::is_invocable_v<Function, T, Same...>) {
    using Result = std::invoke_result_t<Function, T, Same...>;
    static_assert(std::is_same_v<Result, T> || std::is_same_v<Result, bool>);
    if constexpr (std::is_same_v<Result, bool>)
      operation.loop_result = operation.result = DType::kBool;
    // Wider vectors where the arithmetic, and not the memory, sets the pace.
    if constexpr (sizeof(T) == 4 || (std::is_same_v<T, double> && sizeof...(Same) == 0) ||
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

// Masks and pixels are not widened. The function must make 0 or 1 of those two values.
template <typename Function>
constexpr Formula binary_on_bytes(Function /*function*/) {
  return [](DType dtype) {
    return dtype == DType::kBool || dtype == DType::kUInt8
               ? formula_for<Function, uint8_t, uint8_t>(dtype)
               : binary(Function())(dtype);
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
