"""Tells a mistake in a function from an exception that only tracing provokes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from types import ModuleType, TracebackType

from feedline._base.failures import is_ours
from feedline._trace import bytecode
from feedline._values.tensor import Eager, Tensor

# How Python says that a call does not fit a function's parameters.
_BAD_CALL = re.compile(r"\(\) (got an unexpected|got multiple|missing \d+ required|takes .* given)")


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
    last = _last_step(error)
    if is_ours(last.tb_frame.f_code.co_filename) or bytecode.is_at_raise(last):
        return False
    return isinstance(error, (KeyError, TypeError))


def is_typo(error: Exception) -> bool:
    """Whether it is a mistake whatever the values are, and whatever a loop's earlier turns did."""
    if isinstance(error, AttributeError):
        return isinstance(error.obj, ModuleType | Tensor) and is_mistake(error)
    if isinstance(error, TypeError):
        return _BAD_CALL.search(str(error)) is not None and is_mistake(error)
    return isinstance(error, NameError | ImportError) and is_mistake(error)


def mistake_among(traced: Exception | None, raised: Sequence[Exception]) -> Exception | None:
    """The mistake, if any, in a function whose calls for the first elements all `raised` these.

    `traced` is the exception that ended its trace, if one did.
    """
    if any(type(error) is type(traced) for error in raised):
        return traced
    if raised and all(is_mistake(error) and not _is_about_data(error) for error in raised):
        return raised[0]
    return None


def _is_about_data(error: Exception) -> bool:
    """Whether it misses a key that is not spelt out in the code, as a word of a vocabulary."""
    if not isinstance(error, KeyError):
        return False
    spelt = _last_step(error).tb_frame.f_code.co_consts
    return not any(isinstance(key, str) and key in spelt for key in error.args)


def _last_step(error: Exception) -> TracebackType:
    step = error.__traceback__
    assert step is not None
    while step.tb_next is not None:
        step = step.tb_next
    return step
