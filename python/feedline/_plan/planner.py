"""From a logical plan, as the user wrote it, to the physical plan that the core runs."""

import enum
from collections.abc import Callable
from typing import NamedTuple

from feedline._plan.counters import EpochCounter
from feedline._plan.rewrites import work
from feedline._plan.rewrites.bad_elements import guard_bad_elements
from feedline._plan.rewrites.choosing import distribute_early, sink_fetches, split_global_shuffles
from feedline._plan.rewrites.epochs import (
    choose_saved_counters,
    mark_contested,
    mark_restarts,
    prepare_skipping,
)
from feedline._plan.rewrites.filters import screen_filters
from feedline._plan.rewrites.lanes import divide_among_lanes
from feedline._plan.rewrites.numbering import number_calls
from feedline._plan.rewrites.sinking import offer_maps_to_shuffles, sink_maps
from feedline._plan.rewrites.unread_columns import drop_unread_columns
from feedline._plan.stages import Stage
from feedline._plan.worker_split import split_for_worker


class Target(enum.Flag):
    """What runs a plan."""

    ITERATOR = enum.auto()
    NESTED = enum.auto()  # another stage, as `interleave` does
    LOOKUP = enum.auto()  # `dataset[i]`
    STREAM = ITERATOR | NESTED
    ANY = STREAM | LOOKUP


class Rewrite(NamedTuple):
    """A function from a plan to a plan. An `optional` one changes nothing but the speed."""

    apply: Callable[[Stage], Stage]
    targets: Target
    optional: bool = False


REWRITES = (
    Rewrite(mark_restarts, Target.ITERATOR),
    Rewrite(split_for_worker, Target.ITERATOR),
    Rewrite(number_calls, Target.ITERATOR | Target.LOOKUP),
    Rewrite(divide_among_lanes, Target.STREAM),
    Rewrite(prepare_skipping, Target.ITERATOR),
    Rewrite(guard_bad_elements, Target.STREAM),
    Rewrite(mark_contested, Target.STREAM),
    Rewrite(choose_saved_counters, Target.STREAM),
    Rewrite(split_global_shuffles, Target.STREAM),
    Rewrite(distribute_early, Target.STREAM, optional=True),
    Rewrite(sink_maps, Target.ANY, optional=True),
    Rewrite(sink_fetches, Target.STREAM, optional=True),
    Rewrite(drop_unread_columns, Target.STREAM, optional=True),
    Rewrite(offer_maps_to_shuffles, Target.STREAM, optional=True),
    Rewrite(work.make_work, Target.STREAM),
    Rewrite(work.work_in_place, Target.NESTED),
    Rewrite(work.fuse_work, Target.STREAM, optional=True),
    Rewrite(work.map_whole_batches, Target.STREAM, optional=True),
    Rewrite(work.read_ahead_of_consumer, Target.ITERATOR),
    Rewrite(work.align_with_batches, Target.STREAM, optional=True),
    Rewrite(screen_filters, Target.STREAM, optional=True),
    Rewrite(work.tune_programs, Target.ANY, optional=True),
)


class PhysicalPlan(NamedTuple):
    """The plan that the core runs, and the logical plan that it was made of for `target`."""

    root: Stage
    logical: Stage
    target: Target

    def counters(self) -> list[EpochCounter]:
        """The core keeps their numbers beside the plan, and its stages refer to them by place."""
        return self.logical.counters()


def plan(
    logical: Stage, target: Target = Target.ITERATOR, *, optimise: bool = True
) -> PhysicalPlan:
    """Without `optimise`, each stage runs as it was written: the reference for tests."""
    root = logical
    for rewrite in REWRITES:
        if target in rewrite.targets and (optimise or not rewrite.optional):
            root = rewrite.apply(root)
    return PhysicalPlan(root, logical, target)
