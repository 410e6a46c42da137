// Colour adjustments of pixels. Results are the same on every CPU, and for a pixel wherever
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

// These two change each channel of an image that is not empty, so that its values span 0 to 255,
void autocontrast(const uint8_t* from, int64_t pixels, int64_t channels, uint8_t* to);
// or so that they are about equally frequent.
void equalize(const uint8_t* from, int64_t pixels, int64_t channels, uint8_t* to);

}  // namespace feedline::image
