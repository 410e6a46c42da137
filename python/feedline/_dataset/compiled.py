"""A plan made ready to be iterated."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from feedline import _core
from feedline._base import dtypes
from feedline._base.options import Options
from feedline._dataset.sharing.watch import Sharing, Watch
from feedline._plan import skipping
from feedline._plan.lowering import Lowering
from feedline._plan.node import Counter, Node, counter_lock
from feedline._plan.numbering import numbered
from feedline._plan.passes import counters_of, passes_in_epoch
from feedline._plan.positions import indexes_read_in_order
from feedline._trace.snapshot import note_new_iteration
from feedline._values.structure import component_types

if TYPE_CHECKING:
    from feedline._dataset.resume.saving import Saver


def options_of(node: Node) -> Options:
    """All the options set in a plan. Later ones win."""
    merged = Options()
    for each in node.walk():
        if each.kind == "options":
            merged = merged.merge(each.attrs["options"])
    return merged


class _Iterator(_core.Iterator):
    """Keeps its plan's functions alive, where the garbage collector can see them."""

    callbacks: object


class Compiled:
    """A plan in the core's form, from which any number of iterations can start."""

    def __init__(self, node: Node, *, optimise: bool = True) -> None:
        options = options_of(node)
        self.spec = node.spec
        self._indexes = set(indexes_read_in_order(node))
        self.node = node
        self.optimise = optimise
        self.counters = counters_of(node)
        self.sharing = Sharing(node, self.counters)
        most_tasks = options.threading.private_threadpool_size or 0
        lowering = Lowering(self.counters, optimise=optimise, most_tasks=most_tasks)
        self._ruled, self.marks = skipping.prepare(
            numbered(_with_pass_rules(node, options)), len(self.counters)
        )
        # A dataset that is delivered as an element may outlive this, and must hold its functions.
        if not any(dtype is dtypes.variant for dtype, _ in component_types(node.spec)):
            lowering.callbacks = []
        self._plan = lowering.plan(self._ruled)
        self.stages = lowering.stages
        self._callbacks = lowering.callbacks

    def prepare(self, passes: Sequence[int] | None) -> tuple[list[int], Watch]:
        """Comes before `start`, under `counter_lock`: where the iteration begins, and its watch."""
        count = self.sharing.begin() if passes is None else None
        first = self.passes() if passes is None else list(passes)
        return first, Watch(self.sharing, first, count)

    def start(self, *, plain: bool, passes: Sequence[int] | None = None) -> _core.Iterator:
        """Starts the next iteration or, given `passes`, one that leaves the counters alone."""
        with counter_lock:
            first = self.passes() if passes is None else passes
            return self.start_at(first, (0, 0, 0, False, 0), plain=plain, counts=passes is None)

    def start_at(
        self,
        passes: Sequence[int],
        progress: tuple[int, int, int, bool, int],
        *,
        plain: bool,
        counts: bool,
    ) -> _core.Iterator:
        """Goes on after `progress`. If it `counts`, the counters advance with what it delivers."""
        self.sharing.confirm_places()
        for index in self._indexes:
            index.require_same_sizes()
        on_passes = partial(_advance, self.counters if counts else [])
        note_new_iteration()
        iterator = _Iterator(self._plan, passes, plain, on_passes, progress)
        iterator.callbacks = self._callbacks
        return iterator

    def passes(self) -> list[int]:
        return [counter.begun for counter in self.counters]

    def passes_in_epoch(self, epoch: int) -> list[int]:
        return passes_in_epoch(self._ruled, self.counters, epoch)

    @cached_property
    def saver(self) -> Saver:
        from feedline._dataset.resume.saving import Saver  # most runs never need it

        return Saver(self.node)


def _advance(counters: list[Counter], begun: list[int]) -> None:
    with counter_lock:
        for counter, count in zip(counters, begun, strict=False):
            counter.begun = max(counter.begun, count)


def _with_pass_rules(node: Node, options: Options) -> Node:
    """Marks the repeats that use up a pass number when they end, as TensorFlow's do.

    Those are all but the ones that its optimiser removes, or fuses with a shuffle.
    """
    node = node.replace(inputs=tuple(_with_pass_rules(each, options) for each in node.inputs))
    if node.kind != "repeat":
        return node
    switches = options.experimental_optimization
    by_default = switches.apply_default_optimizations is not False

    def is_on(switch: bool | None) -> bool:
        return by_default if switch is None else switch

    count = node.attrs["count"]
    removed = isinstance(count, int) and count == 1 and is_on(switches.noop_elimination)
    fused = node.inputs[0].kind == "shuffle" and is_on(switches.shuffle_and_repeat_fusion)
    return node.with_attrs(restart_at_end=not (removed or fused))
