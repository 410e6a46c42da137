// The inner loops of a Pass. An item is one channel of one pixel. A parameter that is called a line
// is one of `Lines`, and a row has no slack.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "image/lines.h"
#include "image/pass.h"

namespace feedline::image {

// Scalings, with their operands repeated so that a vector can be loaded at any channel.
struct LineSteps {
  struct Step {
    Arithmetic arithmetic;
    std::vector<float> operands;
  };

  LineSteps(std::span<const Scaling> scalings, size_t channel_count);

  size_t channels;
  std::vector<Step> steps;
};

// How to pick each item's two neighbours from a row of bytes, four items from each load of 16.
struct BytePicks {
  // Nothing where four items lie too far apart, as when a row shrinks to under a third.
  static std::optional<BytePicks> plan(std::span<const Tap> columns, size_t channels,
                                       size_t row_bytes);

  size_t items;
  std::vector<uint32_t> loads;
  Lines<uint32_t> places;  // In the load: the low neighbours, and the high ones.
  Lines<float> fractions;
};

// `sum_columns` takes this many lines at once, which share the loads of the weights.
inline constexpr size_t kLinesAtOnce = 4;

struct WeightedLine {
  const float* line;
  float weight;
};

struct LineKernels {
  // Converts a row of uint8 or float32, and applies the steps.
  void (*widen)(DType dtype, const char* row, size_t items, const LineSteps& steps, float* line);
  // Samples a line along its width. Without `blends`, a tap gives its low pixel.
  void (*sample)(const float* line, std::span<const Tap> columns, size_t channels, bool blends,
                 float* sampled_line);
  // Both at once, for bytes.
  void (*sample_bytes)(const char* row, const BytePicks& picks, const LineSteps& steps, bool blends,
                       float* line);
  void (*sum_lines)(std::span<const WeightedLine> terms, size_t items, float* line);
  void (*sum_columns)(const Lines<float>& from, const Filter& filter, size_t channels,
                      const Lines<float>& to);
  // Moves `fraction` of the way to the lower line, if there is one, and applies the steps.
  void (*finish)(const float* upper_line, const float* lower_line, float fraction, size_t items,
                 const LineSteps& steps, float* row);
  // Gives each channel a row of its own. Those begin `plane` items apart.
  void (*split_channels)(const float* line, size_t pixels, size_t channels, size_t plane,
                         float* rows);
};

// Those for this CPU.
const LineKernels& line_kernels();

}  // namespace feedline::image
