"""Settings for the conversion of Python's control flow on tensors."""

import typing as _typing

from feedline._base import namespace as _namespace
from feedline._stand_ins.functions import set_verbosity as set_verbosity

if not _typing.TYPE_CHECKING:
    __getattr__, __dir__ = _namespace.lazy(__name__)
