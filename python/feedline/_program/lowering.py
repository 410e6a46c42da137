"""Hands programs, and the attributes of operations, to the core."""

from __future__ import annotations

import itertools
from functools import singledispatch
from typing import Any

import numpy as np

from feedline import _core
from feedline._base.dtypes import DType
from feedline._program.program import Operation, Program, substitute
from feedline._program.sources import Site, describe

# Unique in the process, since one pipeline may run a dataset that another has made.
_site_numbers = itertools.count(1)


class Lowering:
    """Turns attributes into what the core takes. A subclass adds its own state in `_leaf`.

    Attributes:
        sites: The number by which the core reports the time of each.
    """

    def __init__(self) -> None:
        self.sites: dict[Site, int] = {}

    def attrs(self, attrs: dict[str, Any]) -> dict[str, Any]:
        lowered: dict[str, Any] = substitute(attrs, self._leaf)
        return lowered

    def _leaf(self, value: Any) -> Any:
        if value is None or type(value) in (int, bool, str, bytes, float):
            return value
        return lower(value, self)


@singledispatch
def lower(value: Any, lowering: Lowering) -> Any:
    """The core's form of one attribute. Later layers register their types, such as plans."""
    if isinstance(value, np.generic):
        return bytes(value) if isinstance(value, bytes) else value.item()
    return value.name if isinstance(value, DType) else value


@lower.register
def _lower_site(site: Site, lowering: Lowering) -> int:
    return lowering.sites.setdefault(site, next(_site_numbers))


@lower.register
def _lower_program(program: Program, lowering: Lowering) -> _core.Program:
    calls = [(op.name, lowering.attrs(with_source(op)), *slots) for op, *slots in program.calls]
    return _core.Program(
        {
            "slots": len(program.types),
            "inputs": program.inputs,
            "outputs": program.outputs,
            "constants": list(program.constants.items()),
            "nodes": calls,
        }
    )


def with_source(operation: Operation) -> dict[str, Any]:
    """Its attributes, the site that gets its time, and the lines that are named if it fails."""
    attrs = {**operation.attrs, "site": Site(operation.title, operation.source or ())}
    return {**attrs, "made_by": describe(operation.source)} if operation.source else attrs


def zero_array(dtype: DType) -> Any:
    """0, False or the empty string, as the core takes a scalar."""
    return np.array(b"" if dtype.name == "string" else 0, dtype._numpy)
