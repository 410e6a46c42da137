"""`feedline.sets`, with TensorFlow 1's names."""

from feedline.compat import _layering
from feedline.sets import (
    difference as set_difference,
    intersection as set_intersection,
    size as set_size,
    union as set_union,
)

__getattr__, __dir__ = _layering.over(__name__)
