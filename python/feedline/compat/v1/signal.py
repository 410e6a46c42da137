"""`feedline.signal`, for graphs."""

from feedline.compat import _layering

__getattr__, __dir__ = _layering.over(__name__)
