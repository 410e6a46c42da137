// The inner loops of a Pass. Every set of kernels gives the same bits.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "image/pass.h"

namespace feedline::image {

// What is the same for all rows of an image. An item is one channel of one pixel of the result.
struct LinePlan {
  // Tables and lines are padded to a multiple of this many items.
  static constexpr size_t kChunk = 32;

  struct Step {
    Arithmetic arithmetic;
    std::vector<float> operands;  // One for each item.
  };
  // How to pick the two bytes of each of eight items, four items from each of two 16-byte loads.
  struct alignas(32) Shuffle {
    std::array<uint32_t, 8> low;
    std::array<uint32_t, 8> high;
  };

  LinePlan(DType source_dtype, int64_t channel_count, std::span<const Tap> taps,
           const Window& needed, bool blending, std::span<const Scaling> first,
           std::span<const Scaling> last);

  DType dtype;
  size_t channels;
  size_t source_items;
  size_t items;
  size_t padded_items;
  bool blends;
  std::vector<Tap> columns;      // Counted from the start of a source row.
  std::vector<float> fractions;  // One for each item.
  std::vector<Step> before;
  std::vector<Step> after;

  std::vector<float> scratch;     // For the portable kernels.
  std::vector<Shuffle> shuffles;  // For the AVX2 ones, with the place of each load.
  std::vector<uint32_t> loads;
};

struct LineKernels {
  // Samples a source row along its width, into a padded line.
  void (*sample)(LinePlan& plan, const char* row, float* line);
  // Blends two lines, applies the last steps, and writes exactly `plan.items` values.
  void (*finish)(const LinePlan& plan, const float* upper, const float* lower, float fraction,
                 float* out);
};

// The fastest that can run `plan` on this CPU. Adds the tables that they need.
LineKernels choose_line_kernels(LinePlan& plan);

// Replaces those of `kernels` that AVX2 can do for `plan`.
void use_avx2(LinePlan& plan, LineKernels& kernels);

}  // namespace feedline::image
