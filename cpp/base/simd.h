// Vector code is written once, with Highway, in files named `*_simd.cc`. Highway compiles each for
// the architecture's baseline (SSE4 or NEON), and on x86 again for AVX2:
//
//   #include "base/simd.h"
//   #define HWY_TARGET_INCLUDE "ops/math/sum_simd.cc"
//   #include <hwy/foreach_target.h>
//   #include <hwy/highway.h>
//
//   HWY_BEFORE_NAMESPACE();
//   namespace feedline::HWY_NAMESPACE {
//   float sum(std::span<const float> values) { ... }
//   }
//   HWY_AFTER_NAMESPACE();
//
//   #if HWY_ONCE
//   float feedline::sum(std::span<const float> values) { return FEEDLINE_SIMD(sum)(values); }
//   #endif
//
// Results must be the same on every CPU. So use no MulAdd and no approximate instruction, and let
// no order of summation depend on the width of a vector.
#pragma once

#include "base/cpu.h"

#define HWY_DISABLE_PCLMUL_AES
#define HWY_IS_DEBUG_BUILD 0  // Its assertions would need its library, and we use only headers.

#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS (~(HWY_SSE4 | HWY_AVX2))
#define FEEDLINE_SIMD(...) \
  (::feedline::cpu_features().avx2 ? &N_AVX2::__VA_ARGS__ : &N_SSE4::__VA_ARGS__)
#else
#define HWY_COMPILE_ONLY_STATIC
#define FEEDLINE_SIMD(...) (&HWY_NAMESPACE::__VA_ARGS__)
#endif
