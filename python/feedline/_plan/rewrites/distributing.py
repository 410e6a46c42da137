"""Lets a rank make only its own elements."""

from __future__ import annotations

from feedline._plan.rewrites.moving import on_demand, with_maps_last
from feedline._plan.stage import Stage
from feedline._plan.stages.batch import Batch
from feedline._plan.stages.distribute import Distribute
from feedline._plan.stages.global_shuffle import Fetch
from feedline._plan.stages.hints import WithOptions


def distribute_early(plan: Stage) -> Stage:
    """Moves each `distribute` ahead of maps and of a batch."""
    return plan.transform(
        lambda stage: _earlier(with_maps_last(stage)) if isinstance(stage, Distribute) else stage
    )


def _earlier(stage: Stage) -> Stage:
    before = stage.inputs[0]
    if not isinstance(stage, Distribute):
        return stage.after(_earlier(before))
    if isinstance(before, WithOptions):
        return _earlier(stage.after(*before.inputs))
    if isinstance(before, Batch) and stage.group is None:
        (rows,) = before.inputs
        grouped = stage.after(
            rows, spec=rows.spec, group=before.size, drop_remainder=before.drop_remainder
        )
        return before.after(_earlier(with_maps_last(grouped)))
    while before.only_orders:
        before = before.inputs[0]
    if before.one_to_one or isinstance(before, Fetch) or not before.skips_on_demand:
        return stage
    return stage.after(on_demand(stage.inputs[0]), costly=True)
