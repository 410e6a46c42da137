"""Looks at the first elements of a plan that is being built, without using them up."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Callable
from typing import Any

from feedline._base import errors
from feedline._dataset.compiled import Compiled, as_array
from feedline._plan.stages import FileSource, Generator, Interleave, Stage
from feedline._program.program import Program, find
from feedline._trace.callables import name_of
from feedline._trace.reachable import Reachable
from feedline._values.tensor import Eager


def first_elements(source: Stage) -> Callable[[], list[Any] | None]:
    """Gives the components of one element after another, and advances no epoch."""
    for stage in source.walk():
        _refuse_pipes(stage)
        _refuse_other_losses(stage.settings())
    compiled = Compiled(source.transform(_sparing_generator))
    iterator = compiled.start(plain=True, counts=compiled.counts())

    def next_element() -> list[Any] | None:
        components = iterator.next()
        return None if components is None else [as_array(each) for each in components]

    return next_element


def _sparing_generator(stage: Stage) -> Stage:
    return stage.replace(open=stage.open.peek) if isinstance(stage, Generator) else stage


def _refuse_other_losses(attrs: dict[str, Any]) -> None:
    """Raises if a stage's functions, or the datasets that they make, would use up a source."""
    for plan in find(attrs, Stage):
        for stage in plan.walk():
            _refuse_pipes(stage)
            _refuse_other_losses(stage.settings())
            if isinstance(stage, Generator) and stage.open.may_use_up_a_source():
                raise _would_lose("A generator within a function draws from an iterator or a queue")
    for program in find(attrs, Program):
        for call in program.calls:
            _refuse_other_losses(call.operation.attrs)
            function = getattr(call.operation.attrs.get("function"), "wrapped", None)
            if function is not None and Reachable(function, {}).takes_from_a_source():
                raise _would_lose(f"{name_of(function)} draws from an iterator or a queue")


def _would_lose(reason: str, path: str | None = None) -> errors.FailedPreconditionError:
    return errors.FailedPreconditionError(
        f"{reason}, so a look at the first elements would use them up. A later function that "
        "cannot be traced needs one, to learn what it returns. Wrap that function in py_function "
        "or numpy_function, which declare that.",
        path=path,
    )


def _refuse_pipes(stage: Stage) -> None:
    if isinstance(stage, Interleave) and stage.sequential:
        for each in stage.sequential.walk():
            _refuse_pipes(each)
    paths = stage.paths if isinstance(stage, FileSource) else None
    for path in paths._array.flat if isinstance(paths, Eager) else ():
        with contextlib.suppress(OSError, ValueError):  # Reading will report it.
            if stat.S_ISFIFO(os.stat(path).st_mode):
                name = os.fsdecode(path)
                raise _would_lose(f"{name} is a pipe", name)
