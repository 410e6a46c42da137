"""Summaries that record nothing. Each is an empty string, so that a session can fetch it."""

from feedline._base import namespace as _namespace
from feedline.compat import _layering
from feedline.compat._names.ops.summaries import (
    audio,
    histogram,
    image,
    merge,
    merge_all,
    scalar,
    text,
)

_layering.add_to_graph(__name__)
__getattr__ = _namespace.guard(__name__)
