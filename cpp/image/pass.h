// Crops, flips, a resize, a cast, arithmetic and a move of the channels, done in one pass over an
// image.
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
  Extent extent() const { return {rows_.size(), columns_.size(), channels_}; }
  Shape shape() const;
  // Whether a value comes from several of the source's.
  bool blends() const { return blend_ != Blend::kNone; }
  bool has_channels_first() const { return channels_first_; }
  // The part of the source that it depends on.
  Window needed() const;

  // The result so far must hold `window`.
  void crop(const Window& window);
  void flip_left_right();
  // The source must be uint8 or float32, for this and for any resize but the nearest.
  void cast_to_float() { dtype_ = DType::kFloat32; }
  // The result so far must be float32.
  void scale(const Scaling& scaling) { after_.push_back(scaling); }
  // With the size that the rule gives, unless the pass blends already.
  void resize(const ResizeRule& rule, const Extent& size);
  // Takes samples that run one way or the other along each axis, unless the pass blends already.
  // If rows run upwards, the source must lie in memory. Without `blending`, a tap is its low pixel.
  void sample(std::vector<Tap> rows, std::vector<Tap> columns, bool blending);
  // The result so far must be float32, and no step may follow.
  void put_channels_first() { channels_first_ = true; }

  void run(const RowSource& source, char* out) const;
  // For a source that lies in memory.
  void run(const char* pixels, char* out) const;

 private:
  enum class Blend : uint8_t { kNone, kTaps, kFilters };

  // Where each position of the result comes from, along one axis.
  struct Positions {
    int64_t size() const { return std::ssize(taps); }
    // The first and the last position in the source.
    std::pair<int32_t, int32_t> span() const;
    std::span<const Filter::Term> terms(const Tap& tap) const { return filter.at(tap.low); }

    // If there is a filter, `low` is a position of that.
    std::vector<Tap> taps;
    Filter filter;
  };
  class Writer;

  void start_blending(Blend blend);
  void copy_pixels(const RowSource& source, char* out) const;
  void sample_pixels(const RowSource& source, Writer& writer) const;
  void filter_pixels(const RowSource& source, Writer& writer) const;

  DType source_dtype_;
  DType dtype_;
  int64_t source_width_;
  int64_t channels_;
  Positions rows_;
  Positions columns_;
  Blend blend_ = Blend::kNone;
  bool channels_first_ = false;
  std::vector<Scaling> before_;  // Applied to the source's values, before they are blended.
  std::vector<Scaling> after_;
};

}  // namespace feedline::image
