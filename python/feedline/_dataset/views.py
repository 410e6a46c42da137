"""Datasets that are made of one shuffle, and so must agree on its order.

Each iteration of such a view begins another epoch of the shuffle. So the inputs of a `zip` are told
to begin the same one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from feedline._base.failures import ShapeError
from feedline._dataset.sharing.history import History, history_of
from feedline._dataset.sharing.seeds import has_common_seed, with_fixed_orders
from feedline._dataset.sharing.shares import reshuffles
from feedline._plan.counters import EpochCounter, counter_lock
from feedline._plan.stages import Batch, Cache, Repeat, Seeded, Stage


class View(NamedTuple):
    """A stage with a new random order in each epoch, and the stages that follow it, in order."""

    shuffle: Seeded
    path: tuple[Stage, ...]

    @property
    def counter(self) -> EpochCounter:
        assert self.shuffle.counter is not None
        return self.shuffle.counter

    @property
    def cache(self) -> Cache | None:
        """The one that keeps the order of a single epoch, if there is one."""
        return next((each for each in self.path if isinstance(each, Cache) and each.filled), None)

    @property
    def kept_epoch(self) -> int | None:
        """None if no cache has settled on an epoch."""
        if not ((cache := self.cache) and cache.filled and cache.filled.begun):
            return None
        return next(kept.begun for counter, kept in cache.filled_from if counter is self.counter)

    def keep_epoch(self, epoch: int) -> None:
        """Lets the cache fill from that epoch, however often it is started and abandoned."""
        if (cache := self.cache) and cache.filled and not cache.filled.begun:
            for counter, kept in cache.filled_from:
                kept.begun = epoch if counter is self.counter else counter.begun
            cache.filled.begun = 1


def views_in(plan: Stage, path: tuple[Stage, ...] = ()) -> Iterator[View]:
    if reshuffles(plan):
        yield View(plan, path)
    for each in plan.inputs:
        yield from views_in(each, (plan, *path))


def lined_up(zipped: Stage) -> Stage:
    """A new `Zip`, whose inputs have one order where they are made of one shuffle."""
    _refuse_reseeded(zipped.inputs)
    by_shuffle: dict[Hashable, dict[int, View]] = defaultdict(dict)
    by_seed: dict[Hashable, dict[EpochCounter, None]] = defaultdict(dict)
    for at, each in enumerate(zipped.inputs):
        for view in views_in(each):
            by_shuffle[view.shuffle.counter or id(view.shuffle.seeds)][at] = view
            if view.shuffle.counter and not view.cache:
                by_seed[_seeded_order(view)][view.counter] = None
    shared = [views for views in by_shuffle.values() if len(views) > 1]
    for views in shared:
        _refuse_equal([zipped.inputs[at] for at in views])
        _line_up_caches(list(views.values()))
    # A look at one of two shuffles with equal seeds must not put it an epoch ahead of the other.
    groups = [list(counters) for counters in by_seed.values() if len(counters) > 1]
    if not shared and not groups:
        return zipped
    keyed = any(view.shuffle.keyed for views in shared for view in views.values())
    return zipped.replace(in_line=groups, same_key=keyed)


def _refuse_reseeded(inputs: Sequence[Stage]) -> None:
    """A division may give one view of a shuffle another order, or two shuffles the same."""
    orders: dict[History, set[Hashable]] = {}
    with_seeds: dict[Hashable, History] = {}
    for plan in map(with_fixed_orders, inputs):
        own: dict[History, set[Hashable]] = defaultdict(set)
        last = None
        for stage in plan.walk():
            if isinstance(stage, Seeded) and stage.counter:
                history, seeds, last = history_of(stage.counter), tuple(stage.seeds), stage
                own[history].add((seeds, stage.cardinality))
        differs = any(orders.setdefault(key, order) != order for key, order in own.items())
        is_common = last is not None and has_common_seed(last)
        if differs or (is_common and with_seeds.setdefault(seeds, history) is not history):
            raise ShapeError(
                "An input of zip was divided after a shuffle whose seed may differ between "
                "processes, so the inputs would not pair up as written. Call shard or distribute "
                "after the zip, or give each shuffle a seed= and call random.set_seed after it."
            )


def _seeded_order(view: View) -> Hashable:
    """Equal for separate shuffles that put their elements in the same order in every epoch."""
    shuffle = view.shuffle
    repeats = [each.count for each in view.path if isinstance(each, Repeat)]
    numbers = *shuffle.seeds, getattr(shuffle, "buffer_size", 0), shuffle.cardinality, *repeats
    is_known = all(isinstance(each, int) for each in numbers)
    return (shuffle.name, *numbers) if is_known else view.counter


def _refuse_equal(inputs: Sequence[Stage]) -> None:
    if len(set(map(_outline, inputs))) < len(inputs):
        raise ShapeError(
            "zip was given the same shuffled dataset twice, and cannot tell whether the two should "
            "have one order or two. To have each element twice, use map(lambda x: (x, x)). For "
            "random pairs, as in mixup, call shuffle once for each input."
        )


def _outline(plan: Stage) -> Hashable:
    """Equal for datasets that only batch and repeat the same one in the same way."""
    match plan:
        case Batch(size=int(number)) | Repeat(count=int(number)):
            return plan.name, number, _outline(plan.inputs[0])
    return _outline(plan.inputs[0]) if plan.is_hint else plan


def _line_up_caches(views: Sequence[View]) -> None:
    if len({view.cache for view in views}) == 1:
        return
    with counter_lock:
        kept = {view.kept_epoch for view in views if view.kept_epoch is not None}
        if len(kept) > 1 or any(view.cache is None for view in views):
            raise ShapeError(
                "The inputs of zip come from one shuffle, but a cache keeps an earlier order for "
                "one of them, so they would not line up. Cache before the shuffle or after the "
                "zip, or shuffle with reshuffle_each_iteration=False."
            )
        epoch = kept.pop() if kept else views[0].counter.begun
        for view in views:
            view.keep_epoch(epoch)
