"""What rewrites use to add slots and calls to a program."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.shape import TensorShape
from feedline._program.deferral import part
from feedline._program.program import Call, Operation, Program, find, substitute


class Slots:
    """The types and constants of a program, to which more can be added."""

    def __init__(self, program: Program) -> None:
        self.types = list(program.types)
        self.constants = dict(program.constants)

    def dtype(self, slot: int) -> DType:
        dtype: DType = self.types[slot][0]
        return dtype

    def shape(self, slot: int) -> TensorShape:
        shape: TensorShape = self.types[slot][1]
        return shape

    def integer(self, slot: int) -> int | None:
        """The value of a scalar, if it is a constant."""
        value = self.constants.get(slot)
        return None if value is None or value.ndim else int(value)

    def new(self, dtype: DType, shape: Any) -> int:
        self.types.append((dtype, TensorShape(shape)))
        return len(self.types) - 1

    def constant(self, value: Any, dtype: DType = dtypes.int64) -> int:
        array = np.asarray(value, dtype._numpy)
        slot = self.new(dtype, array.shape)
        self.constants[slot] = array
        return slot

    def call(self, operation: Operation, inputs: Iterable[int], dtype: DType, shape: Any) -> Call:
        """A call whose one result has a new slot."""
        return Call(operation, tuple(inputs), (self.new(dtype, shape),))

    def inline(self, inner: Program, inputs: Sequence[int]) -> Program:
        """`inner` in these slots, where it reads `inputs`."""
        joined = Program(self.types, (), {}, (), inputs).then(inner)
        self.types = list(joined.types)
        self.constants |= joined.constants
        return joined

    def program(
        self, inputs: Iterable[int], calls: Iterable[Call], outputs: Iterable[int]
    ) -> Program:
        return Program(self.types, inputs, self.constants, calls, outputs)

    def lacking(self, calls: Sequence[Call], outputs: Sequence[int]) -> tuple[int, ...]:
        """The slots that `calls` must be given, to make `outputs`."""
        return part(self.program((), calls, outputs), calls, outputs).inputs


def with_inner_programs(call: Call, change: Callable[[Program], Program]) -> Call:
    attrs = call.operation.attrs
    if not any(find(attrs, Program)):
        return call
    attrs = substitute(attrs, lambda leaf: change(leaf) if isinstance(leaf, Program) else leaf)
    return call._replace(operation=call.operation.with_attrs(**attrs))
