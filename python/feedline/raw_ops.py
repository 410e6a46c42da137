"""Operations that TensorFlow has under no other name. They take keyword arguments only."""

from feedline._base import namespace as _namespace
from feedline._ops.image.warps import (
    ImageProjectiveTransformV2 as ImageProjectiveTransformV2,
    ImageProjectiveTransformV3 as ImageProjectiveTransformV3,
)

_namespace.guard(__name__)
