"""Finds the columns that nothing reads, also within nested datasets, and stops making them.

Such a column keeps its place and its dtype, and holds a blank: one constant scalar. So no stage
has to be renumbered, and where two inputs meet it does not matter if only one has the blank.
"""

from collections.abc import Sequence
from typing import Any

from feedline._base import dtypes
from feedline._base.shape import TensorShape
from feedline._plan.fields import Parameter
from feedline._plan.rewrites.moving import added_map, identity
from feedline._plan.stage import Need, Stage, within
from feedline._plan.stages import Batch, Filter, FromValue, Function, Map, Scan, Slices
from feedline._program.deferral import spread_laziness
from feedline._program.program import Call, Program, find
from feedline._values.spec import TensorType
from feedline._values.tensor import zero_of


def drop_unread_columns(plan: Stage) -> Stage:
    return _Pruner(lazy=False).stage(plan, None)


def _add(needs: dict[int, Need], place: int, need: Need) -> None:
    known = needs.get(place, {})
    if known is None or need is None:
        needs[place] = None
        return
    needs[place] = both = dict(known)
    for inner, inner_need in need.items():
        _add(both, inner, inner_need)


class _Pruner:
    """Prunes one plan. In a `lazy` one, an unread column is not even checked for its size."""

    def __init__(self, *, lazy: bool) -> None:
        self._lazy = lazy
        self.parameters: dict[int, Need] = {}

    def stage(self, stage: Stage, need: Need) -> Stage:
        need = None if stage.only_fails else need
        needs: Sequence[Need] = [None] * len(stage.inputs)
        if isinstance(stage, FromValue):
            self._note(stage.value, need)
            return stage
        if isinstance(stage, Function):
            return self._function(stage, need)
        if isinstance(stage, Scan):
            program, taken = _pruned(stage.program, None)
            needs = [within(taken, len(stage.state), len(program.inputs) - len(stage.captures))]
            stage = stage.replace(program=program)
        elif need is not None and isinstance(stage, Batch):
            stage, needs = self._batch(stage, need)
        elif need is not None and isinstance(stage, Slices) and self._lazy:
            stage = _with_blanks(stage, need)
        elif need is not None:
            needs = stage.input_needs(need)
        self._note(stage.settings(), None)
        return stage.after(*map(self.stage, stage.inputs, needs))

    def _note(self, settings: Any, need: Need) -> None:
        for parameter in find(settings, Parameter):
            _add(self.parameters, parameter.index, need)

    def _function(self, stage: Function, need: Need) -> Stage:
        if isinstance(stage, Filter) and need is not None:
            need = {**need, len(stage.program.outputs) - 1: None}
        program, taken = _pruned(stage.program, need)
        width = len(program.inputs) - len(stage.captures)
        for place, capture in enumerate(stage.captures, width):
            if place in taken:
                self._note(capture, taken[place])
        return stage.after(self.stage(stage.inputs[0], within(taken, 0, width)), program=program)

    def _batch(self, stage: Batch, need: dict[int, Need]) -> tuple[Stage, list[Need]]:
        source, rules = stage.inputs[0], stage.rules
        if any(rule["rule"] not in ("stack", "pad") for rule in rules):
            return stage, [None]
        types = source.column_types()
        blanks = {
            column
            for column, rule in enumerate(rules)
            if column not in need and (self._lazy or _cannot_fail(rule, types[column]))
        }
        if not blanks:
            return stage, [None]
        if not isinstance(source, Map):  # only a map is sure to blank a column in every element
            source = added_map(source, identity(types))
        rules = [
            {"rule": "stack", "column": column} if column in blanks else rule
            for column, rule in enumerate(rules)
        ]
        kept: Need = dict.fromkeys(set(range(len(rules))) - blanks)
        return stage.after(source, rules=rules), [kept]


def _cannot_fail(rule: dict[str, Any], column: TensorType) -> bool:
    shape = column[1]
    if rule["rule"] == "stack" or shape.rank is None:
        return shape.is_fully_defined()
    pairs = zip(rule["shape"], shape, strict=True)
    return all(type(size) is int and size in (-1, own) for size, own in pairs)


def _with_blanks(slices: Slices, need: dict[int, Need]) -> Stage:
    tensors, types = list(slices.tensors), slices.column_types()
    real = [column for column in range(len(tensors)) if column not in slices.blanks]
    unread = [column for column in real if column not in need]
    if unread == real:  # one has to tell the length, and numbers are not copied
        unread.remove(min(unread, key=lambda column: types[column][0] is dtypes.string))
    for column in unread:
        tensors[column] = zero_of(types[column][0])
    return slices.replace(tensors=tensors, blanks=[*slices.blanks, *unread])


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
