// The right factor is copied into panels, which are two vectors wide and are read in one stream.
// A few lines of the left factor then meet each panel, with all their sums in registers.
#include "ops/math/product_simd.h"

#include <algorithm>

#include "base/simd.h"

#define HWY_TARGET_INCLUDE "ops/math/product_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::CappedTag<T, 32 / sizeof(T)>;
template <typename T>
constexpr int64_t kLanes = hn::MaxLanes(Tag<T>());
template <typename T>
constexpr int64_t kPanelWidth = 2 * kLanes<T>;

// Fills the last panel up with zeros.
template <typename T>
void pack_panels(const T* right, MatrixSizes sizes, int64_t columns, T* __restrict panels) {
  for (int64_t x = 0; x < columns; x += kPanelWidth<T>) {
    const int64_t present = std::min(kPanelWidth<T>, columns - x);
    for (int64_t step = 0; step < sizes.depth; ++step, panels += kPanelWidth<T>) {
      const T* from = right + step * sizes.width + x;
      for (int64_t half = 0; half < kPanelWidth<T>; half += kLanes<T>) {
        const bool is_whole = half + kLanes<T> <= present;
        hn::Store(is_whole ? hn::LoadU(Tag<T>(), from + half) : hn::Zero(Tag<T>()), Tag<T>(),
                  panels + half);
      }
      for (int64_t at = present / kLanes<T> * kLanes<T>; at < present; ++at) panels[at] = from[at];
    }
  }
}

// Writes whole vectors, as far as they lie before `end`. So the last panel spills into the start
// of the next line, which must be written later.
template <int kHeight, int kVectors, typename T>
HWY_INLINE void multiply_tile(const T* left, const T* panel, T* product, const T* end,
                              MatrixSizes sizes) {
  const Tag<T> tag;
  hn::Vec<Tag<T>> sums[kHeight][kVectors];
  for (auto& line : sums) {
    for (auto& sum : line) sum = hn::Zero(tag);
  }
  for (int64_t step = 0; step < sizes.depth; ++step, panel += kPanelWidth<T>) {
    for (int y = 0; y < kHeight; ++y) {
      const auto factor = hn::Set(tag, left[y * sizes.depth + step]);
      for (int x = 0; x < kVectors; ++x) {
        sums[y][x] = hn::Add(sums[y][x], hn::Mul(factor, hn::Load(tag, panel + x * kLanes<T>)));
      }
    }
  }
  const auto store_all = [&](T* to, int64_t stride) HWY_ATTR {
    for (int y = 0; y < kHeight; ++y) {
      for (int x = 0; x < kVectors; ++x)
        hn::StoreU(sums[y][x], tag, to + y * stride + x * kLanes<T>);
    }
  };
  constexpr int64_t kWidth = kVectors * kLanes<T>;
  const bool fits = (kHeight - 1) * sizes.width + kWidth <= end - product;
  T tile[kHeight * kWidth];
  store_all(fits ? product : tile, fits ? sizes.width : kWidth);
  for (int y = 0; y < kHeight && !fits; ++y) {
    T* line = product + y * sizes.width;
    std::copy_n(tile + y * kWidth, std::min(kWidth, end - line), line);
  }
}

// Takes the lines from `y` on, while there are kHeight more. Returns where it stopped.
template <int kHeight, typename T>
int64_t multiply_lines(const T* left, const T* panels, int64_t columns, T* product, const T* end,
                       MatrixSizes sizes, int64_t y) {
  for (; y + kHeight <= sizes.height; y += kHeight) {
    const T* lines = left + y * sizes.depth;
    for (int64_t x = (columns - 1) / kPanelWidth<T> * kPanelWidth<T>; x >= 0; x -= kPanelWidth<T>) {
      const T* panel = panels + x * sizes.depth;
      T* tile = product + y * sizes.width + x;
      if (columns - x > kLanes<T>) {
        multiply_tile<kHeight, 2>(lines, panel, tile, end, sizes);
      } else {
        multiply_tile<kHeight, 1>(lines, panel, tile, end, sizes);
      }
    }
  }
  return y;
}

// Takes `block` columns at a time, from the right.
template <typename T>
void multiply(const T* left, const T* right, T* product, MatrixSizes sizes, int64_t block,
              T* panels) {
  const T* end = product + sizes.height * sizes.width;
  for (int64_t x = (sizes.width - 1) / block * block; x >= 0; x -= block) {
    const int64_t columns = std::min(block, sizes.width - x);
    pack_panels(right + x, sizes, columns, panels);
    int64_t y = multiply_lines<5>(left, panels, columns, product + x, end, sizes, 0);
    y = multiply_lines<2>(left, panels, columns, product + x, end, sizes, y);
    multiply_lines<1>(left, panels, columns, product + x, end, sizes, y);
  }
}

}  // namespace feedline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline {
namespace {

// As many columns as stay in the second-level cache, in whole panels of the widest kind.
int64_t block_columns(MatrixSizes sizes, size_t item_size) {
  constexpr int64_t kCachedBytes = 192 << 10;
  constexpr int64_t kPanelLineBytes = 64;
  const auto panel = static_cast<int64_t>(kPanelLineBytes / item_size);
  const int64_t cached = kCachedBytes / kPanelLineBytes / std::max<int64_t>(sizes.depth, 1);
  return panel * std::clamp<int64_t>(cached, 1, (sizes.width + panel - 1) / panel);
}

}  // namespace

size_t panel_bytes(MatrixSizes sizes, size_t item_size) {
  return block_columns(sizes, item_size) * sizes.depth * item_size;
}

template <typename T>
void multiply_in_panels(const T* left, const T* right, T* product, MatrixSizes sizes, T* panels) {
  FEEDLINE_SIMD(multiply<T>)(left, right, product, sizes, block_columns(sizes, sizeof(T)), panels);
}

template void multiply_in_panels(const float*, const float*, float*, MatrixSizes, float*);
template void multiply_in_panels(const double*, const double*, double*, MatrixSizes, double*);

}  // namespace feedline
#endif
