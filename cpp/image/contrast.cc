// Adjustments that need an image's mean.
//
// Values are taken in runs of whole pixels, with one sum and one mean for each place in a run. So
// the loops are plain ones for any number of channels, and sum in one order on every CPU.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "image/colour.h"
#include "tensor/vectorised.h"

namespace feedline::image {
namespace {

constexpr int64_t kRunPixels = 64;

void add_runs(const float* from, int64_t count, int64_t run, double* __restrict sums) {
  for (int64_t first = 0; first < count; first += run) {
    const int64_t length = std::min(run, count - first);
    for (int64_t at = 0; at < length; ++at) sums[at] += from[first + at];
  }
}

void add_squares(const float* from, int64_t count, double mean, double* __restrict sums) {
  for (int64_t first = 0; first < count; first += kRunPixels) {
    const int64_t length = std::min(kRunPixels, count - first);
    for (int64_t at = 0; at < length; ++at) {
      sums[at] += (from[first + at] - mean) * (from[first + at] - mean);
    }
  }
}

void scale_runs(const float* from, int64_t count, int64_t run, const float* means, float factor,
                float* __restrict to) {
  for (int64_t first = 0; first < count; first += run) {
    const int64_t length = std::min(run, count - first);
    for (int64_t at = 0; at < length; ++at) {
      to[first + at] = (from[first + at] - means[at]) * factor + means[at];
    }
  }
}

void centre(const float* from, int64_t count, float mean, float deviation, float* __restrict to) {
  for (int64_t at = 0; at < count; ++at) to[at] = (from[at] - mean) / deviation;
}

}  // namespace

void adjust_contrast(const float* from, int64_t pixels, int64_t channels, float factor, float* to) {
  const int64_t run = std::min(kRunPixels, pixels) * channels;
  std::vector<double> sums(run);
  vectorised<&add_runs>()(from, pixels * channels, run, sums.data());
  for (int64_t at = run - 1; at >= channels; --at) sums[at - channels] += sums[at];
  std::vector<float> means(run);
  for (int64_t at = 0; at < run; ++at) {
    means[at] = at < channels ? static_cast<float>(sums[at] / static_cast<double>(pixels))
                              : means[at - channels];
  }
  vectorised<&scale_runs>()(from, pixels * channels, run, means.data(), factor, to);
}

void standardise(const float* from, int64_t count, float* to) {
  const auto items = static_cast<double>(count);
  std::array<double, kRunPixels> sums{};
  vectorised<&add_runs>()(from, count, kRunPixels, sums.data());
  const double mean = std::accumulate(sums.begin(), sums.end(), 0.0) / items;
  sums.fill(0);
  vectorised<&add_squares>()(from, count, mean, sums.data());
  const double squares = std::accumulate(sums.begin(), sums.end(), 0.0);
  const double deviation = std::sqrt(std::max(squares, 1.0) / items);
  vectorised<&centre>()(from, count, static_cast<float>(mean), static_cast<float>(deviation), to);
}

}  // namespace feedline::image
