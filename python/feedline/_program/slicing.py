"""Takes a part of a tensor before element-wise operations, so that they work on that part alone.

The tensor that is sliced keeps its shape, so an index that is out of range gives the same error.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from feedline._program.editing import Slots, with_inner_programs
from feedline._program.program import Call, Program

SELECTIONS = ("subscript", "slice", "gather")
ELEMENTWISE = ("cast", "unary", "binary")

# How many inputs each letter of a subscript's key takes. The first of a slice's is its step.
_BOUNDS = {"n": 0, ".": 0, "i": 1, ":": 1, "f": 2, "u": 2, "b": 3}


class Entry(NamedTuple):
    """What a subscript says about one axis."""

    letter: str
    bounds: tuple[int, ...]

    def keeps_all(self, slots: Slots) -> bool:
        """Whether it leaves out no item, though it may reverse them."""
        if self.letter == ":":
            return slots.integer(self.bounds[0]) in (1, -1)
        return not self.bounds


def entries_of(subscript: Call) -> list[Entry]:
    bounds = iter(subscript.inputs[1:])
    return [
        Entry(letter, tuple(next(bounds) for _ in range(_BOUNDS[letter])))
        for letter in subscript.operation.attrs["key"]
    ]


def slice_first(program: Program) -> Program:
    """Moves each selection before the operations that only it reads, also in inner programs."""
    if not any(call.operation.runs(*SELECTIONS) for call in program.calls):
        return program
    slots, uses = Slots(program), Counter(program.uses())
    calls: dict[tuple[int, ...], Call] = {}  # by their results
    for place, call in enumerate(program.calls):
        later: list[Call] = []
        while call.operation.name in SELECTIONS and uses[call.inputs[0]] == 1:
            maker = calls.get(call.inputs[:1])
            operand = None if maker is None else _operand_to_slice(slots, maker, call)
            if maker is None or operand is None or not _discards(slots, call):
                break
            del calls[maker.outputs]
            (result,), bounds = call.outputs, call.inputs[1:]
            call = slots.call(
                call.operation, (operand, *bounds), slots.dtype(operand), slots.shape(result)
            )
            inputs = tuple(call.outputs[0] if slot == operand else slot for slot in maker.inputs)
            uses[operand] -= maker.inputs.count(operand) - 1
            uses[call.outputs[0]] = maker.inputs.count(operand)
            later.insert(0, Call(maker.operation, inputs, (result,)))
        for each in (with_inner_programs(call, slice_first), *later):
            calls[each.outputs or (-1 - place,)] = each
    return slots.program(program.inputs, calls.values(), program.outputs)


def _operand_to_slice(slots: Slots, maker: Call, selection: Call) -> int | None:
    """The input that has the shape of `maker`'s result, if the others need not be sliced too."""
    if maker.operation.name not in ELEMENTWISE:
        return None
    # Floats can only fail to broadcast, which the shapes below rule out.
    if maker.operation.can_fail and not slots.dtype(maker.inputs[0]).is_floating:
        return None
    for operand in maker.inputs:
        others = (slots.shape(slot) for slot in maker.inputs if slot != operand)
        shape = slots.shape(operand)
        untouched = _untouched_axes(slots, selection)
        if all(
            other.rank == 0
            or (
                other.is_fully_defined()
                and shape.rank is not None
                and len(other) <= min(untouched, shape.rank)
                and other.as_list() == shape[-len(other) :].as_list()
            )
            for other in others
        ):
            return operand
    return None


def _untouched_axes(slots: Slots, selection: Call) -> int:
    """How many of the last axes it is known to leave as they are."""
    rank = slots.shape(selection.inputs[0]).rank or 0
    if selection.operation.name == "gather":
        axis = slots.integer(selection.inputs[2])
        return 0 if axis is None or not rank else rank - 1 - axis % rank
    key = selection.operation.attrs.get("key", ".")
    return 0 if {".", "n"} & set(key) else rank - len(key)


def _discards(slots: Slots, selection: Call) -> bool:
    """Whether it can be expected to give fewer items than it takes."""
    name, inputs = selection.operation.name, selection.inputs
    if name == "subscript":
        return not all(entry.keeps_all(slots) for entry in entries_of(selection))
    if name == "slice":
        return True
    taken, given = (slots.shape(slot).num_elements() for slot in (inputs[0], *selection.outputs))
    if taken is None or given is None:
        return taken is None and slots.shape(inputs[1]).is_fully_defined()
    return given < taken
