"""Loaders that deal a data set's elements to the ranks themselves, as Accelerate's do.

After `distribute` they would divide each share once more. They tell a data set nothing, so they
are recognised on the call stack, which a forked worker inherits and a spawned one is pickled under.
"""

from __future__ import annotations

import sys
import weakref
from types import FrameType
from typing import Any, NamedTuple

from feedline._base import errors
from feedline._base.options import Options
from feedline._dataset.sharing.seeds import with_common_seeds, with_fixed_orders
from feedline._dataset.sharing.shares import Share, divisions, share_at
from feedline._plan.node import INFINITE, UNKNOWN, Node
from feedline._plan.positions import ONE_TO_ONE

_ACCELERATE = "accelerate.data_loader"
_KERAS = "keras.src.trainers.data_adapters.torch_data_loader_adapter"


class Dealer(NamedTuple):
    name: str
    share: Share
    all_ranks_read: bool  # or else the first reads for all


_dealt: weakref.WeakKeyDictionary[Node, tuple[Dealer, Node]] = weakref.WeakKeyDictionary()


def plan_for_caller(plan: Node) -> Node:
    """The plan to run. If such a loader is asking, it gives the elements of all ranks."""
    return with_fixed_orders(_for_dealer(plan))


def _for_dealer(plan: Node) -> Node:
    dealer = _calling_dealer()
    if dealer is None or dealer.share.total == 1:
        return plan
    if isinstance(plan.note, Share):  # it has been through here
        return plan
    if plan not in _dealt or _dealt[plan][0] != dealer:
        whole = _undivided(plan, dealer)[0]
        if dealer.all_ranks_read:
            whole = to_be_divided(whole, dealer.name, dealer.share)
        if whole is plan:
            return plan
        # A copy, since the entry would never go if it held its own key.
        _dealt[plan] = dealer, whole.replace(inputs=tuple(map(Node.replace, whole.inputs)))
    return _dealt[plan][1]


def to_be_divided(plan: Node, divider: str, share: Share) -> Node:
    """`plan`, for ranks that each run all of it and keep a `share` of its elements."""
    plan = with_common_seeds(plan, divider, in_job=True)
    attrs = {"options": Options()._frozen_copy()}
    marked = Node("options", [plan], attrs, plan.spec, plan.cardinality, orders=True)
    return marked.replace(note=share)


def _calling_dealer() -> Dealer | None:
    if _ACCELERATE not in sys.modules and _KERAS not in sys.modules:
        return None
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_globals.get("__name__") in (_ACCELERATE, _KERAS):
            caller: Any = frame.f_locals.get("self")
            match type(caller).__name__:
                case "DataLoaderDispatcher":
                    share = Share(caller.state.process_index, caller.state.num_processes)
                    return Dealer("Accelerate", share, all_ranks_read=False)
                case "IterableDatasetShard":
                    share = Share(caller.process_index, caller.num_processes)
                    return Dealer("Accelerate", share, all_ranks_read=True)
                case "ShardedIterableDataset":
                    share = Share(caller.data_shard_id, caller.num_data_shards)
                    return Dealer("Keras", share, all_ranks_read=True)
        frame = frame.f_back
    return None


def _undivided(node: Node, dealer: Dealer) -> tuple[Node, int]:
    """The plan without `distribute`, and the number of shares that it then holds."""
    if not divisions(node):
        return node, 1
    share = share_at(node)
    if node.kind == "shard" and share == dealer.share:
        raise errors.FailedPreconditionError(
            f"{dealer.name} divides a loader's elements among the {share.total} ranks, so after "
            f"shard({share.total}, {share.number}) most would never be seen. Use distribute() in "
            "place of shard, or leave it out."
        )
    if node.kind == "distribute" and share is not None:
        source, shares = _undivided(node.inputs[0], dealer)
        return source, shares * share.total
    inputs, counts = zip(*(_undivided(each, dealer) for each in node.inputs), strict=True)
    shares = max(counts)
    if inputs == node.inputs:
        return node, 1
    node = node.replace(inputs=inputs)
    if shares > 1 and node.kind in ("take", "skip"):  # each rank was to take so many
        node = node.with_attrs(count=node.attrs["count"] * shares)
    if shares > 1 and node.kind == "cache":
        name, store = node.attrs["filename"], node.attrs["store"]
        node = node.with_attrs(filename=name and name + b".all-ranks", store=store.emptied())
    return node.replace(cardinality=_length(node), as_written=None), shares


def _length(node: Node) -> int:
    """The cardinality of a stage whose input has grown."""
    length = node.inputs[0].cardinality
    if node.cardinality < 0:
        return node.cardinality
    if node.kind in (*ONE_TO_ONE, "shuffle", "global_shuffle", "cache"):
        return length
    if node.kind == "take" and length == INFINITE:
        return int(node.attrs["count"])
    if length >= 0:
        match node.kind, node.attrs:
            case "batch", {"size": size, "drop_remainder": drops}:
                return int(length // size if drops else -(-length // size))
            case "repeat", {"count": count}:
                return int(length * count)
            case "take", {"count": count}:
                return length if count < 0 else min(length, count)
            case "skip", {"count": count}:
                return 0 if count < 0 else max(length - count, 0)
    return UNKNOWN
