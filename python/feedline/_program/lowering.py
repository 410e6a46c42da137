"""Hands programs, and the attributes of operations, to the core."""

from __future__ import annotations

from functools import singledispatch
from typing import Any

import numpy as np

from feedline import _core
from feedline._base.dtypes import DType
from feedline._program.program import Operation, Program, substitute
from feedline._program.sources import describe


class Lowering:
    """Turns attributes into what the core takes. A subclass adds its own state in `_leaf`."""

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
    """Its attributes, and the lines that the core names if it fails."""
    if not operation.source:
        return operation.attrs
    return {**operation.attrs, "made_by": describe(operation.source)}


def zero_array(dtype: DType) -> Any:
    """0, False or the empty string, as the core takes a scalar."""
    return np.array(b"" if dtype.name == "string" else 0, dtype._numpy)
