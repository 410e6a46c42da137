// Crops, flips, a resize, a cast and arithmetic, done in one pass over an image.
//
// Steps only note where each value of the result comes from. Running them does the same float32
// operations in the same order as doing each step in turn, so the result is the same bit for bit.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "image/region.h"
#include "image/sampling.h"
#include "tensor/dtype.h"

namespace feedline::image {

// The last two keep a value that is NaN. Their operand is never one.
enum class Arithmetic : uint8_t { kAdd, kSubtract, kMultiply, kDivide, kMinimum, kMaximum };

struct Scaling {
  Arithmetic arithmetic;
  std::span<const float> operand;  // One value, or one for each channel. It must outlive the pass.
};

// Gives the source's row `y`, from the left edge of `Pass::needed` on. It is asked for rows in
// rising order, and each must last only until the next call.
using RowSource = std::function<const char*(int64_t y)>;

class Pass {
 public:
  // The source is not empty, and its sizes are below 2^31.
  Pass(DType dtype, const Extent& source);

  // These describe the result of the steps so far.
  DType dtype() const { return dtype_; }
  Extent extent() const { return {std::ssize(rows_), std::ssize(columns_), channels_}; }
  bool blends() const { return blends_; }
  // The part of the source that it depends on.
  Window needed() const;

  // The result so far must hold `window`.
  void crop(const Window& window);
  void flip_left_right();
  // The source must be uint8 or float32, for this and for any resize but the nearest.
  void cast_to_float() { dtype_ = DType::kFloat32; }
  // The result so far must be float32.
  void scale(const Scaling& scaling) { after_.push_back(scaling); }
  // With a rule that has taps and the size that it gives, unless the pass blends already.
  void resize(const ResizeRule& rule, const Extent& size);

  void run(const RowSource& source, char* out) const;
  // For a source that lies in memory.
  void run(const char* pixels, char* out) const;

 private:
  void copy_pixels(const RowSource& source, char* out) const;
  void compute_pixels(const RowSource& source, float* out) const;

  DType source_dtype_;
  DType dtype_;
  int64_t source_width_;
  int64_t channels_;
  std::vector<Tap> rows_;
  std::vector<Tap> columns_;
  bool blends_ = false;
  std::vector<Scaling> before_;  // Applied to the source's values, before they are blended.
  std::vector<Scaling> after_;
};

}  // namespace feedline::image
