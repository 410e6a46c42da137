"""Lets a shuffle take back the maps that were moved behind it, where they shrink its elements.

Only the data can tell whether they do. So the shuffle gets their calls as the first half of the
function that they have become part of, and that function gets a program for the second half.
"""

from __future__ import annotations

from feedline._plan.rewrites.moving import may_follow, may_shrink
from feedline._plan.stage import Stage
from feedline._plan.stages.mapping import Function
from feedline._plan.stages.shuffle import Shuffle
from feedline._program import fusion
from feedline._program.deferral import cut
from feedline._program.program import Program


def offer_maps_to_shuffles(plan: Stage) -> Stage:
    return plan.transform(_offering)


def _offering(stage: Stage) -> Stage:
    if not (isinstance(stage, Function) and stage.pure):
        return stage
    program = fusion.drop_unused(stage.program)
    if not may_shrink(program) and program.uses().keys() >= set(program.inputs):
        return stage
    first, second = cut(stage.program, _later_calls(stage.program))
    source = _offered(stage.inputs[0], stage.replace(program=first))
    return stage if source is None else stage.after(source, second_half=fusion.tuned(second))


def _later_calls(program: Program) -> set[int]:
    """The places from the first call on that was not written before a shuffle."""
    early = [call.operation.before_shuffle for call in program.calls]
    return set(range([*early, False].index(False), len(early)))


def _offered(stage: Stage, half: Function) -> Stage | None:
    """The ordering stages up to `stage`, whose shuffles may do `half`. None if there are none."""
    if not stage.only_orders or not may_follow(half, stage):
        return None
    source = _offered(stage.inputs[0], half)
    if source is not None:
        stage = stage.after(source)
    if not isinstance(stage, Shuffle):
        return None if source is None else stage
    early_map = {"program": fusion.tuned(half.program), "captures": half.captures}
    return stage.replace(early_map=early_map)
