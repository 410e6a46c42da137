// Element-wise functions of one tensor.
#include "ops/math/arithmetic.h"
#include "ops/math/formula.h"
#include "ops/op.h"

namespace feedline {
namespace {

template <typename T>
concept Float = std::floating_point<T>;

constexpr auto kAbs = []<Real T>(T x) {
  if constexpr (Float<T>) {
    return std::abs(x);
  } else {
    return is_negative(x) ? kNegate(x) : x;
  }
};

constexpr auto kSign = []<Real T>(T x) { return is_nan(x) ? x : T(x > 0) - T(is_negative(x)); };

constexpr auto kSoftplus = []<Float T>(T x) {
  return kMaximum(x, T(0)) + std::log1p(std::exp(-std::abs(x)));
};

// The C library's tanh is several times as slow as its exp, which in double is precise enough.
constexpr auto kTanh = []<Float T>(T x) {
  if (std::is_same_v<T, double> || !(std::abs(x) > T(1e-4) && std::abs(x) < 20))
    return std::tanh(x);
  const double power = std::exp(2.0 * x);
  return static_cast<T>((power - 1) / (power + 1));
};

// std::lgamma writes the sign to a global variable, which threads would share.
constexpr auto kLogGamma = []<Float T>(T x) {
  int sign = 0;
  return static_cast<T>(::lgamma_r(x, &sign));
};

constexpr NamedFormula kUnaryFormulas[] = {
    {"negative", unary(kNegate)},
    {"abs", unary(kAbs)},
    {"sign", unary(kSign)},
    {"invert", unary([]<std::integral T>(T x) { return ~x; })},
    {"logical_not", unary([](std::same_as<int32_t> auto x) { return x == 0; })},
    {"floor", unary([](Float auto x) { return std::floor(x); })},
    {"ceil", unary([](Float auto x) { return std::ceil(x); })},
    {"rint", unary([](Float auto x) { return std::rint(x); })},
    {"sqrt", unary([](Inexact auto x) { return std::sqrt(x); })},
    {"rsqrt", unary([](Float auto x) { return 1 / std::sqrt(x); })},
    {"exp", unary([](Inexact auto x) { return std::exp(x); })},
    {"expm1", unary([](Float auto x) { return std::expm1(x); })},
    {"log", unary([](Inexact auto x) { return std::log(x); })},
    {"log1p", unary([](Float auto x) { return std::log1p(x); })},
    {"sigmoid", unary([](Float auto x) { return 1 / (1 + std::exp(-x)); })},
    {"softplus", unary(kSoftplus)},
    {"erf", unary([](Float auto x) { return std::erf(x); })},
    {"erfc", unary([](Float auto x) { return std::erfc(x); })},
    {"lgamma", unary(kLogGamma)},
    {"sin", unary([](Inexact auto x) { return std::sin(x); })},
    {"cos", unary([](Inexact auto x) { return std::cos(x); })},
    {"tan", unary([](Float auto x) { return std::tan(x); })},
    {"asin", unary([](Float auto x) { return std::asin(x); })},
    {"acos", unary([](Float auto x) { return std::acos(x); })},
    {"atan", unary([](Float auto x) { return std::atan(x); })},
    {"sinh", unary([](Float auto x) { return std::sinh(x); })},
    {"cosh", unary([](Float auto x) { return std::cosh(x); })},
    {"tanh", unary(kTanh)},
    {"asinh", unary([](Float auto x) { return std::asinh(x); })},
    {"acosh", unary([](Float auto x) { return std::acosh(x); })},
    {"atanh", unary([](Float auto x) { return std::atanh(x); })},
    {"is_nan", unary([](Float auto x) { return std::isnan(x); })},
    {"is_inf", unary([](Float auto x) { return std::isinf(x); })},
    {"is_finite", unary([](Float auto x) { return std::isfinite(x); })},
};

Kernel make_unary(const Attr& attrs) {
  const std::string name = attrs["operation"].text();
  return [name, formula = find_formula(kUnaryFormulas, name)](const Call& call) -> Columns {
    return {apply_formula(name, formula, call.inputs.first(1))};
  };
}

const Registration kUnary("unary", make_unary, {Layout::kAny});

}  // namespace
}  // namespace feedline
