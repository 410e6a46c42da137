"""Another home of some functions that rearrange tensors."""

from feedline._base import namespace as _namespace
from feedline.compat.v1 import gather_nd, reshape, reverse, roll, scatter_nd, tile

_namespace.guard(__name__)
