"""The record of one run of a function on symbolic tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from feedline import _dtypes
from feedline._failures import ShapeError
from feedline._trace import context
from feedline._trace.program import Call, Operation, Program
from feedline._values.spec import TensorType
from feedline._values.tensor import Eager, Symbolic, Tensor

_MOST_DECISIONS = 16


class Decision(NamedTuple):
    """A truth test of a tensor, and the answer that this run was given."""

    calls_before: int
    slot: int
    outcome: bool


class Graph:
    """Grows as a function runs. `outcomes` answers its first truth tests; the rest are false."""

    def __init__(self, outcomes: Sequence[bool] = ()) -> None:
        self.types: list[TensorType] = []
        self.parameters: list[int] = []
        self.calls: list[Call] = []
        self.decisions: list[Decision] = []
        # Constants, and tensors of enclosing graphs.
        self.externals: dict[int, Tensor] = {}
        # For integer vectors such as shapes: the entries that are known, with None for the rest.
        self.partial_values: dict[int, list[int | None]] = {}
        self._outcomes = outcomes
        self._external_slots: dict[object, int] = {}

    def _new_tensor(self, tensor_type: TensorType) -> Symbolic:
        self.types.append(tensor_type)
        return Symbolic(self, len(self.types) - 1)

    def parameter(self, tensor_type: TensorType) -> Symbolic:
        self.parameters.append(len(self.types))
        return self._new_tensor(tensor_type)

    def slot_of(self, tensor: Tensor) -> int:
        if isinstance(tensor, Symbolic) and tensor._graph is self:
            return tensor._slot
        identity = identity_of(tensor)
        if identity not in self._external_slots:
            slot = self._new_tensor((tensor.dtype, tensor.shape))._slot
            self._external_slots[identity] = slot
            self.externals[slot] = tensor
        return self._external_slots[identity]

    def record(
        self, operation: Operation, inputs: Sequence[Tensor], outputs: Sequence[TensorType]
    ) -> list[Tensor]:
        input_slots = tuple(self.slot_of(tensor) for tensor in inputs)
        results = [self._new_tensor(tensor_type) for tensor_type in outputs]
        self.calls.append(Call(operation, input_slots, tuple(each._slot for each in results)))
        return list(results)

    def decide(self, condition: Symbolic) -> bool:
        """Answers Python's `if` on a tensor. The tracer runs the other way afterwards."""
        if condition.shape.num_elements() not in (None, 1):
            raise ShapeError(
                f"A tensor of shape {condition.shape} is neither true nor false. "
                "Use reduce_any, reduce_all or where."
            )
        slot = self.slot_of(condition)
        for earlier in self.decisions:
            if earlier.slot == slot:
                return earlier.outcome
        count = len(self.decisions)
        if count == _MOST_DECISIONS:
            context.needs_python("it tests tensors too many times, as a loop on one does")
        outcome = count < len(self._outcomes) and self._outcomes[count]
        self.decisions.append(Decision(len(self.calls), slot, outcome))
        return outcome

    def finish(self, results: Sequence[Tensor]) -> tuple[Program, list[Symbolic]]:
        """The program, and the enclosing graphs' tensors that it takes after its parameters."""
        outputs = [self.slot_of(tensor) for tensor in results]
        constants = {
            # A copy, since the function's author may change the array afterwards.
            slot: tensor._array if tensor.dtype is _dtypes.variant else tensor._array.copy()
            for slot, tensor in self.externals.items()
            if isinstance(tensor, Eager)
        }
        captures = {
            slot: tensor for slot, tensor in self.externals.items() if isinstance(tensor, Symbolic)
        }
        program = Program(self.types, [*self.parameters, *captures], constants, self.calls, outputs)
        return program.pruned(lambda operation: operation.effect), list(captures.values())


def identity_of(tensor: Tensor) -> object:
    """Equal for the same tensor. Tensors themselves compare by value, and have no hash."""
    return (id(tensor._graph), tensor._slot) if isinstance(tensor, Symbolic) else id(tensor)
