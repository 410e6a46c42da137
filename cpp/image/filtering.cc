#include "image/filtering.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "tensor/vectorised.h"

namespace feedline::image {
namespace {

using Terms = std::span<const Filter::Term>;
using Four = float __attribute__((vector_size(16)));

Terms terms_at(const Filter& filter, size_t position) {
  return {filter.terms.data() + filter.starts[position],
          filter.terms.data() + filter.starts[position + 1]};
}

template <typename T>
void sum_rows(const char* pixels, size_t items, Terms terms, float* __restrict line) {
  std::fill_n(line, items, 0.0F);
  for (const auto [index, weight] : terms) {
    const T* row = reinterpret_cast<const T*>(pixels) + index * items;
    for (size_t item = 0; item < items; ++item)
      line[item] += weight * static_cast<float>(row[item]);
  }
}

// Takes four channels at a time, so it reads up to three items past `line` and writes as many past
// `out`.
void sum_columns(const float* line, size_t channels, const Filter& filter, float* out) {
  for (size_t x = 0; x + 1 < filter.starts.size(); ++x, out += channels) {
    for (size_t channel = 0; channel < channels; channel += 4) {
      Four sum = {};
      for (const auto [index, weight] : terms_at(filter, x)) {
        Four values;
        std::memcpy(&values, line + index * channels + channel, sizeof values);
        sum += values * weight;
      }
      std::memcpy(out + channel, &sum, sizeof sum);
    }
  }
}

}  // namespace

void apply_filters(const char* pixels, DType dtype, const Extent& extent, const Filter& vertical,
                   const Filter& horizontal, float* out) {
  auto* const sum =
      dtype == DType::kUInt8 ? vectorised<&sum_rows<uint8_t>>() : vectorised<&sum_rows<float>>();
  const size_t items = extent.width * extent.channels;
  const size_t result_items = (horizontal.starts.size() - 1) * extent.channels;
  std::vector<float> line(items + 3);
  std::vector<float> result(result_items + 3);
  for (size_t y = 0; y + 1 < vertical.starts.size(); ++y) {
    sum(pixels, items, terms_at(vertical, y), line.data());
    sum_columns(line.data(), extent.channels, horizontal, result.data());
    out = std::copy_n(result.data(), result_items, out);
  }
}

}  // namespace feedline::image
