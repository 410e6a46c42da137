"""Rotations, translations and projective transforms."""

from feedline._base import namespace as _namespace
from feedline._ops.image import rotations as _rotations
from feedline.compat import _layering
from feedline.compat._names.spelling import with_signature as _as_v1

rotate = _as_v1(_rotations.rotate, "images angles interpolation name")
transform = _as_v1(_rotations.transform, "images transforms interpolation output_shape name")
translate = _as_v1(_rotations.translate, "images translations interpolation name")

_layering.add_to_graph(__name__)
_namespace.guard(__name__)
