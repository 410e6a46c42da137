"""Takes decoding past the stages that a whole map cannot pass. No element changes.

A map is cut in two, its early part stays, and the stage handles that part's columns instead.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from feedline._base import dtypes as _dtypes
from feedline._base.shape import TensorShape
from feedline._plan.columns import identity, mapped, spec_of, types_of
from feedline._plan.node import Node, Parameter
from feedline._program.deferral import cut, decodes, defer, part
from feedline._program.program import Call, Operation, Program
from feedline._values.spec import TensorType
from feedline._values.tensor import Eager

_DATASET = (_dtypes.variant, TensorShape(()))


def is_pure_map(node: Node) -> bool:
    return node.kind == "map" and bool(node.attrs["program"].pure)


def with_decoding_after(node: Node, shuffled: bool) -> Node:
    """The stage, followed by as much of the decoding before it as can follow.

    Some moves add work, and are only worth it if the elements are to be `shuffled`.
    """
    rule = _ALWAYS.get(node.kind) or (_BEFORE_A_SHUFFLE.get(node.kind) if shuffled else None)
    if rule is None or node.attrs.get("in_turn") or any(each.barren for each in node.inputs):
        return node
    return rule(node) or node


def in_two(node: Node) -> Node:
    """A map or a filter and then a map of its late part, if it has one."""
    halves = defer(node.attrs["program"], verdict=node.kind == "filter")
    if halves is None:
        return node
    return mapped(node.with_attrs(program=halves[0]), halves[1], node.attrs["names"])


def _halves(node: Node, *, failing: bool = True) -> tuple[Node, Program]:
    """Any stage as one that gives the early columns, and the late program, which may be empty."""
    halves = defer(node.attrs["program"], failing=failing) if is_pure_map(node) else None
    if halves is None:
        return node, identity(types_of(node))
    return node.with_attrs(program=halves[0]), halves[1]


def _names(nodes: Sequence[Node]) -> list[str]:
    return list(dict.fromkeys(name for each in nodes for name in each.attrs.get("names", ())))


def _past_function(node: Node) -> Node | None:
    """What a function with effects only passes on can be decoded after it."""
    before, program = node.inputs[0], node.attrs["program"]
    if program.pure:
        return in_two(node) if node.kind == "filter" else None
    if not is_pure_map(before) or before.attrs["captures"] or node.attrs["captures"]:
        return None
    halves = defer(before.attrs["program"].then(program), verdict=node.kind == "filter")
    if halves is None:
        return None
    early, late = halves
    calls = early.calls
    first = next(at for at, call in enumerate(calls) if call.operation.impure)
    pure, impure = cut(early, range(first, len(calls)))
    node = node.replace(inputs=(before.with_attrs(program=pure),)).with_attrs(program=impure)
    return mapped(node, late, before.attrs["names"])


def _past_ignore_errors(node: Node) -> Node | None:
    early, late = _halves(node.inputs[0], failing=False)
    return mapped(node.replace(inputs=(early,)), late, _names([early])) if late.calls else None


def _past_zip(node: Node) -> Node | None:
    if not any(map(is_pure_map, node.inputs)):
        return None
    earlies, lates = zip(*map(_halves, node.inputs), strict=True)
    if not any(late.calls for late in lates):
        return None
    whole = lates[0]
    for late in lates[1:]:
        whole = whole.beside(late)
    return mapped(node.replace(inputs=earlies), whole, _names(earlies))


def _past_batch(node: Node) -> Node | None:
    """The batch holds encoded values, and each of its rows is then decoded."""
    early, late = _halves(node.inputs[0])
    if not decodes(late) or any(rule["rule"] != "stack" for rule in node.attrs["rules"]):
        return None
    read = {slot for call in late.calls for slot in call.inputs}
    if not all(_always_stacks(late.types[slot]) for slot in read.intersection(late.inputs)):
        return None
    early, late = _with_constants_early(early, late)
    parts = _independent_parts(late)
    if not all(each.inputs for each in parts):
        return None
    types = [(dtype, TensorShape([None]).concatenate(shape)) for dtype, shape in late.types]
    program = Program(types, late.inputs, {}, map(_for_each_row, parts), late.outputs)
    rules = [{"rule": "stack", "column": column} for column in range(len(late.inputs))]
    spec = spec_of([types[slot] for slot in late.inputs])
    batch = node.replace(inputs=(early,), spec=spec).with_attrs(rules=rules)
    return mapped(batch, program, early.attrs["names"])


def _always_stacks(column: TensorType) -> bool:
    return column[0] is not _dtypes.variant and column[1].is_fully_defined()


def _with_constants_early(early: Node, late: Program) -> tuple[Node, Program]:
    """Makes a column of each constant result, since it has to be stacked like any other."""
    given = [slot for slot in late.constants if slot in late.outputs]
    columns = [*late.inputs, *given]
    adding = Program(late.types, late.inputs, late.constants, [], columns)
    kept = {slot: value for slot, value in late.constants.items() if slot not in given}
    early = early.with_attrs(program=early.attrs["program"].then(adding))
    return early, Program(late.types, columns, kept, late.calls, late.outputs)


def _independent_parts(program: Program) -> list[Program]:
    """The calls, in groups that share no result. Each can then be dropped if it is not needed."""
    groups: list[set[int]] = []  # of the slots that the calls write
    for call in program.calls:
        joined = [group for group in groups if not group.isdisjoint(call.inputs)]
        groups = [group for group in groups if group not in joined]
        groups.append(set(call.outputs).union(*joined))
    return [
        part(
            program,
            [call for call in program.calls if not group.isdisjoint(call.outputs)],
            sorted(group.intersection(program.outputs)),
        )
        for group in groups
    ]


def _for_each_row(body: Program) -> Call:
    dtypes = [body.types[slot][0] for slot in body.outputs]
    attrs = {
        "body": body.compacted(),
        "count": len(body.inputs),
        "concatenates": [False] * len(dtypes),
        "empties": [Eager(np.empty(0, dtype._numpy), dtype) for dtype in dtypes],
    }
    return Call(Operation("map_fn", attrs).made_lazy(), body.inputs, body.outputs)


def _past_window(node: Node) -> Node | None:
    """Each data set of a window holds what its value is made of, and decodes it when it is read."""
    early, late = _halves(node.inputs[0])
    if not decodes(late):
        return None
    leaves = []
    for start, end in pairwise(accumulate(node.attrs["widths"], initial=0)):
        outputs = late.outputs[start:end]
        needed = Program(late.types, (), {}, late.calls, outputs).pruned(lambda operation: False)
        leaves.append(part(late, needed.calls, outputs))
    columns = [slot for leaf in leaves for slot in leaf.inputs]
    arranging = Program(late.types, late.inputs, {}, [], columns)
    early = early.with_attrs(program=early.attrs["program"].then(arranging))
    count = len(leaves)
    calls = [
        Call(_reading_through(leaf, early.attrs["names"]), (at,), (count + at,))
        for at, leaf in enumerate(leaves)
        if leaf.inputs != leaf.outputs
    ]
    made = {call.inputs[0]: call.outputs[0] for call in calls}
    outputs = tuple(made.get(at, at) for at in range(count))
    program = Program([_DATASET] * 2 * count, range(count), {}, calls, outputs)
    window = node.replace(inputs=(early,)).with_attrs(widths=[len(each.inputs) for each in leaves])
    return mapped(window, program, [])


def _reading_through(program: Program, names: Sequence[str]) -> Operation:
    attrs = {"value": Parameter(0), "counter": None, "same_keys": True}
    source = Node("from_value", [], attrs, spec_of([program.types[s] for s in program.inputs]))
    plan = mapped(source, program.compacted(), names)
    return Operation("bind_plan", {"plan": plan}, can_fail=False).made_lazy()


def _past_mixture(node: Node) -> Node | None:
    """Each element says which input it came from, and is later decoded in that input's way."""
    choices = node.inputs[: node.kind == "choose"]
    earlies, lates = zip(*map(_halves, node.inputs[len(choices) :]), strict=True)
    layout: list[TensorType] = []
    places = [_places_in(layout, [late.types[slot] for slot in late.inputs]) for late in lates]
    if not any(map(decodes, lates)) or any(dtype is _dtypes.variant for dtype, _ in layout):
        return None
    types = [(_dtypes.int32, TensorShape(())), *layout]
    inputs, sides = [], []
    for number, (early, late, own) in enumerate(zip(earlies, lates, places, strict=True)):
        slots = [1 + place for place in own]
        fillers = {slot: _filler(*types[slot]) for slot in range(len(types)) if slot not in slots}
        fillers[0] = np.array(number, np.int32)
        tagging = Program(types, slots, fillers, [], range(len(types)))
        if is_pure_map(early):
            inputs.append(early.with_attrs(program=early.attrs["program"].then(tagging)))
        else:
            inputs.append(mapped(early, tagging, []))
        sides.append(Program(layout, range(len(layout)), {}, [], own).then(late))
    results = types_of(node)
    outputs = tuple(range(len(types), len(types) + len(results)))
    columns = tuple(range(len(types)))
    call = Call(Operation("branch", {"branches": sides}).made_lazy(), columns, outputs)
    mixture = node.replace(inputs=(*choices, *inputs), spec=spec_of(types))
    return mapped(
        mixture, Program([*types, *results], columns, {}, [call], outputs), _names(earlies)
    )


def _places_in(layout: list[TensorType], columns: Sequence[TensorType]) -> list[int]:
    """A place of its own for each of `columns`. The layout grows where it has none of that type."""
    places: list[int] = []
    for dtype, shape in columns:
        for at, other in enumerate([*layout, (dtype, shape)]):
            if at not in places and other[0] is dtype and str(other[1]) == str(shape):
                layout[at : at + 1] = [other]
                places.append(at)
                break
    return places


def _filler(dtype: _dtypes.DType, shape: TensorShape) -> Any:
    sizes = [size or 0 for size in shape] if shape.rank else []
    return np.full(sizes, b"" if dtype is _dtypes.string else 0, dtype._numpy)


_Rule = Callable[[Node], "Node | None"]
_ALWAYS: dict[str, _Rule] = {
    "map": _past_function,
    "filter": _past_function,
    "ignore_errors": _past_ignore_errors,
    "zip": _past_zip,
}
_BEFORE_A_SHUFFLE: dict[str, _Rule] = {
    "batch": _past_batch,
    "window": _past_window,
    "choose": _past_mixture,
    "concatenate": _past_mixture,
}
KINDS = (*_ALWAYS, *_BEFORE_A_SHUFFLE)
