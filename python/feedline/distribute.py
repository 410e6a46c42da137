"""What a function that builds one of several pipelines is told."""

import typing as _typing

from feedline import _namespace
from feedline._devices import (
    InputContext as InputContext,
)

if not _typing.TYPE_CHECKING:
    __getattr__ = _namespace.guard(__name__)
