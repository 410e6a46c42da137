"""Refuses to split a dataset that is shuffled anew in each epoch, since the parts would leak."""

from __future__ import annotations

import gc
import math
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from feedline._base.failures import ShapeError
from feedline._dataset.sharing.history import History, history_of
from feedline._dataset.sharing.shares import Share, share_at
from feedline._dataset.views import View, views_in
from feedline._plan.node import INFINITE, Counter, Node, counter_lock
from feedline._plan.positions import ONE_TO_ONE

# Stages that choose by a pattern of positions are compared on so many.
POSITIONS = 1000

_ADVICE = (
    "that is shuffled anew in each epoch, so elements of one part would leak into the other. Split "
    "a fixed order, with shuffle(..., reshuffle_each_iteration=False) or list_files(..., "
    "shuffle=False), and shuffle the training part afterwards."
)


class _Range(NamedTuple):
    """The positions that takes and skips have chosen of a shuffle's order."""

    start: float
    end: float
    batch_size: int
    stages: tuple[Any, ...]  # what else a position depends on

    def adjoins(self, other: _Range) -> bool:
        return self.end == other.start or other.end == self.start

    def is_near(self, other: _Range) -> bool:
        """Allows for sizes that were rounded, and for a third part between the two."""
        first, second = sorted([self[:2], other[:2]])
        length, gap = first[1] - first[0], second[0] - first[1]
        return self.stages == other.stages and -length / 16 <= gap <= 2 * length < math.inf


@dataclass
class _Parts:
    """Those that were made of one shuffle."""

    shuffle: weakref.ref[Node]
    ranges: dict[_Range, int] = field(default_factory=dict)  # with the epochs begun by then
    read: set[_Range] = field(default_factory=set)
    patterns: dict[frozenset[int], bool] = field(default_factory=dict)  # True for shards

    def are_split(self, new: _Range, old: _Range) -> bool:
        """A part that has been read was a look, unless the new one is just the rest."""
        if old in self.read:
            return new.adjoins(old) and old.end - old.start > old.batch_size
        return new.adjoins(old) or new.is_near(old)


_parts: weakref.WeakKeyDictionary[History, _Parts] = weakref.WeakKeyDictionary()


def _parts_of(view: View) -> _Parts:
    history = history_of(view.shuffle.attrs["counter"])
    return _parts.setdefault(history, _Parts(weakref.ref(view.shuffle)))


def _single_epochs(plan: Node) -> list[View]:
    views = (view for view in views_in(plan) if view.shuffle.attrs["counter"] is not None)
    return [view for view in views if view.shuffle.cardinality != INFINITE]


def refuse_leaking_range(node: Node) -> None:
    """Call it for each new take and skip."""
    for view in _single_epochs(node):
        counter, new = view.shuffle.attrs["counter"], dict(_ranges(view)).get(node)
        if new is None:
            continue
        with counter_lock:
            parts = _parts_of(view)
            epochs = {begun for old, begun in parts.ranges.items() if parts.are_split(new, old)}
            if view.cache is not None and epochs == {counter.begun}:  # none has been read yet
                view.keep_pass(counter.begun)
            if epochs and view.kept_pass is None:
                raise ShapeError(f"take and skip split a dataset {_ADVICE}")
            parts.ranges.setdefault(new, counter.begun)
            parts.read.discard(new)


def refuse_leaking_pattern(node: Node, positions: list[int]) -> None:
    """Call it for a new stage that keeps these of its input's first `POSITIONS` elements."""
    for view in _single_epochs(node):
        before = [each for each in view.path[1:] if each.kind not in (*ONE_TO_ONE, "zip", "cache")]
        counts = [each.attrs["count"] if each.kind == "skip" else None for each in before]
        skipped = [count for count in counts if isinstance(count, int)]
        if len(skipped) < len(counts):
            continue
        new = frozenset(position + sum(skipped) for position in positions)
        with counter_lock:
            patterns = _parts_of(view).patterns
            # One process may read all shards, as it would for all ranks.
            others = (old for old in patterns if not (patterns[old] and share_at(node)))
            if any(old != new and old.isdisjoint(new) for old in others):
                view.keep_pass(view.shuffle.attrs["counter"].begun)
                if view.kept_pass is None:
                    raise ShapeError(f"{node.kind} splits a dataset {_ADVICE}")
            patterns[new] = share_at(node) is not None


