"""Refuses to split a dataset that is shuffled anew in each epoch, since the parts would leak."""

from __future__ import annotations

import gc
import weakref
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from feedline._base.failures import ShapeError
from feedline._dataset.sharing.history import History, history_of
from feedline._dataset.views import View, views_in
from feedline._plan.counters import EpochCounter, counter_lock
from feedline._plan.stage import INFINITE, Seeded, Share, Stage
from feedline._plan.stages import Batch, Cache, Cut, Mixture, Repeat, Shard, Skip, Zip

# Stages that choose by a pattern of positions are compared on so many.
POSITIONS = 1000
_ALL = range(2**62)


class _Range(NamedTuple):
    """The positions that takes and skips have chosen of a shuffle's order."""

    start: int
    stop: int
    batch_size: int
    stages: tuple[object, ...]  # what else a position depends on

    def adjoins(self, other: _Range) -> bool:
        return self.stop == other.start or other.stop == self.start

    def is_near(self, other: _Range) -> bool:
        """Allows for sizes that were rounded, and for a third part between the two."""
        (start, stop), (next_start, _) = sorted([self[:2], other[:2]])
        length, gap = stop - start, next_start - stop
        return self.stages == other.stages and -length / 16 <= gap <= 2 * length


@dataclass
class _Parts:
    """Those that were made of one shuffle."""

    shuffle: weakref.ref[Seeded]
    ranges: dict[_Range, int] = field(default_factory=dict)  # with the epochs begun by then
    read: set[_Range] = field(default_factory=set)
    patterns: dict[frozenset[int], bool] = field(default_factory=dict)  # True for shards

    def are_split(self, new: _Range, old: _Range) -> bool:
        """A part that has been read was a look, unless the new one is just the rest."""
        if old in self.read:
            return new.adjoins(old) and old.stop - old.start > old.batch_size
        return new.adjoins(old) or new.is_near(old)


_parts = weakref.WeakKeyDictionary[History, _Parts]()


def refuse_leaking_range(stage: Cut) -> None:
    for view in _finite_views(stage):
        if (new := _ranges(view).get(stage)) is None:
            continue
        with counter_lock:
            parts, epoch = _parts_of(view), view.counter.begun
            epochs = {begun for old, begun in parts.ranges.items() if parts.are_split(new, old)}
            if epochs == {epoch}:  # none has been read yet
                view.keep_epoch(epoch)
            if epochs and view.kept_epoch is None:
                raise _refusal("take and skip split")
            parts.ranges.setdefault(new, epoch)
            parts.read.discard(new)


def refuse_leaking_pattern(stage: Stage, positions: list[int]) -> None:
    """For a new stage that keeps these of its input's first `POSITIONS` elements."""
    is_shard = isinstance(stage, Shard)
    for view in _finite_views(stage):
        between = [each for each in view.path[:-1] if not _keeps_positions(each)]
        skips = [x.count for x in between if isinstance(x, Skip) and isinstance(x.count, int)]
        if len(skips) < len(between):
            continue
        new = frozenset(position + sum(skips) for position in positions)
        with counter_lock:
            patterns = _parts_of(view).patterns
            # One process may read all shards, as it would for all ranks.
            others = (old for old in patterns if not (patterns[old] and is_shard))
            if any(old != new and old.isdisjoint(new) for old in others):
                view.keep_epoch(view.counter.begun)
                if view.kept_epoch is None:
                    raise _refusal(f"{stage.name} splits")
            patterns[new] = is_shard


def begin_reading(plan: Stage, epochs: Mapping[EpochCounter, int]) -> None:
    """Notes which parts are read, and refuses the splits that only a whole plan shows."""
    views = _finite_views(plan)
    for view in views:
        if not (ranges := _ranges(view)):
            continue
        with counter_lock:
            _parts_of(view).read.update(ranges.values() if plan in ranges else ())
        is_repeated = any(isinstance(each, Repeat) and each not in ranges for each in view.path)
        is_reshuffled = (is_repeated or epochs.get(view.counter)) and not view.cache
        own = list(ranges.values())[-1]
        if is_reshuffled and _rest_is_built_apart(view, own):
            gc.collect()  # the other dataset may be out of use
            if _rest_is_built_apart(view, own):
                raise _refusal("take and skip split two equal copies of")
    _refuse_folds(views)


def _rest_is_built_apart(view: View, own: _Range) -> bool:
    """Whether the rest is taken of an equal shuffle, as when a function builds it for each part."""
    with counter_lock:
        others = [parts for parts in list(_parts.values()) if parts is not _parts_of(view)]
        rests = [parts.shuffle() for parts in others if any(map(own.adjoins, parts.ranges))]
    equal = [each for each in rests if each and list(each.seeds) == list(view.shuffle.seeds)]
    if not (equal and view.shuffle.seeded):
        return False
    from feedline._dataset.resume.fingerprint import Fingerprint  # keeps the first pipeline fast

    ours, *theirs = ((each.stages, each.paths) for each in map(Fingerprint, [view.shuffle, *equal]))
    return ours in theirs


def _refuse_folds(views: list[View]) -> None:
    """Some shards are joined into a training set, and another is kept apart from them."""
    joined: dict[History, set[Share]] = defaultdict(set)
    for view in views:
        if any(isinstance(each, Mixture) for each in view.path) and not view.cache:
            shares = [each.share for each in view.path if isinstance(each, Shard) and each.share]
            joined[history_of(view.counter)].update(shares[:1])
    for history, own in joined.items():
        others = {each.total for each in history.readers - own if isinstance(each, Share)}
        if len(own) > 1 and any(share.total in others for share in own):
            raise _refusal("shard makes folds of")


def _ranges(view: View) -> dict[Stage, _Range]:
    """Each stage that gives a known part of one epoch, from the first take or skip on."""
    ranges: dict[Stage, _Range] = {}
    positions, part, stages = _ALL, None, list[object]([view.shuffle.cardinality])
    for stage in view.path:
        if isinstance(stage, Cut) and (kept := stage.kept()) and positions[kept]:
            positions = positions[kept]
            if positions.start or positions.stop < _ALL.stop:
                part = _Range(positions.start, positions.stop, positions.step, tuple(stages))
        elif isinstance(stage, Batch) and isinstance(stage.size, int):
            positions = positions[:: stage.size]
        elif not _keeps_positions(stage):
            if part or isinstance(stage, (Cut, Batch, Repeat)):
                break
            stages.append(stage.name)
        if part:
            ranges[stage] = part
    return ranges


def _keeps_positions(stage: Stage) -> bool:
    is_once = isinstance(stage, Repeat) and isinstance(stage.count, int) and stage.count == 1
    return stage.one_to_one or is_once or isinstance(stage, (Cache, Zip))


def _finite_views(plan: Stage) -> list[View]:
    views = (view for view in views_in(plan) if view.shuffle.counter)
    return [view for view in views if view.shuffle.cardinality != INFINITE]


def _parts_of(view: View) -> _Parts:
    return _parts.setdefault(history_of(view.counter), _Parts(weakref.ref(view.shuffle)))


def _refusal(beginning: str) -> ShapeError:
    return ShapeError(
        f"{beginning} a dataset that is shuffled anew in each epoch, so elements of one part would "
        "leak into the other. Split a fixed order, with shuffle(..., reshuffle_each_iteration="
        "False) or list_files(..., shuffle=False), and shuffle the training part afterwards."
    )
