"""Keeps random choices from setting apart the processes that divide one stream of elements.

Nothing here depends on another process, so it holds whether or not the ranks can talk.
"""

from __future__ import annotations

from contextlib import suppress

from feedline import _ranks, _seeds
from feedline._failures import ShapeError
from feedline._plan.node import Node
from feedline._plan.positions import ONE_TO_ONE
from feedline._sharing.shares import (
    deciding,
    is_unseeded,
    operation_roots,
    python_roots,
    share_at,
    stage_roots,
)
from feedline._trace import context

_SHUFFLES = ("shuffle", "global_shuffle")
_COMMON_SEED = 0x5EED


def safely_sharded(shard: Node) -> Node:
    """A plan that ends in `shard`, changed so that the shards of all processes are disjoint."""
    if isinstance(shard.attrs["num_shards"], int) and shard.attrs["num_shards"] == 1:
        return shard
    source, place = shard.inputs[0], _place()
    if share_at(shard) and not context.in_function():
        # Sharding first is right whatever the processes draw, and however they count epochs.
        moved = _sharded_first(shard, source, place.world_size > 1)
        if moved is not None:
            return moved.replace(depth=shard.depth, as_written=shard)
    return _after(shard, with_common_seeds(source, "shard", in_job=place.world_size > 1))


def safely_distributed(distribute: Node) -> Node:
    """The same for `distribute`, which refuses what has no seed at all."""
    source = distribute.inputs[0]
    if (unseeded := _unseeded_stage(source)) is not None:
        raise ShapeError(
            f"distribute follows an unseeded {unseeded}, so each rank would see another order, "
            "and records would be lost and repeated. Give it the same seed on every rank, "
            "itself or with random.set_seed (list_files shuffles by default), or move it after "
            "distribute."
        )
    if distribute.attrs["world_size"] == 1:
        return distribute
    return _after(distribute, with_common_seeds(source, "distribute", in_job=True))


def with_common_seeds(plan: Node, divider: str, *, in_job: bool) -> Node:
    """`plan`, with one fixed set of seeds in place of those that may differ between processes.

    `in_job`, those include the global seed, since ranks often set their own. It stays only where
    it is a stage's sole seed and the ranks can compare it, and in a plan that may be one part of
    a split, which must go on matching the other parts.
    """
    nodes = list(deciding(plan))
    chosen = [root for node in nodes for root in (*stage_roots(node), *operation_roots(node))]
    for_python = [root for node in nodes for root in python_roots(node)]
    if not (chosen or for_python or any("seeds" in node.attrs for node in nodes)):
        return plan
    split = _split_orders(nodes)
    if any(is_unseeded(stage_roots(each)) and not each.attrs["reshuffle"] for each in split):
        raise ShapeError(
            f"{divider} follows a split of an unseeded shuffle, so each process would split the "
            "data in another way. Give the shuffle a seed."
        )
    drops_global = in_job and not split
    drops_sole_seed = drops_global and _place().is_silent
    roots = [root for root in chosen if root.differs_by_process or drops_sole_seed]
    roots += [root for root in for_python if root.differs_by_process or drops_global]
    common = {
        root: _seeds.Root(_seeds.derive(_COMMON_SEED, number))
        for number, root in enumerate(dict.fromkeys(roots))
    }
    settings = {
        node: {"seeds": _seeds.without_global_seed(node.attrs["seeds"])}
        for node in nodes
        if _has_global_seed(node) and (drops_sole_seed if stage_roots(node) else drops_global)
    }
    if not (common or settings):
        return plan
    from feedline._resume.reseeding import reseeded  # most runs never need that package

    return reseeded(plan, common, settings)


def as_written(plan: Node) -> Node:
    """`plan` without the changes made here, which is what a state saved by 0.1.0 describes."""
    plan = plan.as_written or plan
    return plan.replace(inputs=tuple(map(as_written, plan.inputs)))


def _after(division: Node, source: Node) -> Node:
    if source is division.inputs[0]:
        return division
    return division.replace(inputs=(source,), as_written=division)


def _place() -> _ranks.Place:
    with suppress(ValueError):  # only `distribute()` needs the launcher's variables to be sound
        return _ranks.find_place()
    return _ranks.ALONE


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


def _split_orders(nodes: list[Node]) -> list[Node]:
    """The random stages of which only a part is used, so that another plan may use the rest."""
    return [
        each
        for node in nodes
        if node.kind in ("take", "skip", "filter")
        for each in node.walk()
        if "seeds" in each.attrs and not (node.kind == "filter" and each.attrs["reshuffle"])
    ]


def _has_global_seed(node: Node) -> bool:
    if not node.attrs.get("seeded") or (node.kind == "global_shuffle" and not stage_roots(node)):
        return False
    return bool(node.attrs["seeds"][0] != _seeds.without_global_seed(node.attrs["seeds"])[0])


def _unseeded_stage(plan: Node) -> str | None:
    """What to call a stage that chooses otherwise in each process, if there is one."""
    for node in deciding(plan):
        if is_unseeded(stage_roots(node)):
            return "random choice" if node.kind == "random" else node.kind
        if is_unseeded(operation_roots(node)):
            return "random operation that may decide which elements there are"
    return None
