"""`feedline.image`, with TensorFlow 1's names, arguments and rules for corners."""

import feedline as _fl
from feedline.compat import _layering
from feedline.compat._names.ops.images import (
    ResizeMethod,
    resize_area,
    resize_bicubic,
    resize_bilinear,
    resize_image_with_pad,
    resize_images,
    resize_images as resize,
    resize_nearest_neighbor,
    sample_distorted_bounding_box,
)
from feedline.compat._names.ops.neural import extract_glimpse
from feedline.compat._names.spelling import with_signature as _as_v1
from feedline.image import (
    resize_with_crop_or_pad as resize_image_with_crop_or_pad,
    transpose as transpose_image,
)

crop_and_resize = _as_v1(
    _fl.image.crop_and_resize,
    "image boxes box_ind:box_indices crop_size method extrapolation_value name box_indices",
    crop_size=None,
)
draw_bounding_boxes = _as_v1(_fl.image.draw_bounding_boxes, "images boxes name colors", colors=None)

__getattr__, __dir__ = _layering.over(__name__)
