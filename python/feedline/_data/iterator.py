"""Iterating a plan."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

from feedline import _core, errors
from feedline._data.optional import Optional
from feedline._data.stats import Stats, collect
from feedline._options import Options
from feedline._plan.lowering import Lowering
from feedline._plan.node import Counter, Node, counter_lock
from feedline._ranks import Place
from feedline._values import delivered, structure

_core.set_delivered_classes(delivered.Array, delivered.Bytes)


def options_of(node: Node) -> Options:
    """All the options set in a plan. Later ones win."""
    merged = Options()
    for each in node.walk():
        if each.kind == "options":
            merged = merged.merge(each.attrs["options"])
    return merged


class Compiled:
    """A plan in the core's form, from which any number of iterations can start."""

    def __init__(self, node: Node, *, optimise: bool = True) -> None:
        options = options_of(node)
        self.spec = node.spec
        self._places = [each.note for each in node.walk() if isinstance(each.note, Place)]
        self.counters: list[Counter] = []
        most_tasks = options.threading.private_threadpool_size or 0
        lowering = Lowering(self.counters, optimise=optimise, most_tasks=most_tasks)
        self._plan = lowering.plan(_with_pass_rules(node, options))
        self.stages = lowering.stages

    def start(self, *, plain: bool, passes: Sequence[int] | None = None) -> _core.Iterator:
        """Starts the next iteration or, given `passes`, one that leaves the counters alone."""
        for place in self._places:
            place.confirm()
        if passes is not None:
            return _core.Iterator(self._plan, passes, plain, lambda begun: None)
        with counter_lock:
            return _core.Iterator(
                self._plan, self.passes(), plain, partial(_advance, self.counters)
            )

    def passes(self) -> list[int]:
        return [counter.begun for counter in self.counters]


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


class Iterator:
    """One pass over a `Dataset`, as `iter(dataset)` starts it.

    After an error, `next` goes on with what follows. Several threads may share one iterator.
    """

    _plain = False

    def __init__(self, compiled: Compiled, passes: Sequence[int] | None = None) -> None:
        self._spec = compiled.spec
        self._stages = compiled.stages
        self._started = time.perf_counter()
        self._build = structure.builder(compiled.spec, plain=self._plain)
        with counter_lock:
            self._first_passes = compiled.passes() if passes is None else list(passes)
            self._native = compiled.start(plain=self._plain, passes=passes)

    @property
    def element_spec(self) -> Any:
        """The specs of the elements, nested as they are."""
        return self._spec

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Any:
        components = self._native.next()
        if components is None:
            raise StopIteration
        return self._build(components)

    def next(self) -> Any:
        """The same as `next(iterator)`."""
        return self.__next__()

    def get_next(self) -> Any:
        """The next element. Raises `OutOfRangeError` at the end."""
        try:
            return self.__next__()
        except StopIteration:
            raise errors.OutOfRangeError("End of sequence") from None

    def get_next_as_optional(self) -> Optional:
        """An `Optional` that holds the next element, or nothing at the end."""
        return Optional(self._spec, list(islice(self, 1)))

    def stats(self) -> Stats:
        """What each stage has done so far, and which is the slow one. Print it for a table."""
        return collect(self._stages, time.perf_counter() - self._started, *self._native.readings())

    def _position(self) -> tuple[list[int], int]:
        """The first pass numbers and the elements delivered: all it takes to come back here."""
        return self._first_passes, self._native.position()

    def __reduce__(self) -> Any:
        raise TypeError("An iterator cannot be pickled or copied. Its Dataset can.")


class NumpyIterator(Iterator):
    """An `Iterator` of plain numpy arrays and `bytes`, as `as_numpy_iterator` starts it."""

    _plain = True
