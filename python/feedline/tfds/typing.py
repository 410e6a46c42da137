"""Aliases for type hints."""

import os as _os
import typing as _typing

from feedline._base import namespace as _namespace
from feedline._tfds import splits as _splits, stored as _stored

_Leaf = _typing.TypeVar("_Leaf")

TreeDict: _typing.TypeAlias = _Leaf | dict[str, _typing.Any]
Tree: _typing.TypeAlias = _Leaf | dict[str, _typing.Any] | _typing.Sequence[_typing.Any]
PathLike: _typing.TypeAlias = str | _os.PathLike[str]
Shape: _typing.TypeAlias = _stored.Shape
SplitArg: _typing.TypeAlias = str | _splits.Selection

_namespace.guard(__name__)
