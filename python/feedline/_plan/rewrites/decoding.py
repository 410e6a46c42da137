"""Takes decoding past the stages that a whole map cannot pass. No element changes.

A map is cut in two, its early part stays, and the stage handles that part's columns instead.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.shape import TensorShape
from feedline._plan.fields import Parameter
from feedline._plan.rewrites.moving import added_map, identity, is_pure_map, spec_of
from feedline._plan.stage import Stage, Step
from feedline._plan.stages import Batch, FromValue, IgnoreErrors, Mixture, Window, Zip
from feedline._plan.stages.mapping import Filter, Function, Map
from feedline._program.deferral import cut, decodes, defer, part
from feedline._program.image_shapes import shapes_without_pixels
from feedline._program.program import Call, Operation, Program
from feedline._values.spec import TensorType
from feedline._values.tensor import Eager

_DATASET = (dtypes.variant, TensorShape(()))


def with_decoding_after(stage: Stage, shuffled: bool) -> Stage:
    """The stage, followed by as much of the decoding before it as can follow.

    Some moves add work, and are only worth it if the elements are to be `shuffled`.
    """
    if stage.in_turn or any(each.only_fails for each in stage.inputs):
        return stage
    match stage:
        case Function():
            return _past_function(stage)
        case IgnoreErrors():
            return _past_ignore_errors(stage)
        case Zip():
            return _past_zip(stage)
        case Batch() if shuffled:
            return _past_batch(stage)
        case Window() if shuffled:
            return _past_window(stage)
        case Mixture() if shuffled:
            return _past_mixture(stage)
    return stage


def in_two(stage: Function) -> Stage:
    """A map or a filter and then a map of its late part, if it has one."""
    filters = isinstance(stage, Filter)
    program = _judging_by_headers(stage.program) if filters else stage.program
    halves = defer(program, verdict=filters, images=filters)
    if halves is None:
        return stage
    return added_map(stage.replace(program=halves[0]), halves[1], stage.names)


def _judging_by_headers(program: Program) -> Program:
    """A filter's program, whose verdict takes the shapes of images without their pixels."""
    if not any(call.operation.name == "decode_image" for call in program.calls):
        return program
    judging = part(program, program.calls, program.outputs[-1:]).pruned(lambda operation: False)
    changed = {call.outputs: call for call in shapes_without_pixels(judging).calls}
    return program.with_calls(
        changed.get(call.outputs, call) if call.operation.name == "shape" else call
        for call in program.calls
    )


def _halves(stage: Stage, *, failing: bool = True) -> tuple[Stage, Program]:
    """Any stage as one that gives the early columns, and the late program, which may be empty."""
    if is_pure_map(stage) and (halves := defer(stage.program, failing=failing)):
        return stage.replace(program=halves[0]), halves[1]
    return stage, identity(stage.column_types())


def _names(stages: Sequence[Stage]) -> list[str]:
    names = (name for each in stages if isinstance(each, Step) for name in each.names)
    return list(dict.fromkeys(names))


def _past_function(stage: Function) -> Stage:
    """What a function with effects only passes on can be decoded after it."""
    before, program = stage.inputs[0], stage.program
    if program.pure:
        return in_two(stage) if isinstance(stage, Filter) else stage
    if not is_pure_map(before) or before.captures or stage.captures:
        return stage
    halves = defer(before.program.then(program), verdict=isinstance(stage, Filter))
    if halves is None:
        return stage
    early, late = halves
    calls = early.calls
    first = next(at for at, call in enumerate(calls) if call.operation.impure)
    pure, impure = cut(early, range(first, len(calls)))
    stage = stage.after(before.replace(program=pure), program=impure)
    return added_map(stage, late, before.names)


def _past_ignore_errors(stage: Stage) -> Stage:
    early, late = _halves(stage.inputs[0], failing=False)
    return added_map(stage.after(early), late, _names([early])) if late.calls else stage


def _past_zip(stage: Stage) -> Stage:
    if not any(map(is_pure_map, stage.inputs)):
        return stage
    earlies, lates = zip(*map(_halves, stage.inputs), strict=True)
    if not any(late.calls for late in lates):
        return stage
    whole = lates[0]
    for late in lates[1:]:
        whole = whole.beside(late)
    return added_map(stage.after(*earlies), whole, _names(earlies))


