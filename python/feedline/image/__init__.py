"""Decoding, encoding and augmenting images."""

import typing as _typing

from feedline import _namespace

if not _typing.TYPE_CHECKING:
    __getattr__, __dir__ = _namespace.lazy(__name__)
