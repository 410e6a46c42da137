// Resizing with filters of any width. May be called from any thread.
#pragma once

#include "image/region.h"
#include "image/sampling.h"
#include "tensor/dtype.h"

namespace feedline::image {

// `pixels` are uint8 or float32.
void apply_filters(const char* pixels, DType dtype, const Extent& extent, const Filter& vertical,
                   const Filter& horizontal, float* out);

}  // namespace feedline::image
