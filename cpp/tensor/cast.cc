#include "tensor/cast.h"

#include <algorithm>
#include <limits>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "base/bytes.h"
#include "tensor/dispatch.h"
#include "tensor/rows.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

template <typename T>
constexpr bool kIsComplex = requires(T value) {
  value.imag();
};
template <typename T>
constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

// C++ leaves floats that are out of range undefined.
template <typename To, typename From>
To truncated(From value) {
  using Signed =
      std::conditional_t<(sizeof(To) < 4 || std::is_same_v<To, int32_t>), int32_t, int64_t>;
  constexpr auto kLowest = static_cast<From>(std::numeric_limits<Signed>::min());
  if constexpr (std::is_same_v<To, uint64_t>) {
    if (value >= -kLowest && value < -2 * kLowest) return static_cast<To>(value);
  }
  return static_cast<To>(static_cast<Signed>(std::abs(value) < -kLowest ? value : kLowest));
}

template <typename To, typename From>
To converted(From value) {
  if constexpr (kIsComplex<From> && kIsComplex<To>) {
    return To(value);
  } else if constexpr (kIsComplex<From>) {
    return converted<To>(value.real());
  } else if constexpr (kIsComplex<To>) {
    return To(converted<typename To::value_type>(value));
  } else if constexpr (kIsHalf<From> || kIsHalf<To>) {
    return static_cast<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    return truncated<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <typename From, typename To>
void cast_loop(const void* from, void* to, int64_t count) {
  const From* __restrict in = static_cast<const From*>(from);
  To* __restrict out = static_cast<To*>(to);
  for (int64_t index = 0; index < count; ++index) out[index] = converted<To>(in[index]);
}

#if defined(__x86_64__)
// Highway 1.0's conversions are wrong for infinities where the CPU has none of its own. These
// instructions agree with half.h except in the bits of a NaN, so that is left to the plain loop.
template <typename From, typename To>
[[gnu::target("avx2,f16c")]] void cast_with_f16c(const void* from, void* to, int64_t count) {
  const auto* in = static_cast<const From*>(from);
  auto* out = static_cast<To*>(to);
  __m256 nans = _mm256_setzero_ps();
  int64_t done = 0;
  for (; done + 8 <= count; done += 8) {
    __m256 floats;
    if constexpr (std::is_same_v<From, float>) {
      floats = _mm256_loadu_ps(in + done);
      _mm_storeu_si128(reinterpret_cast<__m128i*>(out + done),
                       _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT));
    } else {
      floats = _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(in + done)));
      _mm256_storeu_ps(out + done, floats);
    }
    nans = _mm256_or_ps(nans, _mm256_cmp_ps(floats, floats, _CMP_UNORD_Q));
  }
  if (_mm256_movemask_ps(nans) != 0) done = 0;
  with_avx2<&cast_loop<From, To>, const void*, void*>(in + done, out + done, count - done);
}
#endif

template <typename From, typename To>
Caster::Loop loop_for() {
#if defined(__x86_64__)
  if constexpr (std::is_same_v<std::pair<From, To>, std::pair<Float16, float>> ||
                std::is_same_v<std::pair<From, To>, std::pair<float, Float16>>) {
    if (cpu_features().avx2) return &cast_with_f16c<From, To>;
  }
#endif
  // The other loops have no wider instructions, or are seldom used.
  constexpr bool kHasDouble = std::is_same_v<From, double> || std::is_same_v<To, double>;
  if constexpr (sizeof(From) + sizeof(To) <= (kHasDouble ? 12 : 8)) {
    return vectorised<&cast_loop<From, To>>();
  } else {
    return &cast_loop<From, To>;
  }
}

Caster::Loop widening_loop(DType from) {
  return visit_number(from, []<typename T>(Type<T>) {
    using Whole = std::conditional_t<sizeof(T) < 4, int32_t, int64_t>;
    using Real = std::conditional_t<kIsHalf<T>, float, Whole>;
    using From =
        std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;  // Bools do not vectorise.
    return loop_for<From, std::conditional_t<kIsComplex<T>, std::complex<double>, Real>>();
  });
}

Caster::Loop loop_from_wide(DType from, DType to) {
  return visit_wide(from, [to]<typename From>(Type<From>) {
    return visit_number(to, []<typename To>(Type<To>) { return loop_for<From, To>(); });
  });
}

}  // namespace

Caster::Caster(DType from, DType to) : from_(from), to_(to) {
  if (from == to) return;
  if (is_indirect(from) || is_indirect(to)) invalid("Cannot cast ", from, " to ", to, ".");
  const DType wide = wide_dtype(from);
  if ((from == DType::kUInt8 || from == DType::kBool) && to == DType::kFloat32) {
    finish_ = loop_for<uint8_t, float>();  // Pixels and masks are worth a loop of their own.
  } else if (to == wide) {
    finish_ = widening_loop(from);
  } else {
    widen_ = from == wide ? nullptr : widening_loop(from);
    finish_ = loop_from_wide(wide, to);
  }
}

void Caster::operator()(const void* from, void* to, int64_t count) const {
  const auto* in = static_cast<const char*>(from);
  auto* out = static_cast<char*>(to);
  if (finish_ == nullptr) {
    copy_bytes(out, in, count * item_size(to_));
  } else if (widen_ == nullptr) {
    finish_(in, out, count);
  } else {
    constexpr int64_t kStep = 512;
    alignas(kAlignment) char wide[kStep * sizeof(SixteenBytes)];
    for (int64_t done = 0; done < count; done += kStep) {
      const int64_t step = std::min(kStep, count - done);
      widen_(in + done * item_size(from_), wide, step);
      finish_(wide, out + done * item_size(to_), step);
    }
  }
}

Column cast(const Column& column, DType dtype) {
  if (column.dtype() == dtype) return column;
  const Caster caster(column.dtype(), dtype);
  Column result = allocate_like(dtype, column);
  if (column.is_packed()) {
    caster(column.data(), result.mutable_data(), column.rows() * column.size());
    return result;
  }
  for (int64_t row = 0; row < column.rows(); ++row) {
    caster(column.data(row), result.mutable_data(row), column.size(row));
  }
  return result;
}

}  // namespace feedline
