"""Joins element-wise operations, so that the core runs them in one sweep through the cache."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from feedline._program.editing import with_inner_programs
from feedline._program.lowering import with_source
from feedline._program.program import Call, Operation, Program
from feedline._program.slicing import ELEMENTWISE

_MOST_INPUTS = 8  # The core's kMostOperands.
_MOST_STEPS = 12  # With more, their values would not stay in the first-level cache.


def fuse_elementwise(program: Program, *, final: bool = True) -> Program:
    """The program with a chain for each group of operations that has one result.

    If the program is `final`, its results may be written straight into a batch.
    """
    uses = program.uses()
    free = {call.outputs[0]: at for at, call in enumerate(program.calls) if _fits(program, call)}
    calls = {
        at: with_inner_programs(call, lambda inner: fuse_elementwise(inner, final=False))
        for at, call in enumerate(program.calls)
    }
    while free:
        result, last = free.popitem()
        group = _group_ending_at(last, program, free, uses)
        if len(group) > 1:
            steps = [calls.pop(at) for at in group]
            for step in steps[:-1]:
                del free[step.outputs[0]]
            calls[last] = _chain(program, steps, final and result in program.outputs)
    return program.with_calls(calls[at] for at in sorted(calls))


def _fits(program: Program, call: Call) -> bool:
    return call.operation.name in (*ELEMENTWISE, "choose") and all(
        program.types[slot][0]._kind in "biufc" for slot in call.inputs
    )


def _group_ending_at(
    last: int, program: Program, free: Mapping[int, int], uses: Mapping[int, int]
) -> list[int]:
    """The places, in order, of that call and of those that only work for it.

    `free` has the place at which each slot is made, for the calls that may join.
    """
    calls, group = program.calls, [last]
    reads = Counter(calls[last].inputs)
    shape = _static_shape(program, calls[last])
    at = last
    while len(group) < _MOST_STEPS:
        at = max((free[slot] for slot in reads if free.get(slot, at) < at), default=-1)
        if at < 0:
            break
        call, result = calls[at], calls[at].outputs[0]
        if (
            reads[result] == uses[result]
            # A smaller value would be computed again for each item that it is broadcast to.
            and _static_shape(program, call) == shape
            and len({*reads, *call.inputs}) - 1 <= _MOST_INPUTS
            and not _would_fail_late(calls, at, group)
        ):
            group.append(at)
            del reads[result]
            reads.update(call.inputs)
    return group[::-1]


def _static_shape(program: Program, call: Call) -> list[int | None] | None:
    shape = program.types[call.outputs[0]][1]
    return None if shape.rank is None else list(shape.as_list())


def _would_fail_late(calls: Sequence[Call], at: int, group: Collection[int]) -> bool:
    """Whether, in the chain, its error could come after another error or an effect."""
    passed = (calls[each].operation for each in range(at + 1, max(group)) if each not in group)
    return calls[at].operation.can_fail and any(each.can_fail or each.effect for each in passed)


def _chain(program: Program, steps: Sequence[Call], final: bool) -> Call:
    made = [step.outputs[0] for step in steps]
    inputs = list(dict.fromkeys(slot for step in steps for slot in step.inputs if slot not in made))
    numbers = {slot: number for number, slot in enumerate([*inputs, *made])}
    attrs: dict[str, Any] = {
        "dtypes": [program.types[slot][0] for slot in inputs],
        "steps": [
            {
                "name": operation.name,
                "attrs": with_source(operation),
                "arguments": [numbers[slot] for slot in arguments],
            }
            for operation, arguments, _ in steps
        ],
        "final": final,
        "label": f"fused[{', '.join(step.operation.title for step in steps)}]",
    }
    can_fail = any(step.operation.can_fail for step in steps)
    operation = Operation("elementwise_chain", attrs, can_fail=can_fail)
    return Call(operation.made_at(steps[0].operation.source), tuple(inputs), steps[-1].outputs)
