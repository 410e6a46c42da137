"""Stand-ins. Python's `if` on a tensor is traced without rewriting source code."""

import typing as _typing

from feedline._base import namespace as _namespace
from feedline._stand_ins.functions import set_verbosity as set_verbosity

if not _typing.TYPE_CHECKING:
    __getattr__, __dir__ = _namespace.lazy(__name__)
