// Colour adjustments of float pixels. Results are the same on every CPU, and for a pixel wherever
// it lies. `from` and `to` do not overlap.
#pragma once

#include <cstdint>

namespace feedline::image {

// These two take red, green and blue in turn, on any scale.
void adjust_hue(const float* from, int64_t pixels, float turns, float* to);
void adjust_saturation(const float* from, int64_t pixels, float factor, float* to);

// Scales each value's distance from the mean of its channel.
void adjust_contrast(const float* from, int64_t pixels, int64_t channels, float factor, float* to);

// Gives the values a mean of 0 and a variance of 1, unless they are nearly all alike.
void standardise(const float* from, int64_t count, float* to);

}  // namespace feedline::image
