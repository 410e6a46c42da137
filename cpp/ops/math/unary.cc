// Element-wise functions of one tensor.
#include "ops/math/arithmetic.h"
#include "ops/math/exponential.h"
#include "ops/math/formula.h"
#include "ops/math/trigonometric.h"
#include "ops/op.h"

namespace feedline {
namespace {

constexpr auto kAbs = []<Real T>(T x) {
  if constexpr (Float<T>) {
    return std::abs(x);
  } else {
    return is_negative(x) ? kNegate(x) : x;
  }
};

constexpr auto kSign = []<Real T>(T x) { return is_nan(x) ? x : T(x > 0) - T(is_negative(x)); };

// Ours for the types that it takes, and the library's for the others.
template <typename Ours, typename Library>
struct OursOrLibrary {
  template <typename T>
  requires std::invocable<Ours, T> || std::invocable<Library, T> T operator()(T x) const {
    if constexpr (std::invocable<Ours, T>) {
      return Ours()(x);
    } else {
      return Library()(x);
    }
  }
};

template <typename Ours, typename Library>
constexpr OursOrLibrary<Ours, Library> either(Ours /*ours*/, Library /*library*/) {
  return {};
}

// The same, where the library also takes the floats for which `is_rare` holds. It gets them as
// doubles, since its results for floats differ between CPUs.
template <typename Ours, typename IsRare, typename Library>
constexpr Formula ours_unless(Ours ours, IsRare is_rare, Library library) {
  return unary(guarded(either(ours, library), is_rare,
                       []<Float T>(T x) { return static_cast<T>(Library()(double{x})); }));
}

constexpr auto kIsHugeAngle = [](Float auto x) { return std::abs(x) > elementary::kHighestAngle; };
constexpr auto kIsHugeForSinh = []<Float T>(T x) {
  return std::abs(x) > elementary::kHighestForSinh<T>;
};
constexpr auto kIsHugeForAsinh = [](Float auto x) {
  return std::abs(x) > elementary::kHighestForAsinh;
};

// std::lgamma writes the sign to a global variable, which threads would share.
constexpr auto kLogGamma = []<Float T>(T x) {
  int sign = 0;
  return static_cast<T>(::lgamma_r(x, &sign));
};

constexpr auto kIsBeyondLogGamma = [](std::same_as<float> auto x) {
  return !(x > 0) | (x > 1e30F);
};

Elementwise logical_not_formula(DType dtype) {
  if (dtype != DType::kBool) return {};
  return formula_for<decltype([](uint8_t x) { return x == 0; }), uint8_t>(dtype);
}

constexpr NamedFormula kUnaryFormulas[] = {
    {"negative", unary(kNegate)},
    {"abs", unary(kAbs)},
    {"sign", unary(kSign)},
    {"invert", unary([]<std::integral T>(T x) { return ~x; })},
    {"logical_not", logical_not_formula},
    {"floor", unary([](Float auto x) { return std::floor(x); })},
    {"ceil", unary([](Float auto x) { return std::ceil(x); })},
    {"rint", unary([](Float auto x) { return std::rint(x); })},
    {"sqrt", unary([](Inexact auto x) { return std::sqrt(x); })},
    {"rsqrt", unary([](Float auto x) { return 1 / std::sqrt(x); })},
    {"exp", unary(either([](Float auto x) { return elementary::exp(x); },
                         [](Inexact auto x) { return std::exp(x); }))},
    {"expm1", unary([](Float auto x) { return elementary::expm1(x); })},
    {"log", unary(either([](Float auto x) { return elementary::log(x); },
                         [](Inexact auto x) { return std::log(x); }))},
    {"log1p", unary([](Float auto x) { return elementary::log1p(x); })},
    {"sigmoid", unary([](Float auto x) { return elementary::sigmoid(x); })},
    {"softplus", unary([](Float auto x) { return elementary::softplus(x); })},
    {"erf", unary(either([](std::same_as<float> auto x) { return elementary::erf(x); },
                         [](Float auto x) { return std::erf(x); }))},
    {"erfc", unary(either([](std::same_as<float> auto x) { return elementary::erfc(x); },
                          [](Float auto x) { return std::erfc(x); }))},
    {"erfinv", unary([](std::same_as<float> auto x) { return elementary::erfinv(x); })},
    {"lgamma", ours_unless([](std::same_as<float> auto x) { return elementary::lgamma(x); },
                           kIsBeyondLogGamma, kLogGamma)},
    {"sin", ours_unless([](Float auto x) { return elementary::sin(x); }, kIsHugeAngle,
                        [](Inexact auto x) { return std::sin(x); })},
    {"cos", ours_unless([](Float auto x) { return elementary::cos(x); }, kIsHugeAngle,
                        [](Inexact auto x) { return std::cos(x); })},
    {"tan", ours_unless([](Float auto x) { return elementary::tan(x); }, kIsHugeAngle,
                        [](Float auto x) { return std::tan(x); })},
    {"asin", unary([](Float auto x) { return elementary::asin(x); })},
    {"acos", unary([](Float auto x) { return elementary::acos(x); })},
    {"atan", unary([](Float auto x) { return elementary::atan(x); })},
    {"sinh", ours_unless([](Float auto x) { return elementary::sinh(x); }, kIsHugeForSinh,
                         [](Float auto x) { return std::sinh(x); })},
    {"cosh", ours_unless([](Float auto x) { return elementary::cosh(x); }, kIsHugeForSinh,
                         [](Float auto x) { return std::cosh(x); })},
    {"tanh", unary([](Float auto x) { return elementary::tanh(x); })},
    {"asinh", ours_unless([](Float auto x) { return elementary::asinh(x); }, kIsHugeForAsinh,
                          [](Float auto x) { return std::asinh(x); })},
    {"acosh", ours_unless([](Float auto x) { return elementary::acosh(x); }, kIsHugeForAsinh,
                          [](Float auto x) { return std::acosh(x); })},
    {"atanh", unary([](Float auto x) { return elementary::atanh(x); })},
    {"is_nan", unary([](Float auto x) { return std::isnan(x); })},
    {"is_inf", unary([](Float auto x) { return std::isinf(x); })},
    {"is_finite", unary([](Float auto x) { return std::isfinite(x); })},
};

Kernel make_unary(const Attr& attrs) {
  const std::string name = attrs["operation"].text();
  return [name, formula = unary_formula(name)](const Call& call) -> Columns {
    return {apply_formula(name, formula, call.inputs.first(1))};
  };
}

const Registration kUnary("unary", make_unary, {Layout::kAny});

}  // namespace

Formula unary_formula(const std::string& name) { return find_formula(kUnaryFormulas, name); }

}  // namespace feedline
