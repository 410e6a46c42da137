"""What a function that builds one of several pipelines is told."""

import typing as _typing

from feedline._base import namespace as _namespace
from feedline._stand_ins.devices import InputContext as InputContext

if not _typing.TYPE_CHECKING:
    __getattr__ = _namespace.guard(__name__)
