// What the "resize_image" operation shares with the fused pass over an image.
#pragma once

#include "image/sampling.h"
#include "ops/attr.h"

namespace feedline {

image::ResizeRule read_resize_rule(const Attr& attrs);

// The size that `rule` gives when a row of `sizes` asks for [height, width].
image::Extent resized_extent(const image::ResizeRule& rule, const image::Extent& source,
                             const Column& sizes, int64_t row);

}  // namespace feedline
