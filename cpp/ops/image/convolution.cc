// Filtering each channel of a batch of images on its own.
#include <algorithm>
#include <array>

#include "image/image_axes.h"
#include "image/lines.h"
#include "ops/op.h"
#include "tensor/vectorised.h"

namespace feedline {
namespace {

using image::ImageAxes;

// How a filter moves along one axis.
struct Sweep {
  // Without "padding", there is as much as gives one result for each stride.
  Sweep(const Attr& attrs, size_t axis, int64_t pixels, int64_t taps)
      : size(pixels),
        stride(attrs["strides"].integers().at(axis)),
        dilation(attrs["dilations"].integers().at(axis)) {
    const int64_t reach = (taps - 1) * dilation + 1;
    if (attrs["padding"].is_none()) {
      results = (size + stride - 1) / stride;
      before = std::max<int64_t>((results - 1) * stride + reach - size, 0) / 2;
      return;
    }
    const std::vector<int64_t> padding = attrs["padding"].integers();
    before = padding.at(2 * axis);
    results = (before + size + padding.at(2 * axis + 1) - reach + stride) / stride;
    if (results < 0)
      invalid("A filter that spans ", reach, " pixels does not fit into ", size, ".");
  }

  int64_t source(int64_t result, int64_t tap) const {
    return result * stride + tap * dilation - before;
  }

  // How many results there would be with a stride of 1, up to the last real one.
  int64_t span() const { return (results - 1) * stride + 1; }

  int64_t size;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t results;
};

// What one tap adds to a line. Its weights are repeated, so that a run can begin at any channel.
template <typename T>
struct Product {
  const T* values;
  const T* weights;
};

// `kAlike` says that all channels have the same weights, which saves half of the loads.
template <typename T, bool kAlike>
void sum_products(std::span<const Product<T>> products, int64_t items, int64_t depth, T* line) {
  constexpr int64_t kRun = 128 / sizeof(T);  // As many sums as the registers hold with ease.
  const int64_t advance = kRun % depth;
  for (int64_t item = 0, channel = 0; item < items; item += kRun) {
    std::array<T, kRun> sums{};
    for (const Product<T>& product : products) {
#pragma GCC unroll 32
      for (int64_t at = 0; at < kRun; ++at) {
        sums[at] += product.values[item + at] * product.weights[kAlike ? 0 : channel + at];
      }
    }
    std::copy(sums.begin(), sums.end(), line + item);
    channel += advance - (channel + advance < depth ? 0 : depth);
  }
}

// Rows are copied between zeros, with each channel repeated for its results. Every filter is then a
// sum of shifted lines, from which a stride picks its pixels.
template <typename T>
class Convolution {
 public:
  // `filter` has the shape [rows, columns, channels, results for each channel].
  Convolution(const T* filter, const Shape& shape, const Sweep& down, const Sweep& across)
      : shape_(shape),
        depth_(shape[2] * shape[3]),
        down_(down),
        across_(across),
        weights_(shape[0] * shape[1], depth_) {
    bool alike = true;
    for (int64_t tap = 0; tap < shape[0] * shape[1]; ++tap, filter += depth_) {
      alike = alike && std::count(filter, filter + depth_, *filter) == depth_;
      for (size_t at = 0; at < depth_ + image::kLineSlack; ++at) {
        weights_[tap][at] = filter[at % depth_];
      }
    }
    sum_ = alike ? vectorised<&sum_products<T, true>>() : vectorised<&sum_products<T, false>>();
    for (int64_t column = 0; column < shape[1]; ++column) {
      const int64_t first = across.source(0, column);
      if (first + across.span() > 0 && first < across.size) columns_.push_back(column);
    }
  }

  void apply(const T* pixels, T* to) const {
    const int64_t before = columns_.empty() ? 0 : std::max<int64_t>(-start(columns_.front()), 0);
    const int64_t end = columns_.empty() ? 0 : start(columns_.back()) + across_.span() * depth_;
    image::LineRing<T> padded(
        std::clamp<int64_t>(down_.size, 1, (shape_[0] - 1) * down_.dilation + 1),
        before + std::max(end, across_.size * depth_));
    const auto pad = [&](int64_t y, T* line) { spread_row(pixels, y, line + before); };
    const image::Lines<T> sums(1, across_.span() * depth_);
    std::vector<Product<T>> products;
    for (int64_t y = 0; y < down_.results; ++y, to += across_.results * depth_) {
      products.clear();
      for (int64_t row = 0; row < shape_[0]; ++row) {
        const int64_t source = down_.source(y, row);
        if (source < 0 || source >= down_.size) continue;
        const T* line = padded.get(source, pad) + before;
        for (const int64_t column : columns_) {
          products.push_back({line + start(column), weights_[row * shape_[1] + column]});
        }
      }
      sum_(products, across_.span() * depth_, depth_, sums[0]);
      pick_strided(sums[0], to);
    }
  }

 private:
  // The item of a line that a column of the filter reads for the first result.
  int64_t start(int64_t column) const { return across_.source(0, column) * depth_; }

  void spread_row(const T* pixels, int64_t y, T* to) const {
    const int64_t items = across_.size * shape_[2];
    const T* row = pixels + y * items;
    if (shape_[3] == 1) {
      std::copy_n(row, items, to);
      return;
    }
    for (int64_t copy = 0; copy < shape_[3]; ++copy) {
      for (int64_t at = 0; at < items; ++at) to[at * shape_[3] + copy] = row[at];
    }
  }

  void pick_strided(const T* sums, T* to) const {
    if (across_.stride == 1) {
      std::copy_n(sums, across_.results * depth_, to);
      return;
    }
    for (int64_t x = 0; x < across_.results; ++x) {
      std::copy_n(sums + x * across_.stride * depth_, depth_, to + x * depth_);
    }
  }

  Shape shape_;
  int64_t depth_;
  Sweep down_;
  Sweep across_;
  image::Lines<T> weights_;
  std::vector<int64_t> columns_;  // Those of the filter that ever meet the image.
  decltype(&sum_products<T, true>) sum_;
};

// Takes images and a filter, both float32 or both float64.
Columns depthwise(const Call& call, const Attr& attrs) {
  const ImageAxes from = ImageAxes::of_batch(call[0].shape());
  const Shape& filter = call[1].shape();
  if (filter.rank() != 4 || filter[2] != from.channels || filter[0] < 1 || filter[1] < 1) {
    invalid("The filter must have the shape [height, width, ", from.channels, ", multiplier], not ",
            filter, ".");
  }
  const Sweep down(attrs, 0, from.height, filter[0]);
  const Sweep across(attrs, 1, from.width, filter[1]);
  const Shape shape{from.count, down.results, across.results, filter[2] * filter[3]};
  Column result = Column::allocate(call[0].dtype(), call.rows, shape);
  const auto run = [&]<typename T>(int64_t row, T* to) {
    const Convolution<T> convolution(call[1].data<T>(row), filter, down, across);
    for (int64_t at = 0; at < from.count; ++at) {
      convolution.apply(call[0].data<T>(row) + at * from.items(),
                        to + at * ImageAxes(shape).items());
    }
  };
  for (int64_t row = 0; row < call.rows && result.size() > 0; ++row) {
    if (result.dtype() == DType::kFloat64) {
      run(row, result.mutable_data<double>(row));
    } else {
      run(row, result.mutable_data<float>(row));
    }
  }
  return {result};
}

const Registration kDepthwise("depthwise_conv2d", with_attrs(depthwise), {Layout::kUniform},
                              kHeavy);

}  // namespace
}  // namespace feedline
