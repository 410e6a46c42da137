"""Records the turns of a Python loop as one operation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from feedline._base import dtypes, nest
from feedline._base.shape import TensorShape
from feedline._program.context import current
from feedline._program.draws import LoopTurns
from feedline._trace import bytecode, tracer
from feedline._trace.control import loops
from feedline._trace.conversion import counting, layouts, state
from feedline._trace.conversion.layouts import Fixed, Layout
from feedline._trace.conversion.session import Slot, session
from feedline._values.convert import convert
from feedline._values.graph import Graph
from feedline._values.spec import ShapedSpec, TensorType
from feedline._values.tensor import Tensor

# Whether the loop goes on, and how many turns and draws it has made. Its variables follow.
_PROGRESS = [(dtypes.bool_, TensorShape(())), (dtypes.int32, TensorShape(())), counting.OFFSET]


@dataclass
class LoopOptions:
    """The arguments of `set_loop_options`."""

    parallel_iterations: Any = None
    swap_memory: Any = None
    maximum_iterations: Any = None
    shape_invariants: Any = None

    def shapes(self) -> dict[int, TensorShape]:
        """The invariants, by the identity of each tensor."""
        shapes = {}
        for value, invariant in self.shape_invariants or ():
            given = nest.flatten_up_to(value, invariant, spread=True)
            for leaf, shape in zip(nest.flatten(value), given, strict=True):
                shapes[id(leaf)] = TensorShape(
                    shape.shape if isinstance(shape, ShapedSpec) else shape
                )
        return shapes


class Loop:
    """The body of a loop, traced until it is known what changes from turn to turn, and how.

    `turn` runs `blocks` once, and returns whether the loop goes on. It is given the number of the
    turn, and tensors of the types `inputs`. `body` takes the values that are carried and then those
    tensors, and gives the values for the next turn.
    """

    def __init__(
        self,
        turn: Callable[..., Any],
        blocks: list[Any],
        options: LoopOptions,
        inputs: list[TensorType] | None = None,
    ) -> None:
        self._before = state.State(*blocks)
        self._first_draws = self._draws = counting.forked_draws()
        self._layouts = self._guess(blocks[0], options.shapes())
        while True:  # Each round makes a layout more general, so it ends.
            graph, progress, values = self._trace(turn, inputs or [])
            wider = {
                slot: state.common(slot, self._layouts.get(slot) or state.value_at(slot), value)
                for slot, value in values.items()
            }
            if all(self._layouts.get(slot) is layout for slot, layout in wider.items()):
                break
            self._layouts = wider
        with graph.active():
            outputs = [*progress, *self._components(values)]
        self.body = tracer.Traced(*graph.finish(outputs), None)

    @property
    def types(self) -> list[TensorType]:
        """Those of the values that are carried."""
        varying = map(layouts.component_types, self._layouts.values())
        return [*_PROGRESS, *(each for types in varying for each in types)]

    def start(self, is_going: Any) -> list[Tensor]:
        values = {slot: state.value_at(slot) for slot in self._layouts}
        offset = counting.offset_from(self._first_draws, self._first_draws.ordinal)
        return [convert(is_going), convert(0), offset, *self._components(values)]

    def end(self, outputs: list[Tensor]) -> None:
        _, _, offset, *variables = outputs
        count, tensors = self._draws.ordinal, iter(variables)
        counting.go_on_from(count, offset - (count - self._first_draws.ordinal))
        for slot, layout in self._layouts.items():
            state.assign(slot, layout, tensors, [state.value_at(slot)])

    def run(self, is_going: Any, limit: Any) -> None:
        condition = tracer.trace(lambda is_going, *_: is_going, self.types)
        start, limit = self.start(is_going), loops.iteration_limit(limit)
        self.end(
            loops.apply_loop(condition, self.body, start, self.types, limit, counts_draws=True)
        )

    def _guess(self, body: Any, shapes: dict[int, TensorShape]) -> dict[Slot, Layout]:
        """The variables that the body assigns to most likely change. That saves a round."""
        assigned = bytecode.names_assigned(body.__code__)
        guesses = {}
        for name, cell in bytecode.cells_of(body).items():
            if name in assigned and (holder := self._before.holders.get(id(cell))) is not None:
                slot = (holder, holder.path[-1])
                guesses[slot] = layouts.loosened(state.value_at(slot), shapes)
                if not holder.then:
                    session().lost[name] = f"{name!r} has no value before a loop on a tensor"
        return guesses

    def _trace(
        self, turn: Callable[..., Any], inputs: list[TensorType]
    ) -> tuple[Graph, list[Tensor], dict[Slot, Fixed]]:
        graph = Graph()
        self._draws = counting.forked_draws()
        _, number, self._draws.offset, *variables = map(graph.parameter, self.types)
        with graph.active(draws=self._draws, turns=LoopTurns(current.turns, number), forks=False):
            others, tensors = list(map(graph.parameter, inputs)), iter(variables)
            start = [(slot, layouts.built(each, tensors)) for slot, each in self._layouts.items()]
            with self._before.trial(start):
                is_going = convert(turn(number, *others))
                slots = [*self._layouts, *self._before.changes()]
                values = {slot: state.value_at(slot) for slot in slots}
            offset = counting.offset_from(self._draws, self._first_draws.ordinal)
            return graph, [is_going, number + 1, offset], values

    def _components(self, values: dict[Slot, Fixed]) -> list[Tensor]:
        parts = (layouts.components(each, values[slot]) for slot, each in self._layouts.items())
        return [tensor for part in parts for tensor in part]
