"""Turns `distribute(lanes=...)` into the plan of one lane, and the stage that runs the lanes.

A lane runs the stages from `distribute` back to the sources, or back to the last stage that needs
the whole stream. There it takes its share: of a source's ranges or files, or of the elements.
"""

from feedline._base import dtypes
from feedline._plan.rewrites.moving import with_maps_last
from feedline._plan.stage import INFINITE, UNKNOWN, Seeded, Stage
from feedline._plan.stages import Cache, FileSource, Records, Slices
from feedline._plan.stages.interleave import interleave
from feedline._plan.stages.lanes import (
    Deal,
    DistributeLanes,
    Lanes,
    counters_begun,
    is_dealt_last,
    runs_apart,
)
from feedline._plan.stages.repeat import repeat
from feedline._plan.stages.selection import take
from feedline._values.convert import convert
from feedline._values.spec import TensorSpec
from feedline._values.tensor import Tensor


def divide_among_lanes(plan: Stage) -> Stage:
    return plan.transform(lambda each: _lanes(each) if isinstance(each, DistributeLanes) else each)


def _lanes(stage: DistributeLanes) -> Stage:
    (source,) = stage.inputs
    if stage.is_evened:
        lane = _evened(stage)
    else:
        lane = _in_lane(source, stage.lanes, in_order=is_dealt_last(source, stage.lanes))
    begins = counters_begun(source)
    shuffled = {
        each.counter for each in source.walk() if isinstance(each, Seeded) and each.reshuffle
    }
    return Lanes(
        (lane,),
        rank=stage.rank,
        world_size=stage.world_size,
        lanes=stage.lanes,
        endless=source.never_ends,
        begins=begins,
        shuffles=[counter for counter in begins if counter in shuffled],
        filled=[each.filled for each in source.walk() if isinstance(each, Cache) and each.filled],
        cardinality=stage.cardinality,
    )


def _evened(stage: DistributeLanes) -> Stage:
    """The padding is the start of a second epoch."""
    (source,) = stage.inputs
    real = source.cardinality
    length = stage.evened(real, stage.lanes)
    if length != real:
        source = take(repeat(source, None) if length > real else source, length)
    return _dealt(source, in_order=True, real=real if stage.remainder == "mask" else None)


def _in_lane(stage: Stage, lanes: int, *, in_order: bool) -> Stage:
    if not runs_apart(stage, lanes):
        return _dealt(stage, in_order=in_order)
    if isinstance(stage, FileSource) and not stage.runs_in_lanes:
        return _own_files(stage)
    inputs = [_in_lane(each, lanes, in_order=in_order) for each in stage.inputs]
    return stage.for_lanes(lanes).after(*inputs, cardinality=_length_in_lane(stage))


def _dealt(stage: Stage, *, in_order: bool, real: int | None = None) -> Stage:
    deal = Deal(
        (stage,),
        in_order=in_order,
        real=real,
        begins=counters_begun(stage),
        cardinality=_length_in_lane(stage),
    )
    return with_maps_last(deal)


def _length_in_lane(stage: Stage) -> int:
    return INFINITE if stage.cardinality == INFINITE else UNKNOWN


def _own_files(source: FileSource) -> Stage:
    """Reads, one after another, the files whose names the lane is dealt."""

    def read(name: Tensor) -> Stage:
        one = source.replace(paths=name, counter=None, cardinality=UNKNOWN)
        return one.replace(index=None) if isinstance(one, Records) else one

    paths = source.paths._array.ravel()
    names = Slices(
        tensors=[convert(paths, dtypes.string)],
        spec=TensorSpec((), dtypes.string),
        cardinality=len(paths),
        counter=source.counter,
    )
    return interleave(_dealt(names, in_order=False), read, cycle_length=1)
