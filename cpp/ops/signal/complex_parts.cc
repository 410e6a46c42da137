// Between complex numbers and their real parts.
#include <cmath>
#include <complex>

#include "ops/math/broadcast.h"
#include "ops/op.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

constexpr auto kRealPart = []<typename T>(T real, T /*imaginary*/) { return real; };
constexpr auto kImaginaryPart = []<typename T>(T /*real*/, T imaginary) { return imaginary; };
// The squares of floats cannot overflow a double, and unlike hypot this vectorises.
constexpr auto kMagnitude = []<typename T>(T real, T imaginary) {
  if constexpr (std::is_same_v<T, float>) {
    return static_cast<float>(std::sqrt(double{real} * real + double{imaginary} * imaginary));
  } else {
    return std::hypot(real, imaginary);
  }
};

template <typename Part, typename T>
void part_loop(const void* const* operands, void* result, int64_t count) {
  const T* pairs = static_cast<const T*>(operands[0]);
  T* __restrict out = static_cast<T*>(result);
  for (int64_t at = 0; at < count; ++at) out[at] = Part()(pairs[2 * at], pairs[2 * at + 1]);
}

template <typename Part>
Columns take_part(const Call& call) {
  const DType dtype = call[0].dtype();
  const auto operand = call.inputs.first(1);
  if (dtype == DType::kComplex64) {
    const ItemLoop loop = vectorised<&part_loop<Part, float>>();
    return {map_items({loop, false, DType::kFloat32, DType::kFloat32}, operand)};
  }
  if (dtype != DType::kComplex128) invalid("Expected complex numbers, but found ", dtype, ".");
  return {map_items({&part_loop<Part, double>, false, DType::kFloat64, DType::kFloat64}, operand)};
}

template <typename T>
void pair_loop(const void* const* operands, void* result, int64_t count) {
  const T* real = static_cast<const T*>(operands[0]);
  const T* imaginary = static_cast<const T*>(operands[1]);
  T* __restrict pairs = static_cast<T*>(result);
  for (int64_t at = 0; at < count; ++at) {
    pairs[2 * at] = real[at];
    pairs[2 * at + 1] = imaginary[at];
  }
}

Columns join_parts(const Call& call) {
  const DType part = call[0].dtype();
  if (call[1].dtype() != part || (part != DType::kFloat32 && part != DType::kFloat64)) {
    invalid("Cannot make complex numbers of ", part, " and ", call[1].dtype(), ".");
  }
  const bool single = part == DType::kFloat32;
  const DType dtype = single ? DType::kComplex64 : DType::kComplex128;
  const ItemLoop loop = single ? &pair_loop<float> : &pair_loop<double>;
  return {map_items({loop, false, dtype, dtype}, call.inputs.first(2))};
}

const Registration kReal("real", stateless(take_part<decltype(kRealPart)>), {Layout::kAny});
const Registration kImag("imag", stateless(take_part<decltype(kImaginaryPart)>), {Layout::kAny});
const Registration kAbsolute("magnitude", stateless(take_part<decltype(kMagnitude)>),
                             {Layout::kAny});
const Registration kComplex("complex", stateless(join_parts), {Layout::kAny});

}  // namespace
}  // namespace feedline
