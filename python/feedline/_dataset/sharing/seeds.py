"""Keeps random choices from setting apart the processes that divide one stream of elements.

Nothing here depends on another process, so it holds whether or not the ranks can talk.
"""

from __future__ import annotations

import copy
import weakref
from collections.abc import Collection, Hashable, Iterable
from contextlib import suppress
from typing import Any

from feedline._base import ranks
from feedline._base.failures import ShapeError
from feedline._dataset.sharing.peeks import number_for_share
from feedline._dataset.sharing.shares import (
    PYTHON_DRAWS,
    deciding,
    deciding_counters,
    divisions,
    is_unseeded,
    operation_roots,
    python_roots,
    share_at,
    stage_roots,
    varies_by_epoch,
)
from feedline._plan.node import INFINITE, Counter, Node, counter_lock
from feedline._plan.passes import inner_plans
from feedline._plan.positions import ONE_TO_ONE
from feedline._program import context, seeds

_SHUFFLES = ("shuffle", "global_shuffle")
_COMMON_SEED = 0x5EED
_MOST_IN_A_LOOK = 32

_own_counters: weakref.WeakKeyDictionary[Counter, dict[Hashable, Counter]] = (
    weakref.WeakKeyDictionary()
)


def safely_sharded(shard: Node) -> Node:
    """A plan that ends in `shard`, changed so that the shards of all processes are disjoint."""
    if isinstance(shard.attrs["num_shards"], int) and shard.attrs["num_shards"] == 1:
        return shard
    source, in_job = shard.inputs[0], _place().world_size > 1
    if not context.in_function():
        # Sharding first is right whatever the processes draw, and however they count epochs.
        if share_at(shard) and (moved := _sharded_first(shard, source, in_job)) is not None:
            return moved.replace(depth=shard.depth, as_written=shard)
    elif not isinstance(shard.attrs["index"], int) and any(map(_differs_by_call, deciding(source))):
        raise ShapeError(
            "shard's index depends on the element, and what it divides is shuffled anew for each "
            "element, so the shards would overlap. Call shard before shuffle."
        )
    return _after(shard, with_common_seeds(source, "shard", in_job=in_job))


def safely_distributed(distribute: Node) -> Node:
    """The same for `distribute`, which refuses what has no seed at all."""
    source = distribute.inputs[0]
    if (unseeded := _unseeded_stage(source)) is not None:
        raise ShapeError(
            f"distribute follows an unseeded {unseeded}, so each rank would see another order, "
            "and records would be lost and repeated. Give it a seed= (list_files shuffles by "
            "default), or move it after distribute."
        )
    if distribute.attrs["world_size"] == 1:
        return distribute
    return _after(distribute, with_common_seeds(source, "distribute", in_job=True))


def safely_taken(take: Node) -> Node:
    """A few elements of a share are a look, which one rank may take without moving on an epoch."""
    count = take.attrs["count"]
    is_look = isinstance(count, int) and 0 <= count <= _MOST_IN_A_LOOK
    if not (is_look and any(map(varies_by_epoch, divisions(take)))):
        return take
    look = counted_apart(take, count)
    with counter_lock:
        for own, of_share in zip(deciding_counters(look), deciding_counters(take), strict=True):
            own.begun = max(own.begun, number_for_share(of_share.peeks, of_share.begun))
    return look


def with_common_seeds(plan: Node, divider: str, *, in_job: bool) -> Node:
    """`plan`, with one fixed set of seeds in place of those that may differ between processes.

    `in_job`, those include the global seed, since ranks often set their own. It stays only where
    it is a stage's sole seed and the ranks can compare it, and in an order that is split, since
    this part must go on matching the others.
    """
    nodes, place = list(deciding(plan)), _place()
    if any(node.note == PYTHON_DRAWS for node in nodes):
        raise ShapeError(
            f"{divider} follows a function that draws random numbers from Python, and may decide "
            "which elements there are, so each process would divide other ones. Draw with "
            f"feedline.random, or move the function after {divider}."
        )
    split = split_orders(nodes)
    has_own_seeds = place.world_size > 1 and not place.can_talk
    if any(
        is_unseeded(stage_roots(each)) or (has_own_seeds and _has_global_seed(each))
        for each in split
    ):
        raise ShapeError(
            f"{divider} follows a split of a random order that each process may draw differently. "
            "Give the shuffle a seed=. If the ranks have formed no process group, also call "
            "random.set_seed only after the shuffle."
        )
    nodes = [node for node in nodes if node not in split]
    drops_sole_seed = in_job and not place.can_talk
    roots, settings = [], {}
    for node in nodes:
        chosen = (*stage_roots(node), *operation_roots(node))
        roots += [root for root in chosen if root.differs_by_process or drops_sole_seed]
        roots += [root for root in python_roots(node) if root.differs_by_process or in_job]
        if _has_global_seed(node) and (drops_sole_seed if stage_roots(node) else in_job):
            settings[node] = {"seeds": seeds.without_global_seed(node.attrs["seeds"])}
    common = {
        root: seeds.Root(seeds.derive(_COMMON_SEED, number))
        for number, root in enumerate(dict.fromkeys(roots))
    }
    changed = [
        node
        for node in nodes
        if node in settings
        or common.keys() & {*stage_roots(node), *operation_roots(node), *python_roots(node)}
    ]
    return _rebuilt(plan, changed, seeds=common, settings=settings, keeps_files=False)


