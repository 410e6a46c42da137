"""The physical plan, as text."""

from collections.abc import Iterator
from typing import Any

from feedline._plan import planner
from feedline._plan.fields import Parameter, shown_value
from feedline._plan.planner import Target
from feedline._plan.stages import Stage, Work
from feedline._program.program import Operation, Program, find
from feedline._values.tensor import Eager


def explain(logical: Stage) -> str:
    return "\n".join(_stage_lines(planner.plan(logical).root))


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return (f"    {line}" for line in lines)


def _stage_lines(stage: Stage) -> Iterator[str]:
    if len(stage.inputs) == 1:
        yield from _stage_lines(stage.inputs[0])
    for index, each in enumerate(stage.inputs if len(stage.inputs) > 1 else ()):
        yield f"input {index} of {stage.name}:"
        yield from _indented(_stage_lines(each))
    if isinstance(stage, Work):
        yield from _work_lines(stage)
    elif stage.is_explained:
        yield f"{stage.name}({_shown_settings(stage)})"
        for program in find(stage.settings("explain"), Program):
            yield from _indented(_program_lines(program))


def _work_lines(work: Work) -> Iterator[str]:
    if not work.steps:
        yield work.title
        return
    title = "in parallel" if work.ahead else "in order"
    yield f"{title}, fused into one task:" if len(work.steps) > 1 else f"{title}:"
    for step in work.steps:
        yield f"    {step.title}{' fused' if len(step.names) > 1 else ''}"
        for program in find(step.settings("explain"), Program):
            yield from _indented(_indented(_program_lines(program)))


def _program_lines(program: Program) -> Iterator[str]:
    """Operations on one line, and then the branches and datasets within them."""
    operations = [call.operation for call in program.calls]
    if [each.name for each in operations] == ["random_seed", "python"]:
        del operations[0]  # Every function that runs in Python is told the number of its call.
    if operations:
        yield ", ".join(map(_describe, operations))
    for call in program.calls:
        # The plain side of a shortcut runs only where the quick one gives up.
        attrs = call.operation.attrs
        for inner in find(attrs.get("quick", attrs), (Program, Stage)):
            if isinstance(inner, Stage):
                yield from _indented(_stage_lines(planner.plan(inner, Target.NESTED).root))
            else:
                yield from _indented(_program_lines(inner))


def _describe(operation: Operation) -> str:
    if operation.name == "parse":
        features = operation.attrs["features"]
        unused = sum(not feature["wanted"] for feature in features)
        notes = [f"{len(features)} feature(s)"]
        notes += [f"{unused} only checked"] if unused else []
        notes += ["verifying checksums"] if operation.attrs.get("sealed") else []
        return f"parse[{', '.join(notes)}]"
    endings = {"bind_plan": ":", "shortcut": ":", "python": ", for each element"}
    return operation.title + endings.get(operation.name, "")


def _shown_settings(stage: Stage) -> str:
    """Those that are numbers, words or tensors."""
    listed = stage.settings("explain").items()
    return ", ".join(f"{name}={shown_value(value)}" for name, value in listed if _is_plain(value))


def _is_plain(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(map(_is_plain, value))
    return isinstance(value, (int, float, Eager, Parameter)) or (
        isinstance(value, str) and value != ""
    )
