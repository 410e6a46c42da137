"""Programs: traced functions as plain, picklable data."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from feedline import _core
from feedline._program.sources import Source

_TITLES = {
    "unseal": "verify checksums",
    "bind_plan": "make a dataset",
    "python": "runs in Python",
}


class Operation:
    """A kernel's name and attributes. It is not changed once it is made.

    Attributes may hold numbers, text, dtypes, arrays, programs, plans, Python callbacks, and lists
    and dicts of these.

    An operation with an `effect` runs even if nothing uses its results, as an assertion must.
    One that cannot fail may be dropped by the planner when a later stage ignores its results.
    So may a `lazy` one, which the planner may also put off: it raises only if its result is used.
    One that was written `before_shuffle` has been moved behind that shuffle by the planner.

    `source` has the user's lines that made it, once it is in a program. That is no attribute, so
    moving a function to another line or file does not change what the program is taken to compute.
    """

    source: Source | None = None
    lazy = False
    before_shuffle = False

    def __init__(
        self,
        name: str,
        attrs: Mapping[str, Any] | None = None,
        *,
        effect: bool = False,
        can_fail: bool = True,
    ) -> None:
        self.name = name
        self.attrs = dict(attrs or {})
        self.can_fail = can_fail
        self.keyed, self.impure = _core.op_traits(name)
        self.effect = effect or self.impure
        self.compiled: _core.Op | None = None
        for inner in find(self.attrs, Program):
            for call in inner.calls:
                self.keyed |= call.operation.keyed
                self.impure |= call.operation.impure
                self.effect |= call.operation.effect

    def with_attrs(self, **changes: Any) -> Operation:
        attrs = {**self.attrs, **changes}
        changed = Operation(self.name, attrs, effect=self.effect, can_fail=self.can_fail)
        changed.lazy, changed.before_shuffle = self.lazy, self.before_shuffle
        changed.source = self.source
        return changed

    def made_at(self, source: Source | None) -> Operation:
        duplicate = object.__new__(Operation)  # `copy` is too slow for each call of a trace
        vars(duplicate).update(vars(self), source=source)
        return duplicate

    def made_lazy(self) -> Operation:
        if self.lazy or self.effect:
            return self
        duplicate = copy.copy(self)
        duplicate.lazy = True
        return duplicate

    def made_strict(self) -> Operation:
        duplicate = copy.copy(self)
        duplicate.lazy = False
        return duplicate

    def past_shuffle(self) -> Operation:
        duplicate = copy.copy(self)
        duplicate.before_shuffle = True
        return duplicate

    @property
    def title(self) -> str:
        """A few words for `explain` and `stats`."""
        if self.name in ("unary", "binary"):
            return str(self.attrs["operation"])
        return str(self.attrs.get("label") or _TITLES.get(self.name, self.name))

    def runs(self, *names: str) -> bool:
        """Whether it is one of the operations `names`, or holds a program that has one."""
        inner = (call.operation for each in find(self.attrs, Program) for call in each.calls)
        return self.name in names or any(operation.runs(*names) for operation in inner)

    @property
    def may_overlap(self) -> bool:
        if not self.impure or self.name in ("python", "write_file"):
            return True
        inner = list(find(self.attrs, Program))
        return bool(inner) and all(program.calls_may_overlap for program in inner)

    @property
    def droppable(self) -> bool:
        return self.lazy or not (self.effect or self.can_fail)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "compiled": None}


class Call(NamedTuple):
    operation: Operation
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


class Program:
    """Calls in order, over numbered slots that are each written once. It is not changed."""

    def __init__(
        self,
        types: Sequence[Any],
        inputs: Iterable[int],
        constants: Mapping[int, Any],
        calls: Iterable[Call],
        outputs: Iterable[int],
    ) -> None:
        self.types = tuple(types)  # the dtype and static shape of each slot
        self.inputs = tuple(inputs)
        self.calls = tuple(calls)
        self.outputs = tuple(outputs)
        used = self.uses()
        self.constants = {slot: array for slot, array in constants.items() if slot in used}

    @property
    def pure(self) -> bool:
        """Whether it has no effects, so that it may run in any order, twice, or not at all."""
        return not any(call.operation.impure for call in self.calls)

    @property
    def calls_may_overlap(self) -> bool:
        """Whether it has no effects that elements share through the core, as a table's are."""
        return all(call.operation.may_overlap for call in self.calls)

    def uses(self) -> dict[int, int]:
        """How often each slot is read, by a call or as an output."""
        return Counter([*self.outputs, *(slot for call in self.calls for slot in call.inputs)])

    def with_calls(self, calls: Iterable[Call]) -> Program:
        return Program(self.types, self.inputs, self.constants, calls, self.outputs)

    def pruned(self, keep: Callable[[Operation], bool]) -> Program:
        """Without the calls whose results nothing needs, other than those to `keep`."""
        needed = set(self.outputs)
        kept = []
        for call in reversed(self.calls):
            if keep(call.operation) or needed.intersection(call.outputs):
                if call.operation.name == "branch" and not needed.issuperset(call.outputs):
                    call = _narrowed(call, needed, keep)
                needed.update(call.inputs)
                kept.append(call)
        return self.with_calls(reversed(kept))

    def then(self, second: Program) -> Program:
        """`second`, fed with this one's outputs. Its further inputs follow this one's own."""
        return self._joined(second, fed=self.outputs, kept=())

    def beside(self, second: Program) -> Program:
        """Both programs, with the inputs and the outputs of `second` after this one's."""
        return self._joined(second, fed=(), kept=self.outputs)

    def _joined(self, second: Program, fed: Sequence[int], kept: Sequence[int]) -> Program:
        offset = len(self.types)
        sources = dict(zip(second.inputs, fed, strict=False))

        def moved(slots: Iterable[int]) -> tuple[int, ...]:
            return tuple(sources.get(slot, slot + offset) for slot in slots)

        calls = [Call(op, moved(inputs), moved(outputs)) for op, inputs, outputs in second.calls]
        return Program(
            self.types + second.types,
            self.inputs + moved(second.inputs[len(fed) :]),
            self.constants | {slot + offset: array for slot, array in second.constants.items()},
            [*self.calls, *calls],
            (*kept, *moved(second.outputs)),
        )

    def compacted(self) -> Program:
        """Without unused slots, each of which would cost a little whenever it is run."""
        written = (slot for call in self.calls for slot in call.outputs)
        used = sorted({*self.inputs, *self.constants, *written})
        numbers = {slot: number for number, slot in enumerate(used)}

        def moved(slots: Iterable[int]) -> tuple[int, ...]:
            return tuple(numbers[slot] for slot in slots)

        return Program(
            [self.types[slot] for slot in used],
            moved(self.inputs),
            {numbers[slot]: array for slot, array in self.constants.items()},
            [Call(op, moved(inputs), moved(outputs)) for op, inputs, outputs in self.calls],
            moved(self.outputs),
        )