def begin_reading(plan: Node, epochs: Mapping[Counter, int]) -> None:
    """Notes which parts are read, and refuses the splits that only a whole plan shows."""
    views = _single_epochs(plan)
    for view in views:
        ranges = dict(_ranges(view))
        if not ranges:
            continue
        with counter_lock:
            if plan in ranges:
                _parts_of(view).read.update(ranges.values())
        is_repeated = any(node.kind == "repeat" and node not in ranges for node in view.path)
        is_reshuffled = epochs.get(view.shuffle.attrs["counter"]) or is_repeated
        own = list(ranges.values())[-1]
        if is_reshuffled and view.cache is None and _rest_is_built_apart(view, own):
            gc.collect()  # the other dataset may be out of use
            if _rest_is_built_apart(view, own):
                raise ShapeError(f"take and skip split two equal copies of a dataset {_ADVICE}")
    _refuse_folds(views)


def _rest_is_built_apart(view: View, own: _Range) -> bool:
    """Whether the rest is taken of an equal shuffle, as when a function builds it for each part."""
    with counter_lock:
        rests = [
            parts.shuffle()
            for parts in list(_parts.values())
            if parts is not _parts_of(view) and any(map(own.adjoins, parts.ranges))
        ]
    seeds = view.shuffle.attrs["seeds"]
    equal = [each for each in rests if each and list(each.attrs["seeds"]) == list(seeds)]
    if not (equal and view.shuffle.attrs["seeded"]):
        return False
    from feedline._dataset.resume.fingerprint import Fingerprint  # most runs never need it

    ours, *theirs = ((each.stages, each.paths) for each in map(Fingerprint, [view.shuffle, *equal]))
    return ours in theirs


def _refuse_folds(views: list[View]) -> None:
    """Some shards are joined into a training set, and another is kept apart from them."""
    joined: dict[History, set[Share]] = {}
    for view in views:
        shares = (share_at(node) for node in view.path if node.kind == "shard")
        is_joined = any(node.kind in ("concatenate", "choose") for node in view.path)
        if is_joined and view.cache is None and (share := next(shares, None)):
            joined.setdefault(history_of(view.shuffle.attrs["counter"]), set()).add(share)
    for history, own in joined.items():
        totals = {share.total for share in own}
        others = (each for each in history.readers - own if isinstance(each, Share))
        if len(own) > 1 and any(share.total in totals for share in others):
            raise ShapeError(f"shard makes folds of a dataset {_ADVICE}")


def _ranges(view: View) -> Iterator[tuple[Node, _Range]]:
    """Each stage that gives a known part of one epoch, from the first take or skip on."""
    start, end, size, unit = 0.0, math.inf, 1, 1
    stages: list[Any] = [view.shuffle.cardinality]
    for node in reversed(view.path):
        count: Any = node.attrs.get("size" if node.kind == "batch" else "count")
        if node.kind in ("take", "skip", "batch", "repeat") and not isinstance(count, int):
            return
        if node.kind == "repeat" and count != 1:
            return
        is_cut = (start, end) != (0, math.inf)
        if node.kind == "batch":
            size *= count
        elif node.kind == "take" and count >= 0:
            end = min(end, start + count * size)
        elif node.kind == "skip":
            start += count * size if count >= 0 else math.inf
        elif node.kind not in (*ONE_TO_ONE, "take", "repeat", "cache", "zip"):
            if is_cut:
                return
            stages.append(node.kind)
        if start < end and (start, end) != (0, math.inf):
            unit = size if node.kind in ("take", "skip") else unit
            yield node, _Range(start, end, unit, tuple(stages))
