"""Gives all processes that divide a plan the same seeds for it.

Nothing here depends on another process, so it holds whether or not the ranks can talk.
"""

from __future__ import annotations

import os
import weakref
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import TypeGuard

from feedline._base import ranks
from feedline._base.failures import ShapeError
from feedline._dataset.cache_files import file_description
from feedline._dataset.resume.reseeding import with_changes, with_roots
from feedline._dataset.sharing.history import history_of
from feedline._dataset.sharing.shares import (
    deciding,
    is_unseeded,
    python_roots,
    split_orders,
    stage_roots,
    traced_roots,
)
from feedline._plan.counters import EpochCounter
from feedline._plan.stages import (
    BlockShuffle,
    Cache,
    Function,
    GlobalShuffle,
    Random,
    Seeded,
    Stage,
)
from feedline._program import context, seeds
from feedline._program.draws import Root, derive

_COMMON_SEED = 0x5EED


class _CommonRoot(Root):
    """One that all processes use in place of their own."""


# How divisions have changed fixed orders. That holds for every dataset that is made of one.
_common_roots = weakref.WeakKeyDictionary[Root, Root]()
_without_global_seed = weakref.WeakSet[EpochCounter]()


def own_place() -> ranks.Place:
    with suppress(ValueError):  # only `distribute()` needs the launcher's variables to be sound
        return ranks.find_place()
    return ranks.ALONE


def with_common_seeds(plan: Stage, divider: str, *, in_job: bool) -> Stage:
    """`plan`, with one fixed set of seeds in place of those that may differ between processes.

    `in_job`, those include the global seed, since ranks often set their own. It stays where it is
    a stage's sole seed and the ranks can compare it.
    """
    plan = with_fixed_orders(plan)
    stages = list(deciding(plan))
    if any(isinstance(stage, Function) and stage.draws_in_python for stage in stages):
        raise ShapeError(
            f"{divider} follows a function that draws random numbers from Python, and may decide "
            "which elements there are, so each process would divide other ones. Draw with "
            f"feedline.random, or move the function after {divider}."
        )
    fixed = _fixed_orders(stages)
    drops_sole_seed = in_job and not own_place().can_talk
    in_use = _orders_in_use(fixed, split_orders(stages), divider, drops_sole_seed)
    drawn = dict.fromkeys(root for stage in stages for root in _roots(stage))
    common = {root: _CommonRoot(derive(_COMMON_SEED, at)) for at, root in enumerate(drawn)}
    roots, without_global = {}, []
    for stage in (stage for stage in stages if stage not in in_use):
        own = [root for root in traced_roots(stage) if root.differs_by_process or drops_sole_seed]
        own += [root for root in python_roots(stage) if root.differs_by_process or in_job]
        changes = {root: common[root] for root in own if not isinstance(root, _CommonRoot)}
        roots.update(changes)
        if stage in fixed:
            _common_roots.update(changes)
        if _has_global_seed(stage) and (drops_sole_seed if stage_roots(stage) else in_job):
            without_global.append(stage)
            if stage in fixed and stage.counter:
                _without_global_seed.add(stage.counter)
    return _with_seeds(plan, stages, roots, without_global)


def with_fixed_orders(plan: Stage) -> Stage:
    """`plan`, with the seeds that its fixed orders got when another view of them was divided."""
    if not (_common_roots or _without_global_seed):
        return plan
    stages = list(deciding(plan, values_matter=True))
    seeded = filter(_has_global_seed, stages)
    without_global = [stage for stage in seeded if stage.counter in _without_global_seed]
    changed = _with_seeds(plan, stages, _common_roots, without_global)
    if changed is plan or context.in_function():
        return changed
    return changed.replace(as_written=plan.as_written or plan)


def has_common_seed(stage: Stage) -> bool:
    return any(isinstance(root, _CommonRoot) for root in stage_roots(stage))


def _fixed_orders(stages: list[Stage]) -> dict[Stage, EpochCounter]:
    """The stages that choose once, each with the counter of the stage that keeps the choice."""
    fixed = {}
    for stage in reversed(stages):
        if isinstance(stage, Cache) and stage.counter:
            fixed.update(dict.fromkeys(set(stages) & set(deciding(stage, True)), stage.counter))
        elif isinstance(stage, Seeded) and stage.counter and not stage.reshuffle:
            fixed[stage] = stage.counter
    return fixed


def _orders_in_use(
    fixed: dict[Stage, EpochCounter], split: set[Stage], divider: str, drops_sole_seed: bool
) -> set[Stage]:
    """Those that must keep their seeds, since elements were or will be chosen by them elsewhere."""
    place, in_use = own_place(), set()
    for stage, counter in fixed.items():
        # A mixture is fixed by default, and not in order to split it.
        if isinstance(stage, Random) and stage not in split and counter is stage.counter:
            continue
        roots = [root for root in traced_roots(stage) if not isinstance(root, _CommonRoot)]
        is_inherited = counter.process != os.getpid()
        is_read = is_inherited or history_of(counter).is_read
        if is_unseeded(roots):
            is_kept = is_read
            is_refused = is_read and not (is_inherited and place.world_size == 1)
        elif stage in split:  # another program can repeat it
            is_kept = True
            is_refused = place.world_size > 1 and drops_sole_seed and _has_global_seed(stage)
        else:
            # Ranks that can compare a seed all keep it, whichever of them has read the order.
            is_kept = is_read or (place.can_talk and _has_global_seed(stage))
            is_refused = is_read and drops_sole_seed and bool(roots or _has_global_seed(stage))
        if is_refused:
            raise ShapeError(
                f"{divider} follows a fixed random order that each process may draw differently, "
                "and that has been read or split. Give the shuffle a seed=. If the ranks have "
                "formed no process group, also call random.set_seed only after the shuffle."
            )
        if is_kept:
            in_use.add(stage)
    return in_use


def _roots(stage: Stage) -> list[Root]:
    return traced_roots(stage) + python_roots(stage)


def _has_global_seed(stage: Stage) -> TypeGuard[Seeded]:
    if not (isinstance(stage, Seeded) and stage.seeded):
        return False
    if isinstance(stage, (GlobalShuffle, BlockShuffle)) and not stage_roots(stage):
        return False
    return bool(stage.seeds[0] != seeds.without_global_seed(stage.seeds)[0])


def _with_seeds(
    plan: Stage, stages: list[Stage], roots: Mapping[Root, Root], without_global: Collection[Seeded]
) -> Stage:
    changes: dict[Stage, Stage] = {
        stage: stage.replace(seeds=seeds.without_global_seed(stage.seeds))
        for stage in without_global
    }
    for stage in stages:
        if any(root in roots for root in _roots(stage)):
            changes[stage] = with_roots(changes.get(stage, stage), roots)
    return with_changes(plan, changes, _described_anew) if changes else plan


def _described_anew(stage: Stage) -> Stage:
    """A cache file that was filled with the old seeds must not serve the new ones."""
    if isinstance(stage, Cache) and isinstance(stage.description, str) and stage.description:
        return stage.replace(description=file_description(stage.inputs[0]))
    return stage
