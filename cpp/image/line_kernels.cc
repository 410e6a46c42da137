#include "image/line_kernels.h"

#include <algorithm>

#include "base/cpu.h"

namespace feedline::image {
namespace {

std::vector<LinePlan::Step> spread(std::span<const Scaling> scalings, size_t items) {
  std::vector<LinePlan::Step> steps;
  for (const auto& [arithmetic, operand] : scalings) {
    std::vector<float> operands(items, operand[0]);
    for (size_t channel = 1; channel < operand.size(); ++channel) {
      for (size_t item = channel; item < items; item += operand.size()) {
        operands[item] = operand[channel];
      }
    }
    steps.push_back({arithmetic, std::move(operands)});
  }
  return steps;
}

void apply_steps(const std::vector<LinePlan::Step>& steps, float* values, size_t items) {
  for (const LinePlan::Step& step : steps) {
    const auto combine = [&](auto function) {
      std::transform(values, values + items, step.operands.data(), values, function);
    };
    switch (step.arithmetic) {
      case Arithmetic::kAdd:
        combine(std::plus());
        break;
      case Arithmetic::kSubtract:
        combine(std::minus());
        break;
      case Arithmetic::kMultiply:
        combine(std::multiplies());
        break;
      case Arithmetic::kDivide:
        combine(std::divides());
        break;
      case Arithmetic::kMinimum:
        combine([](float value, float bound) { return std::min(value, bound); });
        break;
      case Arithmetic::kMaximum:
        combine([](float value, float bound) { return std::max(value, bound); });
        break;
    }
  }
}

// `kChannels` is 0 where only the plan knows.
template <typename T, size_t kChannels>
void pick(const LinePlan& plan, const char* row, int32_t Tap::*side, float* __restrict to) {
  const size_t channels = kChannels == 0 ? plan.channels : kChannels;
  for (const Tap& tap : plan.columns) {
    const T* pixel = reinterpret_cast<const T*>(row) + tap.*side * channels;
    for (size_t channel = 0; channel < channels; ++channel) *to++ = pixel[channel];
  }
  apply_steps(plan.before, to - plan.items, plan.items);
}

template <typename T>
void sample(LinePlan& plan, const char* row, float* line) {
  const auto pick_side = plan.channels == 3 ? pick<T, 3> : pick<T, 0>;
  pick_side(plan, row, &Tap::low, line);
  if (!plan.blends) return;
  plan.scratch.resize(plan.items);
  pick_side(plan, row, &Tap::high, plan.scratch.data());
  for (size_t item = 0; item < plan.items; ++item) {
    line[item] += (plan.scratch[item] - line[item]) * plan.fractions[item];
  }
}

void copy_floats(LinePlan& plan, const char* row, float* line) {
  std::copy_n(reinterpret_cast<const float*>(row), plan.items, line);
}

void finish(const LinePlan& plan, const float* upper, const float* lower, float fraction,
            float* out) {
  if (plan.blends) {
    std::transform(upper, upper + plan.items, lower, out,
                   [fraction](float top, float bottom) { return top + (bottom - top) * fraction; });
  } else {
    std::copy_n(upper, plan.items, out);
  }
  apply_steps(plan.after, out, plan.items);
}

}  // namespace

LinePlan::LinePlan(DType source_dtype, int64_t channel_count, std::span<const Tap> taps,
                   const Window& needed, bool blending, std::span<const Scaling> first,
                   std::span<const Scaling> last)
    : dtype(source_dtype),
      channels(channel_count),
      source_items(needed.width * channels),
      items(taps.size() * channels),
      padded_items((items + kChunk - 1) / kChunk * kChunk),
      blends(blending),
      columns(taps.begin(), taps.end()),
      fractions(padded_items),
      before(spread(first, padded_items)),
      after(spread(last, padded_items)) {
  float* fraction = fractions.data();
  for (Tap& tap : columns) {
    tap.low -= static_cast<int32_t>(needed.left);
    tap.high -= static_cast<int32_t>(needed.left);
    fraction = std::fill_n(fraction, channels, tap.fraction);
  }
}

LineKernels choose_line_kernels(LinePlan& plan) {
  LineKernels kernels = {plan.dtype == DType::kUInt8 ? sample<uint8_t> : sample<float>, finish};
  if (plan.dtype == DType::kFloat32 && !plan.blends && is_one_run(plan.columns)) {
    kernels.sample = copy_floats;
  }
#if defined(__x86_64__)
  if (cpu_features().avx2) use_avx2(plan, kernels);
#endif
  return kernels;
}

}  // namespace feedline::image
