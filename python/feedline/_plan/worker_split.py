"""Splits a plan among processes that each run it, and whose elements are then taken in turn.

Worker i of n gives elements i, i + n and so on. The stage that picks them goes as early as it can,
so that a worker does no work on the others' elements.
"""

from feedline._plan.rewrites.epochs import mark_contested
from feedline._plan.rewrites.moving import on_demand, with_maps_last
from feedline._plan.rewrites.numbering import number_calls
from feedline._plan.stage import Ordering
from feedline._plan.stages import Batch, Concatenate, Number, Stage, Take, TakeTurns
from feedline._plan.stages.lanes import DistributeLanes


class ForWorker(Ordering):
    """Ends a plan with lanes, which only the planner splits. So its states fit any worker."""

    worker: int
    workers: int

    name = "for_worker"
    is_hint = one_to_one = True


def can_split(stage: Stage) -> bool:
    """Whether all workers are sure to agree on which elements there are, and on their order."""
    if stage.only_orders or stage.in_step or isinstance(stage, Concatenate):
        return all(map(can_split, stage.inputs))
    return not stage.has_effects()


def needs_one_worker(plan: Stage) -> bool:
    """Each worker would read all that the lanes do, which only a Python function makes up for."""
    return not can_split(plan) or (_has_lanes(plan) and not plan.has_effects())


def share_of(stage: Stage, worker: int, workers: int) -> Stage:
    """The plan for one worker. If it is not split, the first worker takes it all."""
    if workers == 1:
        return stage
    if _has_lanes(stage):
        return ForWorker((stage,), worker=worker, workers=workers)
    return _share_of(stage, worker, workers)


def split_for_worker(plan: Stage) -> Stage:
    if not isinstance(plan, ForWorker):
        return plan
    return _share_of(plan.inputs[0], plan.worker, plan.workers)


def _has_lanes(plan: Stage) -> bool:
    return any(isinstance(stage, DistributeLanes) for stage in plan.walk())


def _share_of(stage: Stage, worker: int, workers: int) -> Stage:
    if needs_one_worker(stage):
        return stage if worker == 0 else Take((stage,), count=0, cardinality=0)
    return _split(mark_contested(number_calls(stage)), worker, workers, 1)


def _split(stage: Stage, worker: int, workers: int, group: int) -> Stage:
    stage = with_maps_last(stage)
    # Branches that count the same epochs must be pulled in the same order in every worker.
    if not stage.in_step or (len(stage.inputs) > 1 and stage.in_turn):
        return TakeTurns((on_demand(stage),), worker=worker, workers=workers, group=group)
    match stage:
        case Number():
            stage = stage.replace(worker=worker, workers=workers, group=group)
        case Batch(size=int(size)):
            group *= size
    return stage.after(*[_split(each, worker, workers, group) for each in stage.inputs])
