"""Loaders that divide a dataset's elements among the ranks themselves, as Accelerate's do.

After `distribute` they would divide each share once more. They tell a dataset nothing, so they are
recognised on the call stack, which a forked worker inherits and a spawned one is pickled under.
"""

from __future__ import annotations

import weakref

from feedline._base import errors
from feedline._base.framework_internals import Loader, calling_loader
from feedline._base.options import Options
from feedline._dataset.sharing.seeds import with_common_seeds, with_fixed_orders
from feedline._dataset.sharing.shares import divisions
from feedline._plan.stage import Share, Stage
from feedline._plan.stages import Cache, Cut, Distribute, Shard
from feedline._plan.stages.hints import WithOptions, with_options

_undivided_plans = weakref.WeakKeyDictionary[Stage, tuple[Loader, Stage]]()


def plan_for_caller(plan: Stage) -> Stage:
    """The plan to run. If such a loader is asking, it gives the elements of all ranks."""
    loader = calling_loader()
    is_prepared = isinstance(plan, WithOptions) and plan.divided
    if loader is None or loader.world_size == 1 or is_prepared:
        return with_fixed_orders(plan)
    if plan not in _undivided_plans or _undivided_plans[plan][0] != loader:
        whole = _undivided(plan, loader)[0]
        if loader.all_ranks_read:
            whole = to_be_divided(whole, loader.framework, Share(loader.rank, loader.world_size))
        if whole is plan:
            return with_fixed_orders(plan)
        # A copy, since the entry would never go if it held its own key.
        _undivided_plans[plan] = loader, whole.map_inputs(Stage.replace)
    return with_fixed_orders(_undivided_plans[plan][1])


def to_be_divided(plan: Stage, divider: str, share: Share) -> Stage:
    """`plan`, for ranks that each run all of it and keep a `share` of its elements."""
    plan = with_common_seeds(plan, divider, in_job=True)
    return with_options(plan, Options()).replace(divided=share)


def _undivided(stage: Stage, loader: Loader) -> tuple[Stage, int]:
    """The plan without `distribute`, and the number of shares that it then holds."""
    if not divisions(stage):
        return stage, 1
    if isinstance(stage, Shard) and stage.share == (loader.rank, loader.world_size):
        number, total = loader.rank, loader.world_size
        raise errors.FailedPreconditionError(
            f"{loader.framework} divides a loader's elements among the {total} ranks, so after "
            f"shard({total}, {number}) most would never be seen. Use distribute() in place of "
            "shard, or leave it out."
        )
    if isinstance(stage, Distribute) and stage.remainder == "mask":
        raise errors.FailedPreconditionError(
            f"{loader.framework} divides and pads a loader's elements itself, so remainder='mask' "
            "could not mark the padding. Leave this loader out of prepare."
        )
    inputs, counts = zip(*(_undivided(each, loader) for each in stage.inputs), strict=True)
    shares = max(counts)
    if isinstance(stage, Distribute):
        return inputs[0], shares * stage.world_size
    if inputs == stage.inputs:
        return stage, 1
    stage = stage.after(*inputs, as_written=None)
    if isinstance(stage, Cut) and isinstance(stage.count, int):  # each rank was to take so many
        stage = stage.replace(count=stage.count * shares)
    if shares > 1 and isinstance(stage, Cache) and isinstance(name := stage.filename, bytes):
        stage = stage.replace(filename=name and name + b".all-ranks", store=stage.store.emptied())
    return stage if stage.cardinality < 0 else stage.replace(cardinality=stage.length()), shares