def counted_apart(plan: Node, reader: Hashable) -> Node:
    """`plan`, with a count of epochs that only plans made for an equal `reader` move on.

    So one process can read each share in turn, and get them all from the same order.
    """
    counters = {}
    for counter in deciding_counters(plan):
        twin = copy.copy(counter)
        twin.begun, twin.peeks = 0, None
        counters[counter] = _own_counters.setdefault(counter, {}).setdefault(reader, twin)
    changed = [node for node in deciding(plan) if node.attrs.get("counter") in counters]
    return _rebuilt(plan, changed, seeds={}, counters=counters)


def _rebuilt(plan: Node, changed: Collection[Node], **changes: Any) -> Node:
    if not changed:
        return plan
    from feedline._dataset.resume.reseeding import reseeded  # most runs never need that package

    def is_changed(node: Node) -> bool:
        return node in changed or any(map(is_changed, (*node.inputs, *inner_plans(node))))

    return reseeded(plan, kept={node for node in plan.walk() if not is_changed(node)}, **changes)


def may_overlap(plan: Node) -> bool:
    """Whether its shares overlapped in 0.1.0, which took them from an unseeded order."""
    return any(map(_unseeded_stage, divisions(as_written(plan))))


def as_written(plan: Node) -> Node:
    """`plan` without the changes made here, which is what a state saved by 0.1.0 describes."""
    plan = plan.as_written or plan
    return plan.replace(inputs=tuple(map(as_written, plan.inputs)))


def _after(division: Node, source: Node) -> Node:
    if (share := share_at(division)) is not None:
        source = counted_apart(source, share)
    if source is division.inputs[0]:
        return division
    written = None if context.in_function() else division  # there it may hold traced values
    return division.replace(inputs=(source,), as_written=written)


def _place() -> ranks.Place:
    with suppress(ValueError):  # only `distribute()` needs the launcher's variables to be sound
        return ranks.find_place()
    return ranks.ALONE


def _sharded_first(shard: Node, node: Node, in_job: bool) -> Node | None:
    """`node` with `shard` ahead of its unseeded shuffles, or None if it does not end in one."""
    if node.kind not in (*_SHUFFLES, *ONE_TO_ONE):
        return None
    source = node.inputs[0]
    moved = _sharded_first(shard, source, in_job)
    if moved is None:
        if not (stage_roots(node) and (in_job or is_unseeded(stage_roots(node)))):
            return None
        moved = safely_sharded(shard.replace(inputs=(source,), spec=source.spec, depth=node.depth))
    return node.replace(inputs=(moved,), cardinality=shard.cardinality)


def _differs_by_call(node: Node) -> bool:
    """Whether a function that makes this stage gets another order each time."""
    return bool(node.attrs.get("keyed") or (node.attrs.get("reshuffle") and node.attrs["counter"]))


def split_orders(nodes: list[Node]) -> set[Node]:
    """The fixed random orders of which a part is used, so that another plan may use the rest."""
    # A filter can choose by position only after a zip, such as that of `enumerate`.
    cuts = _beneath(_beneath(nodes, "filter"), "zip")
    cuts |= _beneath([node for node in nodes if _has_end(node)], "take", "skip")
    cached = _beneath(cuts, "cache")
    orders = (node for node in cuts if "seeds" in node.attrs)
    return {node for node in orders if node in cached or not node.attrs["reshuffle"]}


def _beneath(nodes: Iterable[Node], *kinds: str) -> set[Node]:
    return {each for node in nodes if node.kind in kinds for each in node.walk()}


def _has_end(node: Node) -> bool:
    return all(each.cardinality != INFINITE for each in node.inputs)


def _has_global_seed(node: Node) -> bool:
    if not node.attrs.get("seeded") or (node.kind == "global_shuffle" and not stage_roots(node)):
        return False
    return bool(node.attrs["seeds"][0] != seeds.without_global_seed(node.attrs["seeds"])[0])


def _unseeded_stage(plan: Node) -> str | None:
    """What to call a stage that chooses otherwise in each process, if there is one."""
    for node in deciding(plan):
        if is_unseeded(stage_roots(node)):
            return "random choice" if node.kind == "random" else node.kind
        if is_unseeded(operation_roots(node)):
            return "random operation that may decide which elements there are"
    return None
