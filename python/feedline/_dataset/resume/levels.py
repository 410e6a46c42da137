"""What it costs to restore a position in a plan."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from feedline._dataset.resume.ranks import Shared
from feedline._plan import planner
from feedline._plan.stages import FileSource, Mixture, Repeat, Stage, Work


def describe(plan: Stage) -> list[str]:
    """The lines for `explain`."""
    if Shared.of(plan) is not None:
        return ["resume: level 3, in constant time and on any number of ranks"]
    planned = planner.plan(plan).root
    replayed = list(_replayed(planned))
    costly = next((stage for stage in replayed if _computes(stage)), None)
    if costly is None:
        lines = ["resume: level 2, without parsing or decoding what went before"]
    else:
        lines = [f"resume: level 1, by replay, because {_title(costly)} needs every element"]
    if reason := _why_unbounded(planned, replayed):
        lines.append(f"    it goes through all earlier epochs of repeat, because {reason}")
    return lines


def _data_inputs(stage: Stage) -> Sequence[Stage]:
    """Which input each element came from is all that is replayed of a choice."""
    return stage.sources if isinstance(stage, Mixture) else stage.inputs


def _replayed(stage: Stage) -> Iterator[Stage]:
    """The last stages that have to make the elements that they pass over."""
    if not stage.forwards_skips:
        yield stage
        return
    for each in _data_inputs(stage):
        yield from _replayed(each)


def _computes(stage: Stage) -> bool:
    """Whether making this stage's elements takes more than choosing among references."""
    if stage.computes or any(map(_computes, _data_inputs(stage))):
        return True
    if not (isinstance(stage, Work) and stage.steps):
        return False
    inner = [planner.plan(each, planner.Target.NESTED).root for each in stage.inner_plans()]
    # A function that only makes a dataset of each file's name does nothing to the records.
    before = stage.inputs[0].walk()
    reads = any(isinstance(each, FileSource) or each.inner_plans() for each in before)
    calls = (call for program in stage.programs() for call in program.calls)
    reads = reads or any(call.operation.name in ("unseal", "parse") for call in calls)
    only_opens = bool(inner) and not reads and stage.forwards_skips
    return not only_opens or any(map(_computes, inner))


def _why_unbounded(plan: Stage, replayed: list[Stage]) -> str | None:
    for stage in replayed:
        if _outermost_repeats(stage):
            return f"{_title(stage)} comes after it"
    if any(stage.marked_counters is None for stage in _outermost_repeats(plan)):
        return "its source is also read by another input"
    return None


def _outermost_repeats(stage: Stage) -> list[Repeat]:
    if isinstance(stage, Repeat) and stage.restarts_input:
        return [stage]
    return [found for each in stage.inputs for found in _outermost_repeats(each)]


def _title(stage: Stage) -> str:
    steps = stage.steps if isinstance(stage, Work) else ()
    return next((step for step in steps if not step.forwards_skips), stage).title
