"""Lets a filter's function do less for the elements that it drops."""

import math

from feedline._base import dtypes
from feedline._plan.stage import Stage
from feedline._plan.stages import Filter, Work
from feedline._program import fusion
from feedline._program.program import Operation, Program

# A feature with fewer numbers than this takes about as long to check as to parse.
_LEAST_ITEMS_TO_SKIP = 8


def screen_filters(plan: Stage) -> Stage:
    """Gives a screen to each filter that does more than its verdict needs.

    A screen gives the verdict too, and fails wherever the filter would, but it only checks the
    other features and leaves out whatever cannot fail. The core uses it while that saves time.
    """
    return plan.transform(
        lambda stage: (
            stage.replace(steps=tuple(map(_screened, stage.steps)))
            if isinstance(stage, Work)
            else stage
        )
    )


def _screened(step: Stage) -> Stage:
    if not (isinstance(step, Filter) and step.pure) or step.inner_plans():
        return step
    if any(operation.name == "decode_image" for operation in step.operations()):
        return step  # Nothing else counts beside an image that has to be decoded.
    # Whatever lazy work the filter does may fail, so the screen cannot leave it out.
    whole = step.replace(program=fusion.drop_unused(step.program))
    program = whole.map_operations(Operation.made_strict).program
    columns = program.inputs[: len(program.inputs) - len(step.captures)]
    outputs = (*columns, program.outputs[-1])
    screen = fusion.drop_unused(
        Program(program.types, program.inputs, program.constants, program.calls, outputs)
    )
    if _tasks(screen) == _tasks(program):
        return step
    return step.replace(
        screen={"step": step.name, "program": fusion.tuned(screen), "captures": step.captures}
    )


def _tasks(program: Program) -> int:
    """Its calls, and the features that it decodes many numbers of."""
    parses = (call.operation for call in program.calls if call.operation.name == "parse")
    features = (each for parse in parses for each in parse.attrs["features"] if each["wanted"])
    return len(program.calls) + sum(
        each["form"] != "fixed"
        or (each["dtype"] is not dtypes.string and math.prod(each["shape"]) >= _LEAST_ITEMS_TO_SKIP)
        for each in features
    )
