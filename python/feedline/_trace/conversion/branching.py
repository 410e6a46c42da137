"""Records Python's choices between two blocks as one operation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from feedline._program import context
from feedline._trace import holders, tracer
from feedline._trace.conversion import counting, jumps, layouts, state
from feedline._trace.conversion.aliases import note_copy
from feedline._trace.conversion.layouts import UNUSED, Fixed, Layout, Mismatch
from feedline._trace.conversion.session import Slot
from feedline._values.graph import Graph
from feedline._values.tensor import Tensor

Block = Callable[[], Any]


class _Side:
    """One block, run once. It leaves the state as it found it."""

    def __init__(self, block: Block, before: state.State) -> None:
        self.graph = Graph()
        self._before = before
        self.draws = counting.forked_draws()
        with self.graph.active(draws=self.draws, forks=False), before.trial():
            self.result = layouts.fixed(block())
            self.changes = before.changes()
        self.has_returned = any(
            key == jumps.RETURNED and value is True for (_, key), value in self.changes.items()
        )

    def values(self, slots: list[Slot]) -> list[Fixed]:
        with self.graph.active(), self._before.trial(self.changes.items()):
            return [state.value_at(slot) for slot in slots]

    def finish(self, shared: list[Layout], values: list[Fixed], count: int) -> tracer.Traced:
        with self.graph.active():
            pairs = zip(shared, [*values, self.result], strict=True)
            outputs = [each for pair in pairs for each in layouts.components(*pair)]
            offset = counting.offset_from(self.draws, count)
        return tracer.Traced(*self.graph.finish([offset, *outputs]), None)


def choose(condition: Tensor, if_true: Block, if_false: Block) -> Any:
    """The result of the block that each element takes. Its changes take effect too."""
    before = state.State(if_true, if_false)
    sides = [_Side(if_true, before), _Side(if_false, before)]
    slots = list(sides[0].changes | sides[1].changes)
    values = [side.values(slots) for side in sides]
    shared = []
    for index, slot in enumerate(slots):
        for side, own, others in zip(sides, values, reversed(values), strict=True):
            if side.has_returned and _is_obsolete(slot, own[index], others[index]):
                own[index] = UNUSED
        shared.append(state.common(slot, values[0][index], values[1][index]))
    try:
        shared.append(layouts.common(sides[0].result, sides[1].result))
    except Mismatch as mismatch:
        context.needs_python(f"a tensor decides the value of an expression, and {mismatch}")

    count = max(side.draws.ordinal for side in sides)
    traces = [side.finish(shared, own, count) for side, own in zip(sides, values, strict=True)]
    types = [counting.OFFSET, *(x for layout in shared for x in layouts.component_types(layout))]
    outputs = iter(tracer.apply_branches(condition, traces[::-1], types))
    counting.go_on_from(count, next(outputs))
    for slot, layout, *origins in zip(slots, shared, *values, strict=False):
        state.assign(slot, layout, outputs, origins)
    result = layouts.built(shared[-1], outputs)
    note_copy(result, [side.result for side in sides])
    return result


def _is_obsolete(slot: Slot, value: Fixed, other: Fixed) -> bool:
    """Whether a variable of a side that has returned is only in the way of the other side's."""
    if not isinstance(slot[0], holders.Cell) or slot[1] == jumps.RESULT:
        return False
    try:
        layouts.common(value, other)
    except Mismatch:
        return True
    return False
