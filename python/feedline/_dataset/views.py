"""Datasets that are made of one shuffle, and so must agree on its order.

Each iteration of a view begins another pass of the shuffle. So the inputs of a `zip` are told to
begin the same pass, and two views that are meant to be disjoint are refused.
"""

from __future__ import annotations

import math
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from feedline._base.failures import ShapeError
from feedline._plan.node import HINTS, INFINITE, Counter, Node, counter_lock
from feedline._plan.positions import ONE_TO_ONE


class _View(NamedTuple):
    """A stage with a new random order in each pass, and the stages that follow it, last first."""

    shuffle: Node
    path: tuple[Node, ...]

    @property
    def cache(self) -> Node | None:
        """The one that keeps the order of a single pass, if there is one."""
        caches = (node for node in reversed(self.path) if node.kind == "cache")
        return next((node for node in caches if node.attrs["filled"] is not None), None)

    @property
    def kept_pass(self) -> int | None:
        """None if no cache has settled on a pass."""
        if (cache := self.cache) is None or not cache.attrs["filled"].begun:
            return None
        return int(dict(cache.attrs["filled_from"])[self.shuffle.attrs["counter"]].begun)

    def keep_pass(self, number: int) -> None:
        """Lets the cache fill from that pass, however often it is started and abandoned."""
        cache = self.cache
        if cache is None or cache.attrs["filled"].begun:
            return
        for counter, note in cache.attrs["filled_from"]:
            note.begun = number if counter is self.shuffle.attrs["counter"] else counter.begun
        cache.attrs["filled"].begun = 1


def _views_in(node: Node, path: tuple[Node, ...] = ()) -> Iterator[_View]:
    if node.attrs.get("reshuffle"):
        yield _View(node, path)
    for each in node.inputs:
        yield from _views_in(each, (*path, node))


def zip_attrs(inputs: Sequence[Node]) -> dict[str, Any]:
    """The settings that make the inputs of a `zip` line up."""
    by_shuffle: dict[Any, dict[int, _View]] = defaultdict(dict)
    by_seed: dict[Any, dict[Counter | None, None]] = defaultdict(dict)
    for at, each in enumerate(inputs):
        for view in _views_in(each):
            attrs = view.shuffle.attrs
            by_shuffle[attrs["counter"] or id(attrs["seeds"])][at] = view
            if (order := _seeded_order(view)) is not None:
                by_seed[order][attrs["counter"]] = None
    shared = [views for views in by_shuffle.values() if len(views) > 1]
    for views in shared:
        _refuse_twins([inputs[at] for at in views])
        _line_up_caches(list(views.values()))
    # A look at one of two shuffles with equal seeds must not put it a pass ahead of the other.
    groups = [list(counters) for counters in by_seed.values() if len(counters) > 1]
    if not shared and not groups:
        return {}
    keyed = any(view.shuffle.attrs["keyed"] for views in shared for view in views.values())
    return {"in_line": groups, "same_key": keyed}


def _seeded_order(view: _View) -> Any:
    """Equal for separate shuffles that put their elements in the same order in every epoch."""
    node, attrs = view.shuffle, view.shuffle.attrs
    repeats = [each.attrs["count"] for each in view.path if each.kind == "repeat"]
    numbers = (*attrs["seeds"], attrs.get("buffer_size", 0), node.cardinality, *repeats)
    is_known = attrs["counter"] is not None and all(isinstance(each, int) for each in numbers)
    return (node.kind, *numbers) if is_known and view.cache is None else None


def _refuse_twins(inputs: Sequence[Node]) -> None:
    if len(set(map(_outline, inputs))) < len(inputs):
        raise ShapeError(
            "zip was given the same shuffled dataset twice, and cannot tell whether the two should "
            "have one order or two. To have each element twice, use map(lambda x: (x, x)). For "
            "random pairs, as in mixup, call shuffle once for each input."
        )


def _outline(node: Node) -> Any:
    """Equal for datasets that only batch and repeat the same one in the same way."""
    if node.kind in HINTS:
        return _outline(node.inputs[0])
    setting = node.attrs.get({"batch": "size", "repeat": "count"}.get(node.kind, ""))
    return (node.kind, setting, _outline(node.inputs[0])) if isinstance(setting, int) else node


def _line_up_caches(views: Sequence[_View]) -> None:
    if len({view.cache for view in views}) == 1:
        return
    with counter_lock:
        kept = {view.kept_pass for view in views} - {None}
        if len(kept) > 1 or any(view.cache is None for view in views):
            raise ShapeError(
                "The inputs of zip come from one shuffle, but a cache keeps an earlier order for "
                "one of them, so they would not line up. Cache before the shuffle or after the "
                "zip, or shuffle with reshuffle_each_iteration=False."
            )
        number: Any = kept.pop() if kept else views[0].shuffle.attrs["counter"].begun
        for view in views:
            view.keep_pass(number)


class _Part(NamedTuple):
    """The positions that takes and skips have chosen of a shuffle's order."""

    start: float
    end: float
    stages: tuple[str, ...]  # those between that change what a position means

    def is_split_from(self, other: _Part) -> bool:
        """A look at a few elements, and a skip far beyond them, are no split."""
        first, second = sorted([self, other])
        is_near = 0 <= second.start - first.end < first.end - first.start
        return is_near and self.stages == other.stages


# For the counter of each shuffle: its parts, and the passes that had begun when each was made.
_parts: weakref.WeakKeyDictionary[Counter, dict[_Part, int]] = weakref.WeakKeyDictionary()


def refuse_leaking_split(node: Node) -> None:
    """Call it for each new take and skip."""
    for view in _views_in(node):
        counter, part = view.shuffle.attrs["counter"], _part_of(view)
        if counter is None or part is None:
            continue
        with counter_lock:
            parts = _parts.setdefault(counter, {})
            passes = {begun for other, begun in parts.items() if part.is_split_from(other)}
            if view.cache is not None and passes == {counter.begun}:  # none has been read yet
                view.keep_pass(counter.begun)
            if passes and view.kept_pass is None:
                raise ShapeError(
                    "take and skip split a dataset that is shuffled anew in each epoch, so "
                    "elements of one part would leak into the other. Split a fixed order, with "
                    "shuffle(..., reshuffle_each_iteration=False) or list_files(..., "
                    "shuffle=False), and shuffle the training part afterwards."
                )
            parts.setdefault(part, counter.begun)


def _part_of(view: _View) -> _Part | None:
    """None if the view is no part of a single pass, or not one that is known now."""
    if view.shuffle.cardinality == INFINITE:
        return None
    start, end, size, stages = 0.0, math.inf, 1, []
    for node in reversed(view.path):
        count: Any = node.attrs.get("size" if node.kind == "batch" else "count")
        if node.kind in ("take", "skip", "batch", "repeat") and not isinstance(count, int):
            return None
        if node.kind == "repeat" and count != 1:
            return None
        if node.kind == "batch":
            size *= count
        elif node.kind == "take" and count >= 0:
            end = min(end, start + count * size)
        elif node.kind == "skip":
            start += count * size if count >= 0 else math.inf
        elif node.kind not in (*ONE_TO_ONE, "take", "repeat", "cache", "zip"):
            if (start, end) != (0, math.inf):
                return None  # It was looked at when it was cut.
            stages.append(node.kind)
    return _Part(start, end, tuple(stages)) if start < end else None
