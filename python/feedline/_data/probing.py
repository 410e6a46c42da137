"""Looks at the first elements of a plan that is being built, and takes none from its passes."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Callable
from typing import Any

import numpy as np

from feedline import errors
from feedline._data.compiled import Compiled
from feedline._plan.node import Node
from feedline._plan.positions import Interleaved
from feedline._values.tensor import Eager


def as_array(value: Any) -> Any:
    """A plainly delivered component, with scalars too as arrays."""
    if isinstance(value, bytes):
        return np.array(value, object)
    return np.asarray(value) if isinstance(value, np.generic) else value


def first_elements(source: Node) -> Callable[[], list[Any] | None]:
    """Gives the components of one element after another, and advances no epoch."""
    for node in source.walk():
        _refuse_pipes(node)
    compiled = Compiled(_sparing_generators(source))
    iterator = compiled.start(plain=True, passes=compiled.passes())

    def next_element() -> list[Any] | None:
        components = iterator.next()
        return None if components is None else [as_array(each) for each in components]

    return next_element


def _sparing_generators(node: Node) -> Node:
    node = node.replace(inputs=tuple(map(_sparing_generators, node.inputs)))
    return node.with_attrs(open=node.attrs["open"].peek) if node.kind == "generator" else node


def _refuse_pipes(node: Node) -> None:
    if isinstance(node.note, Interleaved):
        for each in node.note.in_turn.walk():
            _refuse_pipes(each)
    paths = node.attrs.get("paths")
    for path in paths._array.flat if isinstance(paths, Eager) else ():
        with contextlib.suppress(OSError, ValueError):  # Reading will report it.
            if stat.S_ISFIFO(os.stat(path).st_mode):
                name = os.fsdecode(path)
                raise errors.FailedPreconditionError(
                    f"{name} is a pipe, so a look at its first elements would use them up. A "
                    "function that cannot be traced needs one, to learn what it returns. Wrap "
                    "the function in py_function or numpy_function, which declare that.",
                    path=name,
                )
