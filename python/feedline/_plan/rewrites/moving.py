"""Moves of maps that several rewrites make."""

from collections.abc import Sequence
from typing import TypeGuard

from feedline._plan.stages import Map, Number, Shuffle, Stage, Step
from feedline._program.program import Program
from feedline._values.spec import TensorSpec, TensorType


def is_pure_map(stage: Stage) -> TypeGuard[Map]:
    return isinstance(stage, Map) and stage.pure


def may_follow(function: Stage, stage: Stage) -> bool:
    """Whether a map can be moved behind a stage that only orders elements."""
    return not (isinstance(stage, Number) and function.has_seeded_draws())


def moved_past(step: Step, stage: Stage) -> Step:
    """The step, with its calls marked if the stage that it now follows is a shuffle."""
    if not (isinstance(stage, Shuffle) and isinstance(step, Map)):
        return step
    calls = [call._replace(operation=call.operation.past_shuffle()) for call in step.program.calls]
    return step.replace(program=step.program.with_calls(calls))


def with_maps_last(stage: Stage) -> Stage:
    """Moves maps behind the ordering stages at the end of a plan, also those that run in Python."""
    return with_maps_behind(stage) if stage.only_orders else stage


def with_maps_behind(stage: Stage) -> Stage:
    before = with_maps_last(stage.inputs[0])
    if not (isinstance(before, Step) and before.one_to_one and may_follow(before, stage)):
        return stage.after(before)
    moved = with_maps_behind(stage.after(*before.inputs, spec=before.inputs[0].spec))
    # A hint to read ahead counted the elements at its own place.
    return moved_past(before, stage).after(moved, cardinality=stage.cardinality, read_ahead=0)


def on_demand(stage: Stage) -> Stage:
    """Stops the stages that can skip elements from making them ahead, as in `batch().repeat()`."""
    if not stage.skips_on_demand:
        return stage
    stage = stage.map_inputs(on_demand)
    return stage.replace(in_turn=True, skippable=True) if isinstance(stage, Step) else stage


def spec_of(types: Sequence[TensorType]) -> tuple[TensorSpec, ...]:
    """A spec for a stage whose columns are no longer those that were written."""
    return tuple(TensorSpec(shape, dtype) for dtype, shape in types)


def identity(types: Sequence[TensorType]) -> Program:
    return Program(types, range(len(types)), {}, [], range(len(types)))


def added_map(source: Stage, program: Program, names: Sequence[str] = ()) -> Map:
    """A map that a rewrite adds. `names` are those of the functions that it is part of."""
    spec = spec_of([program.types[slot] for slot in program.outputs])
    return Map((source,), program=program, names=names, spec=spec, in_turn=source.in_turn)
