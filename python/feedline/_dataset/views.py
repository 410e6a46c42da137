"""Datasets that are made of one shuffle, and so must agree on its order.

Each iteration of a view begins another pass of the shuffle. So the inputs of a `zip` are told to
begin the same pass.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from feedline._base.failures import ShapeError
from feedline._dataset.sharing.history import History, history_of
from feedline._dataset.sharing.seeds import has_common_seed, with_fixed_orders
from feedline._plan.node import HINTS, Counter, Node, counter_lock


class View(NamedTuple):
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


def views_in(node: Node, path: tuple[Node, ...] = ()) -> Iterator[View]:
    if node.attrs.get("reshuffle"):
        yield View(node, path)
    for each in node.inputs:
        yield from views_in(each, (*path, node))


def zip_attrs(inputs: Sequence[Node]) -> dict[str, Any]:
    """The settings that make the inputs of a `zip` line up."""
    _refuse_reseeded(inputs)
    by_shuffle: dict[Any, dict[int, View]] = defaultdict(dict)
    by_seed: dict[Any, dict[Counter | None, None]] = defaultdict(dict)
    for at, each in enumerate(inputs):
        for view in views_in(each):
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


def _refuse_reseeded(inputs: Sequence[Node]) -> None:
    """A division may give one view of a shuffle another order, or two shuffles the same."""
    orders: dict[History, set[Any]] = {}
    last_shuffles: dict[Any, History] = {}
    for each in map(with_fixed_orders, inputs):
        shuffles = [node for node in each.walk() if "seeds" in node.attrs and node.attrs["counter"]]
        own = defaultdict(set)
        for node in shuffles:
            history, order = history_of(node.attrs["counter"]), tuple(node.attrs["seeds"])
            if node.attrs["reshuffle"]:
                own[history].add((order, node.cardinality))
        is_wrong = any(orders.setdefault(key, value) != value for key, value in own.items())
        if shuffles and has_common_seed(shuffles[-1]):
            is_wrong |= last_shuffles.setdefault(order, history) is not history
        if is_wrong:
            raise ShapeError(
                "An input of zip was divided after a shuffle whose seed may differ between "
                "processes, so the inputs would not pair up as written. Call shard or distribute "
                "after the zip, or give each shuffle a seed= and call random.set_seed after it."
            )


def _seeded_order(view: View) -> Any:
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


def _line_up_caches(views: Sequence[View]) -> None:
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
