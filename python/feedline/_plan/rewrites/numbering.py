"""Numbers the calls of each function that has a random operation with a `seed=` of its own.

As in TensorFlow, such an operation draws from its seed and the number of the call, so that equal
seeds give equal draws in any two datasets. A `Number` stage before the function puts that number
on each element, where it stays however far later rewrites move the function.
"""

from __future__ import annotations

from typing import NamedTuple

from feedline._plan.rewrites.inner_plans import hoist_inner_maps
from feedline._plan.stage import Stage
from feedline._plan.stages import Batch, Cache, Distribute, Map, Number, Repeat, Shuffle, Take, Zip
from feedline._plan.stages.interleave import Interleave
from feedline._plan.stages.lanes import DistributeLanes


class _Place(NamedTuple):
    """What lies between a stage and the repeats that follow it."""

    # How many of its elements make one of theirs: None before no repeat, and 0 if it is not known.
    scale: int | None = None
    is_cut: bool = False  # by a take

    def before(self, stage: Stage) -> _Place:
        match stage:
            case Cache():  # it reads its input once
                return _Place()
            case Repeat():
                return _Place(int(self.scale in (None, 1)))
        if not self.scale:
            return self
        match stage:
            case Stage(one_to_one=True) | Zip():
                return self
            case Batch(size=int(size)):
                return self._replace(scale=self.scale * size)
            case Take():
                return self._replace(is_cut=True)
            case Shuffle() if not self.is_cut:
                return self
        return _Place(0)


def number_calls(plan: Stage) -> Stage:
    """`plan` with its `Number` stages. If it has some, it is returned as it is."""
    if any(isinstance(stage, Number) for stage in plan.walk()):
        return plan
    return _numbered(plan, _Place(), is_wanted=False)


def _numbered(stage: Stage, place: _Place, *, is_wanted: bool) -> Stage:
    """`is_wanted` says that a function further on needs the numbers of this stage's elements."""
    if isinstance(stage, Interleave) and stage.inputs[0].has_seeded_draws():
        # Their calls are counted across all inner datasets, however the files are cut.
        stage = hoist_inner_maps(stage, _seeded_maps_apart)
    # Lanes number their own elements, so that the numbers stay with them on any world size.
    if is_wanted and not (stage.one_to_one or isinstance(stage, DistributeLanes)):
        start, step = _calls_of_rank(stage)
        before = _numbered(stage, place, is_wanted=False)
        return Number((before,), scale=place.scale or 0, start=start, step=step)
    if stage.has_seeded_draws():
        stage, is_wanted = stage.map_inner_plans(number_calls), True
    inputs = [_numbered(each, place.before(stage), is_wanted=is_wanted) for each in stage.inputs]
    return stage.after(*inputs)


def _seeded_maps_apart(inner: Stage) -> tuple[Stage, list[Map]]:
    """The last maps of an inner dataset, from the first that has seeded draws."""
    stage, maps = inner, list[Map]()
    result = inner, list[Map]()
    while stage.one_to_one:
        if isinstance(stage, Map):
            if stage.captures or not stage.pure:
                break
            maps.insert(0, stage)
            if stage.has_seeded_draws():
                result = stage.inputs[0], maps.copy()
        stage = stage.inputs[0]
    return result


def _calls_of_rank(stage: Stage) -> tuple[int, int]:
    """After `distribute`, calls are counted across the ranks, which would otherwise draw alike."""
    size = 1
    while not isinstance(stage, Distribute):
        if not stage.inputs:
            return 0, 1
        if isinstance(stage, Batch) and isinstance(stage.size, int):
            size *= stage.size
        stage = stage.inputs[-1]
    return stage.rank + stage.resumed_at // size, stage.world_size
