"""Turns a global shuffle into a source of positions, and a step that fetches their elements."""

from __future__ import annotations

from feedline._plan.rewrites.moving import with_maps_behind
from feedline._plan.stage import Stage
from feedline._plan.stages.global_shuffle import Fetch, GlobalShuffle, Permutation


def split_global_shuffles(plan: Stage) -> Stage:
    """The maps that came last go behind the fetch, where they can fuse with those that follow."""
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
