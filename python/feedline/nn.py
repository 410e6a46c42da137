"""The few neural-network functions that prepare data."""

import typing as _typing

from feedline import _namespace
from feedline._ops.float_functions import sigmoid as sigmoid, softplus as softplus, tanh as tanh

if not _typing.TYPE_CHECKING:
    __getattr__ = _namespace.guard(__name__)
