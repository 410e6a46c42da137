"""Tells a mistake in a function from an exception that only tracing provokes."""

from __future__ import annotations

from feedline._base.failures import is_ours
from feedline._trace import bytecode
from feedline._values.tensor import Eager


def is_mistake(error: Exception) -> bool:
    """Whether `error` is sure to be raised for real values too. If not, only a run can tell.

    A traced function sees None for the sizes that vary, and takes paths that no element may take.
    """
    if isinstance(error, (NameError, ImportError)):
        return not isinstance(error, UnboundLocalError)
    if "None" in str(error):
        return False
    if isinstance(error, AttributeError):
        name = error.name or ""
        return not name.startswith("_") and not hasattr(Eager, name)
    last = error.__traceback__
    while last is not None and last.tb_next is not None:
        last = last.tb_next
    if last is None or is_ours(last.tb_frame.f_code.co_filename) or bytecode.is_at_raise(last):
        return False
    return isinstance(error, (KeyError, TypeError))
