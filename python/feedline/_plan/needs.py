"""Finds the columns that nothing reads, also within nested data sets, and stops making them.

Such a column keeps its place and its dtype, and holds a blank: one constant scalar. So no stage
has to be renumbered, and where two inputs meet it does not matter if only one has the blank.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

from feedline._base import dtypes
from feedline._base.shape import TensorShape
from feedline._plan.bad_elements import GUARDS
from feedline._plan.columns import identity, mapped, types_of
from feedline._plan.node import Node, Parameter
from feedline._program.deferral import spread_laziness
from feedline._program.program import Call, Program, find
from feedline._values.spec import TensorType
from feedline._values.tensor import zero_of

# The places that are read, or None for all. Where one holds a data set, its value says the same of
# that data set's columns.
Need: TypeAlias = "dict[int, Need] | None"

_PASSING_ON = ("prefetch", "ignore_errors", "concatenate", "choose", *GUARDS)


def drop_unread(plan: Node) -> Node:
    return _Pruner(lazy=False).stage(plan, None)


def _add(needs: dict[int, Need], place: int, need: Need) -> None:
    known = needs.get(place, {})
    if known is None or need is None:
        needs[place] = None
        return
    needs[place] = both = dict(known)
    for inner, inner_need in need.items():
        _add(both, inner, inner_need)


def _within(need: dict[int, Need], start: int, end: int) -> Need:
    return {place - start: each for place, each in need.items() if start <= place < end}


class _Pruner:
    """Prunes one plan. In a `lazy` one, an unread column is not even checked for its size."""

    def __init__(self, *, lazy: bool) -> None:
        self._lazy = lazy
        self.parameters: dict[int, Need] = {}

    def stage(self, node: Node, need: Need) -> Node:
        need = None if node.barren else need
        needs: Sequence[Need] = [None] * len(node.inputs)
        noted = ("value", "captures") if node.kind in ("from_value", "map", "filter") else ()
        if node.kind in ("map", "filter"):
            node, needs = self._function(node, need)
        elif node.kind == "scan":
            program, taken = _pruned(node.attrs["program"], None)
            start, end = len(node.attrs["state"]), len(program.inputs) - len(node.attrs["captures"])
            node, needs = node.with_attrs(program=program), [_within(taken, start, end)]
        elif node.kind == "from_value":
            self._note(node.attrs["value"], need)
        elif node.kind == "interleave":
            needs = [{0: need}]
        elif need is not None:
            node, needs = self._partly_read(node, need)
        self._note([value for name, value in node.attrs.items() if name not in noted], None)
        return node.replace(inputs=tuple(map(self.stage, node.inputs, needs)))

    def _note(self, attrs: Any, need: Need) -> None:
        for parameter in find(attrs, Parameter):
            _add(self.parameters, parameter.index, need)

    def _function(self, node: Node, need: Need) -> tuple[Node, list[Need]]:
        program, captures = node.attrs["program"], node.attrs["captures"]
        if node.kind == "filter" and need is not None:
            need = {**need, len(program.outputs) - 1: None}
        program, taken = _pruned(program, need)
        width = len(program.inputs) - len(captures)
        for place, capture in enumerate(captures, width):
            if place in taken:
                self._note(capture, taken[place])
        return node.with_attrs(program=program), [_within(taken, 0, width)]

    def _partly_read(self, node: Node, need: dict[int, Need]) -> tuple[Node, Sequence[Need]]:
        needs: list[Need] = [None] * len(node.inputs)
        if node.orders or node.kind in _PASSING_ON:
            choices = int(node.kind == "choose")
            needs[choices:] = [need] * len(needs[choices:])
        elif node.kind == "take_while":
            needs = [{**need, len(types_of(node)): None}]
        elif node.kind == "zip":
            ends = accumulate((len(types_of(each)) for each in node.inputs), initial=0)
            needs = [_within(need, start, end) for start, end in pairwise(ends)]
        elif node.kind == "window":
            needs = [_need_of_windows(need, node.attrs["widths"])]
        elif node.kind == "group":
            width = len(types_of(node.inputs[0])) - 2
            members = _need_of_windows({0: need.get(1, {})}, [width])
            needs = [{**members, width: None, width + 1: None}]
        elif node.kind == "batch":
            return self._batch(node, need)
        elif node.kind == "slices" and self._lazy:
            node = _with_blanks(node, need)
        return node, needs

    def _batch(self, node: Node, need: dict[int, Need]) -> tuple[Node, list[Need]]:
        source, rules = node.inputs[0], node.attrs["rules"]
        if any(rule["rule"] not in ("stack", "pad") for rule in rules):
            return node, [None]
        types = types_of(source)
        blanks = {
            column
            for column, rule in enumerate(rules)
            if column not in need and (self._lazy or _cannot_fail(rule, types[column]))
        }
        if not blanks:
            return node, [None]
        if source.kind != "map":  # only a map is sure to blank a column in every element
            source = mapped(source, identity(types), [])
        rules = [
            {"rule": "stack", "column": column} if column in blanks else rule
            for column, rule in enumerate(rules)
        ]
        kept: Need = dict.fromkeys(set(range(len(rules))) - blanks)
        return node.replace(inputs=(source,)).with_attrs(rules=rules), [kept]


def _need_of_windows(need: dict[int, Need], widths: Sequence[int]) -> dict[int, Need]:
    columns: dict[int, Need] = {}
    for leaf, (start, end) in enumerate(pairwise(accumulate(widths, initial=0))):
        inner = need.get(leaf, {})
        inner = dict.fromkeys(range(end - start)) if inner is None else inner
        columns |= {start + place: each for place, each in inner.items()}
    return columns


def _cannot_fail(rule: dict[str, Any], column: TensorType) -> bool:
    shape = column[1]
    if rule["rule"] == "stack" or shape.rank is None:
        return shape.is_fully_defined()
    pairs = zip(rule["shape"], shape, strict=True)
    return all(type(size) is int and size in (-1, own) for size, own in pairs)


def _with_blanks(slices: Node, need: dict[int, Need]) -> Node:
    tensors, types = list(slices.attrs["tensors"]), types_of(slices)
    blanks = slices.attrs.get("blanks", [])
    real = [column for column in range(len(tensors)) if column not in blanks]
    unread = [column for column in real if column not in need]
    if unread == real:  # one has to tell the length, and numbers are not copied
        unread.remove(min(unread, key=lambda column: types[column][0] is dtypes.string))
    for column in unread:
        tensors[column] = zero_of(types[column][0])
    return slices.with_attrs(tensors=tensors, blanks=[*blanks, *unread])


def _pruned(program: Program, need: Need) -> tuple[Program, dict[int, Need]]:
    """The program with only what `need` takes, and what it needs of its inputs."""
    program = spread_laziness(program)
    types, constants = list(program.types), dict(program.constants)
    needs: dict[int, Need] = {}

    def slots_for(slots: Sequence[int], taken: Need, *, are_columns: bool) -> tuple[int, ...]:
        """Notes what is `taken` of `slots`, and puts blanks in the place of the others."""
        kept = list(slots)
        for place, slot in enumerate(slots):
            dtype = types[slot][0] if are_columns else dtypes.bool_
            if taken is None or place in taken or dtype is dtypes.variant:
                _add(needs, slot, None if taken is None else taken.get(place, {}))
            else:
                kept[place] = len(types)
                constants[len(types)] = zero_of(dtype)._array
                types.append((dtype, TensorShape(())))
        return tuple(kept)

    outputs = slots_for(program.outputs, need, are_columns=True)
    calls = []
    for call in reversed(program.calls):
        results = {at: needs[slot] for at, slot in enumerate(call.outputs) if slot in needs}
        if results or not call.operation.droppable:
            call, taken = _pruned_call(call, results)
            calls.append(call._replace(inputs=slots_for(call.inputs, taken, are_columns=False)))
    read = {place: needs[slot] for place, slot in enumerate(program.inputs) if slot in needs}
    return Program(types, program.inputs, constants, reversed(calls), outputs).compacted(), read


def _pruned_call(call: Call, results: dict[int, Need]) -> tuple[Call, Need]:
    """The call with only what its `results` take, and what it needs of its inputs."""
    operation = call.operation
    if operation.name == "bind_plan":
        pruner = _Pruner(lazy=operation.lazy)
        plan = pruner.stage(operation.attrs["plan"], results.get(0))
        return call._replace(operation=operation.with_attrs(plan=plan)), pruner.parameters
    if operation.name == "branch":
        taken: dict[int, Need] = {0: None}
        sides = []
        for side in operation.attrs["branches"]:
            side, read = _pruned(side, results)
            sides.append(side)
            for place, need in read.items():
                _add(taken, 1 + place, need)
        return call._replace(operation=operation.with_attrs(branches=sides)), taken
    if operation.name in ("single_element", "single_element_in_turn"):
        return call, {0: results}
    return call, {0: {}} if operation.name == "window_length" else None
