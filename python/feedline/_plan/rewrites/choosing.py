"""Chooses elements before they are made, for `distribute` and for a global shuffle."""

from feedline._plan.rewrites.moving import on_demand, with_maps_behind, with_maps_last
from feedline._plan.stage import Stage
from feedline._plan.stages import Batch, Distribute, Fetch, GlobalShuffle, Permutation, WithOptions


def distribute_early(plan: Stage) -> Stage:
    """Moves each `distribute` ahead of maps and of a batch, so a rank makes only its own."""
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


def split_global_shuffles(plan: Stage) -> Stage:
    """Turns each into a source of positions, and a step that fetches their elements.

    The maps that came last go behind the fetch, where they can fuse with those that follow.
    """
    return plan.transform(
        lambda stage: _split(with_maps_behind(stage)) if isinstance(stage, GlobalShuffle) else stage
    )


def _split(stage: Stage) -> Stage:
    if not isinstance(stage, GlobalShuffle):
        return stage.map_inputs(_split)
    (source,) = stage.inputs
    positions = Permutation(
        **stage.settings(),
        spec=stage.spec,
        cardinality=stage.cardinality,
        source_counter=next(source.walk()).counter,
    )
    return Fetch((positions,), source=source, names=["by position"])


def sink_fetches(plan: Stage) -> Stage:
    """Lets the ordering stages after a global shuffle handle positions, not elements."""
    return plan.transform(_fetch_last)


def _fetch_last(stage: Stage) -> Stage:
    match stage.inputs:
        case [Fetch(pure=True) as fetch] if stage.only_orders and not stage.in_turn:
            return fetch.after(stage.after(*fetch.inputs), cardinality=stage.cardinality)
    return stage
