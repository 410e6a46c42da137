"""Random numbers that do not depend on threads."""

import typing as _typing

from feedline import _namespace
from feedline._seeds import set_seed as set_seed

if not _typing.TYPE_CHECKING:
    __getattr__ = _namespace.guard(__name__)
