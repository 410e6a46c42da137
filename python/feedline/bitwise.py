"""Element-wise functions on the bits of integers."""

from feedline._base import namespace as _namespace
from feedline._ops.bits import (
    bitwise_and as bitwise_and,
    bitwise_or as bitwise_or,
    bitwise_xor as bitwise_xor,
    invert as invert,
    left_shift as left_shift,
    right_shift as right_shift,
)

_namespace.guard(__name__)
