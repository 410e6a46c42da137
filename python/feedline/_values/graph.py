"""The record of one run of a function on symbolic tensors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from feedline._base.failures import ShapeError, user_line
from feedline._base.shape import TensorShape
from feedline._program import context
from feedline._program.program import Call, Operation, Program
from feedline._program.sources import current_source
from feedline._values.spec import TensorType
from feedline._values.tensor import Eager, Symbolic, Tensor

_MOST_DECISIONS = 16


class Decision(NamedTuple):
    """A truth test of a tensor, and the answer that this run was given."""

    calls_before: int
    slot: int
    outcome: bool
    line: tuple[str, int]


class Graph:
    """Grows as a function runs. `outcomes` answers its first truth tests; the rest are false."""

    # An open graph belongs to no function: any may use its tensors, and so may code outside them.
    is_open = False

    def __init__(self, outcomes: Sequence[bool] = ()) -> None:
        self.parent: Graph | None = context.current.graph
        # The class of its tensors, and of those in the functions that are traced within it.
        self.symbolic: type[Symbolic] = self.parent.symbolic if self.parent else Symbolic
        self.types: list[TensorType] = []
        self.parameters: list[int] = []
        self.calls: list[Call] = []
        self.decisions: list[Decision] = []
        # Constants, and tensors of enclosing graphs.
        self.externals: dict[int, Tensor] = {}
        # For integer vectors such as shapes: the entries that are known, with None for the rest.
        self.partial_values: dict[int, list[int | None]] = {}
        self._outcomes = outcomes
        # Each holds its tensor, so that no other can come to have that identity.
        self._external_slots: dict[object, tuple[int, Tensor]] = {}
        # Enclosing graphs' tensors whose shapes were declared in here, with the type not in force.
        self._declared: dict[object, tuple[Symbolic, TensorType]] = {}

    @contextmanager
    def active(self, **state: Any) -> Iterator[None]:
        """Records into this graph. What it declares of enclosing graphs holds only meanwhile."""
        self._swap_declared()
        try:
            with context.entered(graph=self, **state):
                yield
        finally:
            self._swap_declared()

    def _swap_declared(self) -> None:
        for identity, (tensor, other) in self._declared.items():
            self._declared[identity] = (tensor, (tensor.dtype, tensor.shape))
            tensor._graph.types[tensor._slot] = other

    def declare(self, tensor: Symbolic, shape: TensorShape) -> None:
        if tensor._graph is not self:
            self._declared.setdefault(identity_of(tensor), (tensor, (tensor.dtype, tensor.shape)))
        tensor._graph.types[tensor._slot] = (tensor.dtype, shape)

    def _lies_within(self, graph: Graph) -> bool:
        if graph.is_open or self.parent is graph:
            return True
        return self.parent is not None and self.parent._lies_within(graph)

    def note_fixed_draw(self) -> None:
        """Hears that it uses a random value which was drawn at once. A subclass may refuse that."""
        if self.parent is not None:
            self.parent.note_fixed_draw()

    def _new_tensor(self, tensor_type: TensorType) -> Symbolic:
        self.types.append(tensor_type)
        return self.symbolic(self, len(self.types) - 1)

    def parameter(self, tensor_type: TensorType) -> Symbolic:
        self.parameters.append(len(self.types))
        return self._new_tensor(tensor_type)

    def slot_of(self, tensor: Tensor) -> int:
        if isinstance(tensor, Symbolic) and (tensor := tensor._as_used_in(self))._graph is self:
            return tensor._slot
        identity = identity_of(tensor)
        if identity not in self._external_slots:
            if isinstance(tensor, Symbolic) and not self._lies_within(tensor._graph):
                context.needs_python("it keeps a tensor from one branch or call for another")
            if tensor._is_drawn and self.parent is not None and not context.in_function():
                self.parent.note_fixed_draw()
            slot = self._new_tensor((tensor.dtype, tensor.shape))._slot
            self._external_slots[identity] = (slot, tensor)
            self.externals[slot] = tensor
        return self._external_slots[identity][0]

    def record(
        self, operation: Operation, inputs: Sequence[Tensor], outputs: Sequence[TensorType]
    ) -> list[Tensor]:
        input_slots = tuple(self.slot_of(tensor) for tensor in inputs)
        results = [self._new_tensor(tensor_type) for tensor_type in outputs]
        if operation.source is None and (context.current.caller or self.is_open):
            operation = operation.made_at(current_source(context.current.caller))
        self.calls.append(Call(operation, input_slots, tuple(each._slot for each in results)))
        return list(results)

    def decide(self, condition: Symbolic) -> bool:
        """Answers Python's `if` on a tensor. The tracer runs the other way afterwards."""
        require_one_item(condition)
        if not context.current.forks:
            reason = "it tests a tensor in code that cannot be converted"
            context.needs_python(reason, kind=context.NeedsForks)
        slot = self.slot_of(condition)
        for earlier in self.decisions:
            if earlier.slot == slot:
                return earlier.outcome
        count = len(self.decisions)
        if count == _MOST_DECISIONS:
            context.needs_python("it tests tensors too many times, as a loop on one does")
        outcome = count < len(self._outcomes) and self._outcomes[count]
        self.decisions.append(Decision(len(self.calls), slot, outcome, user_line()))
        return outcome

    def finish(self, results: Sequence[Tensor]) -> tuple[Program, list[Symbolic]]:
        """The program, and the enclosing graphs' tensors that it takes after its parameters."""
        outputs = [self.slot_of(tensor) for tensor in results]
        constants = {
            slot: tensor._array
            for slot, tensor in self.externals.items()
            if isinstance(tensor, Eager)
        }
        captures = {
            slot: tensor for slot, tensor in self.externals.items() if isinstance(tensor, Symbolic)
        }
        program = Program(self.types, [*self.parameters, *captures], constants, self.calls, outputs)
        return program.pruned(lambda operation: operation.effect), list(captures.values())


def require_one_item(condition: Tensor) -> None:
    if condition.shape.num_elements() not in (None, 1):
        raise ShapeError(
            f"A tensor of shape {condition.shape} is neither true nor false. "
            "Use reduce_any, reduce_all or where."
        )


def identity_of(tensor: Tensor) -> object:
    """Equal for the same tensor. Tensors themselves compare by value, and have no hash."""
    return (id(tensor._graph), tensor._slot) if isinstance(tensor, Symbolic) else id(tensor)
