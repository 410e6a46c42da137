// Filtering each channel of a batch of images on its own.
#include <algorithm>

#include "image/image_axes.h"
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

  // The first result whose `tap` reads the pixel `at` or a later one.
  int64_t first_reading(int64_t at, int64_t tap) const {
    return std::clamp<int64_t>((at - source(0, tap) + stride - 1) / stride, 0, results);
  }

  int64_t size;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t results;
};

template <typename T>
void add_products(const T* values, const T* weights, int64_t count, T* __restrict sums) {
  for (int64_t at = 0; at < count; ++at) sums[at] += values[at] * weights[at];
}

template <typename T>
class Convolution {
 public:
  // `filter` has the shape [rows, columns, channels, results for each channel].
  Convolution(const T* filter, const Shape& shape, const Sweep& down, const Sweep& across)
      : shape_(shape), depth_(shape[2] * shape[3]), down_(down), across_(across) {
    // Each tap's weights are repeated for a run of pixels, which one flat loop then covers.
    for (int64_t tap = 0; tap < shape[0] * shape[1]; ++tap) {
      for (int64_t pixel = 0; pixel < kRunPixels; ++pixel) {
        weights_.insert(weights_.end(), filter + tap * depth_, filter + (tap + 1) * depth_);
      }
    }
  }

  void apply(const T* pixels, T* to) const {
    const int64_t line = across_.results * depth_;
    for (int64_t y = 0; y < down_.results; ++y, to += line) {
      std::fill_n(to, line, 0);
      for (int64_t row = 0; row < shape_[0]; ++row) {
        const int64_t source = down_.source(y, row);
        if (source < 0 || source >= down_.size) continue;
        for (int64_t column = 0; column < shape_[1]; ++column) {
          add_tap(pixels + source * across_.size * shape_[2], row, column, to);
        }
      }
    }
  }

 private:
  static constexpr int64_t kRunPixels = 64;

  void add_tap(const T* line, int64_t row, int64_t column, T* sums) const {
    const T* weights = &weights_[(row * shape_[1] + column) * kRunPixels * depth_];
    const int64_t end = across_.first_reading(across_.size, column);
    const bool flat = across_.stride == 1 && shape_[3] == 1;
    for (int64_t x = across_.first_reading(0, column); x < end; x += flat ? kRunPixels : 1) {
      const T* pixel = line + across_.source(x, column) * shape_[2];
      if (flat) {
        add_products_(pixel, weights, std::min(kRunPixels, end - x) * depth_, sums + x * depth_);
        continue;
      }
      for (int64_t channel = 0, at = 0; channel < shape_[2]; ++channel) {
        for (int64_t copy = 0; copy < shape_[3]; ++copy, ++at) {
          sums[x * depth_ + at] += pixel[channel] * weights[at];
        }
      }
    }
  }

  Shape shape_;
  int64_t depth_;
  Sweep down_;
  Sweep across_;
  std::vector<T> weights_;
  decltype(&add_products<T>) add_products_ = vectorised<&add_products<T>>();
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