def _past_batch(stage: Batch) -> Stage:
    """The batch holds encoded values, and each of its rows is then decoded."""
    early, late = _halves(stage.inputs[0])
    if not (isinstance(early, Map) and decodes(late) and stage.only_stacks):
        return stage
    read = {slot for call in late.calls for slot in call.inputs}
    if not all(_always_stacks(late.types[slot]) for slot in read.intersection(late.inputs)):
        return stage
    early, late = _with_constants_early(early, late)
    parts = _independent_parts(late)
    if not all(each.inputs for each in parts):
        return stage
    types = [(dtype, TensorShape([None]).concatenate(shape)) for dtype, shape in late.types]
    program = Program(types, late.inputs, {}, map(_for_each_row, parts), late.outputs)
    rules = [{"rule": "stack", "column": column} for column in range(len(late.inputs))]
    spec = spec_of([types[slot] for slot in late.inputs])
    batch = stage.after(early, spec=spec, rules=rules)
    return added_map(batch, program, early.names)


def _always_stacks(column: TensorType) -> bool:
    return column[0] is not dtypes.variant and column[1].is_fully_defined()


def _with_constants_early(early: Map, late: Program) -> tuple[Map, Program]:
    """Makes a column of each constant result, since it has to be stacked like any other."""
    given = [slot for slot in late.constants if slot in late.outputs]
    columns = [*late.inputs, *given]
    adding = Program(late.types, late.inputs, late.constants, [], columns)
    kept = {slot: value for slot, value in late.constants.items() if slot not in given}
    early = early.replace(program=early.program.then(adding))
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
    results = [body.types[slot][0] for slot in body.outputs]
    attrs = {
        "body": body.compacted(),
        "count": len(body.inputs),
        "concatenates": [False] * len(results),
        "empties": [Eager(np.empty(0, dtype._numpy), dtype) for dtype in results],
    }
    return Call(Operation("map_fn", attrs).made_lazy(), body.inputs, body.outputs)


def _past_window(stage: Window) -> Stage:
    """Each dataset of a window holds what its value is made of, and decodes it when it is read."""
    early, late = _halves(stage.inputs[0])
    if not (isinstance(early, Map) and decodes(late)):
        return stage
    leaves = []
    for start, end in pairwise(accumulate(stage.widths, initial=0)):
        outputs = late.outputs[start:end]
        needed = Program(late.types, (), {}, late.calls, outputs).pruned(lambda operation: False)
        leaves.append(part(late, needed.calls, outputs))
    columns = [slot for leaf in leaves for slot in leaf.inputs]
    arranging = Program(late.types, late.inputs, {}, [], columns)
    early = early.replace(program=early.program.then(arranging))
    count = len(leaves)
    calls = [
        Call(_reading_through(leaf, early.names), (at,), (count + at,))
        for at, leaf in enumerate(leaves)
        if leaf.inputs != leaf.outputs
    ]
    made = {call.inputs[0]: call.outputs[0] for call in calls}
    outputs = tuple(made.get(at, at) for at in range(count))
    program = Program([_DATASET] * 2 * count, range(count), {}, calls, outputs)
    window = stage.after(early, widths=[len(each.inputs) for each in leaves])
    return added_map(window, program)


def _reading_through(program: Program, names: Sequence[str]) -> Operation:
    spec = spec_of([program.types[slot] for slot in program.inputs])
    source = FromValue(value=Parameter(0), counter=None, same_keys=True, spec=spec)
    plan = added_map(source, program.compacted(), names)
    return Operation("bind_plan", {"plan": plan}, can_fail=False).made_lazy()


def _past_mixture(stage: Mixture) -> Stage:
    """Each element says which input it came from, and is later decoded in that input's way."""
    earlies, lates = zip(*map(_halves, stage.sources), strict=True)
    layout: list[TensorType] = []
    places = [_places_in(layout, [late.types[slot] for slot in late.inputs]) for late in lates]
    if not any(map(decodes, lates)) or any(dtype is dtypes.variant for dtype, _ in layout):
        return stage
    types = [(dtypes.int32, TensorShape(())), *layout]
    inputs, sides = [], []
    for number, (early, late, own) in enumerate(zip(earlies, lates, places, strict=True)):
        slots = [1 + place for place in own]
        fillers = {slot: _filler(*types[slot]) for slot in range(len(types)) if slot not in slots}
        fillers[0] = np.array(number, np.int32)
        tagging = Program(types, slots, fillers, [], range(len(types)))
        if is_pure_map(early):
            inputs.append(early.replace(program=early.program.then(tagging)))
        else:
            inputs.append(added_map(early, tagging))
        sides.append(Program(layout, range(len(layout)), {}, [], own).then(late))
    results = stage.column_types()
    outputs = tuple(range(len(types), len(types) + len(results)))
    columns = tuple(range(len(types)))
    call = Call(Operation("branch", {"branches": sides}).made_lazy(), columns, outputs)
    mixture = stage.after(*stage.inputs[: -len(inputs)], *inputs, spec=spec_of(types))
    return added_map(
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


def _filler(dtype: dtypes.DType, shape: TensorShape) -> Any:
    sizes = [size or 0 for size in shape] if shape.rank else []
    return np.full(sizes, b"" if dtype is dtypes.string else 0, dtype._numpy)