def _narrowed(call: Call, needed: set[int], keep: Callable[[Operation], bool]) -> Call:
    """A branch with only the `needed` results, and the inputs that those are made from."""
    wanted = [at for at, slot in enumerate(call.outputs) if slot in needed]
    branches = [
        Program(x.types, x.inputs, x.constants, x.calls, [x.outputs[at] for at in wanted]).pruned(
            keep
        )
        for x in call.operation.attrs["branches"]
    ]
    uses = [each.uses() for each in branches]
    selector, *inputs = call.inputs
    read = [
        at
        for at in range(len(inputs))
        if any(each.inputs[at] in used for each, used in zip(branches, uses, strict=True))
    ]
    branches = [
        Program(x.types, [x.inputs[at] for at in read], x.constants, x.calls, x.outputs)
        for x in branches
    ]
    return Call(
        call.operation.with_attrs(branches=branches),
        (selector, *(inputs[at] for at in read)),
        tuple(call.outputs[at] for at in wanted),
    )


def find(attrs: Any, wanted: Any) -> Iterator[Any]:
    """The instances of `wanted` in nested lists and dicts."""
    if isinstance(attrs, wanted):
        yield attrs
    elif isinstance(attrs, (dict, list, tuple)):
        for item in attrs.values() if isinstance(attrs, dict) else attrs:
            yield from find(item, wanted)


def substitute(attrs: Any, change: Callable[[Any], Any]) -> Any:
    """Nested lists and dicts, with `change` applied to each leaf."""
    if isinstance(attrs, dict):
        return {key: substitute(item, change) for key, item in attrs.items()}
    if isinstance(attrs, (list, tuple)):
        return [substitute(item, change) for item in attrs]
    return change(attrs)
