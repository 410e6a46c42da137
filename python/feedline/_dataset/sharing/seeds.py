"""Keeps random choices from setting apart the processes that divide one stream of elements.

Nothing here depends on another process, so it holds whether or not the ranks can talk.
"""

from __future__ import annotations

import os
import weakref
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from feedline._base import ranks
from feedline._base.failures import ShapeError
from feedline._dataset.sharing import workers
from feedline._dataset.sharing.history import history_of, own_counter
from feedline._dataset.sharing.peeks import number_for_share
from feedline._dataset.sharing.shares import (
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
from feedline._plan.stages.mapping import PYTHON_DRAWS
from feedline._program import context, seeds

_COMMON_SEED = 0x5EED
_MOST_IN_A_LOOK = 32


class _CommonRoot(seeds.Root):
    """One that all processes use in place of their own."""


# How divisions have changed fixed orders. That holds for every dataset that is made of one.
_common_roots: weakref.WeakKeyDictionary[seeds.Root, seeds.Root] = weakref.WeakKeyDictionary()
_without_global_seed: weakref.WeakSet[Counter] = weakref.WeakSet()


def safely_sharded(shard: Node) -> Node:
    """A plan that ends in `shard`, changed so that the shards of all processes are disjoint."""
    if isinstance(shard.attrs["num_shards"], int) and shard.attrs["num_shards"] == 1:
        return shard
    source, in_job = shard.inputs[0], own_place().world_size > 1
    if not context.in_function():
        if share_at(shard) and (moved := _shuffled_after(shard, source, in_job)) is not None:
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


def divided_by_hand(stage: Node) -> Node:
    """For a stage that keeps the positions that a rank would choose as its share."""
    source = stage.inputs[0]
    is_whole = own_place().world_size > 1 and not divisions(source)
    if not is_whole or context.in_function() or not _unseeded_stage(source):
        return stage
    common = with_common_seeds(source, stage.kind, in_job=False)
    return stage.replace(inputs=(common,), as_written=stage)


def safely_taken(take: Node) -> Node:
    """A part of a share counts its own epochs, so one rank may read it without getting ahead."""
    count = take.attrs["count"]
    if not (isinstance(count, int) and count >= 0 and any(map(varies_by_epoch, divisions(take)))):
        return take
    # Longer ones count together, since an epoch's number of steps may vary.
    part = counted_apart(take, min(count, _MOST_IN_A_LOOK + 1))
    with counter_lock:
        for own, of_share in zip(deciding_counters(part), deciding_counters(take), strict=True):
            own.begun = max(own.begun, number_for_share(of_share.peeks, of_share.begun))
    return part


def same_in_all_workers(plan: Node) -> Node:
    """For a plan that a `DataLoader`'s workers will divide, and that each may have built itself."""
    if ranks.loader_worker() is None:
        return plan
    counters = (node.attrs.get("counter") for node in deciding(plan) if "seeds" in node.attrs)
    if _unseeded_stage(plan) and any(each and each.process == os.getpid() for each in counters):
        plan = with_common_seeds(plan, "to_torch in a DataLoader's worker", in_job=False)
        workers.count_as_inherited(plan, "to_torch")
    return plan


def with_common_seeds(plan: Node, divider: str, *, in_job: bool) -> Node:
    """`plan`, with one fixed set of seeds in place of those that may differ between processes.

    `in_job`, those include the global seed, since ranks often set their own. It stays where it is
    a stage's sole seed and the ranks can compare it.
    """
    plan = with_fixed_orders(plan)
    nodes, place = list(deciding(plan)), own_place()
    if any(node.note == PYTHON_DRAWS for node in nodes):
        raise ShapeError(
            f"{divider} follows a function that draws random numbers from Python, and may decide "
            "which elements there are, so each process would divide other ones. Draw with "
            f"feedline.random, or move the function after {divider}."
        )
    fixed = _fixed_orders(nodes)
    kept = _orders_in_use(nodes, fixed, divider)
    drops_sole_seed = in_job and not place.can_talk
    numbers = dict.fromkeys(root for node in nodes for root in _roots(node))
    common = {root: _CommonRoot(seeds.derive(_COMMON_SEED, at)) for at, root in enumerate(numbers)}
    roots, without_global = {}, []
    for node in (node for node in nodes if node not in kept):
        chosen = (*stage_roots(node), *operation_roots(node))
        own = [root for root in chosen if root.differs_by_process or drops_sole_seed]
        own += [root for root in python_roots(node) if root.differs_by_process or in_job]
        changes = {root: common[root] for root in own if not isinstance(root, _CommonRoot)}
        roots.update(changes)
        if node in fixed:
            _common_roots.update(changes)
        if _has_global_seed(node) and (drops_sole_seed if stage_roots(node) else in_job):
            without_global.append(node)
            if node in fixed and node.attrs["counter"]:
                _without_global_seed.add(node.attrs["counter"])
    return _with_seeds(plan, nodes, roots, without_global)


def with_fixed_orders(plan: Node) -> Node:
    """`plan`, with the seeds that its fixed orders got when another view of them was divided."""
    if not (_common_roots or _without_global_seed):
        return plan
    nodes = list(deciding(plan, values_matter=True))
    seeded = filter(_has_global_seed, nodes)
    without_global = [node for node in seeded if node.attrs["counter"] in _without_global_seed]
    changed = _with_seeds(plan, nodes, _common_roots, without_global)
    if changed is plan or context.in_function():
        return changed
    return changed.replace(as_written=plan.as_written or plan)


def has_common_seed(node: Node) -> bool:
    return any(isinstance(root, _CommonRoot) for root in stage_roots(node))


def _fixed_orders(nodes: list[Node]) -> dict[Node, Counter]:
    """The stages that choose once, each with the counter of the stage that keeps the choice."""
    fixed = {}
    for node in reversed(nodes):
        if (counter := node.attrs.get("counter")) is not None:
            if node.kind == "cache":
                fixed.update(dict.fromkeys(deciding(node, values_matter=True), counter))
            elif "seeds" in node.attrs and not node.attrs["reshuffle"]:
                fixed[node] = counter
    return fixed


def _orders_in_use(nodes: list[Node], fixed: dict[Node, Counter], divider: str) -> set[Node]:
    """Those that must keep their seeds, since elements were or will be chosen by them elsewhere."""
    place, split, kept = own_place(), split_orders(nodes), set()
    for node in (node for node in nodes if node in fixed):
        is_inherited = fixed[node].process != os.getpid()
        is_read = is_inherited or history_of(fixed[node]).is_read
        if node.kind == "random" and node not in split and fixed[node] is node.attrs["counter"]:
            is_read = False  # a mixture is fixed by default, and not in order to split it
        is_own = is_unseeded([*stage_roots(node), *operation_roots(node)])
        # Another program can repeat a seeded split.
        if not (is_read or (node in split and not is_own)):
            continue
        kept.add(node)
        if place.world_size == 1:
            is_own = is_own and not is_inherited
        elif not place.can_talk:
            is_own = is_own or _has_global_seed(node)
        if is_own:
            raise ShapeError(
                f"{divider} follows a fixed random order that each process may draw differently, "
                "and that has been read or split. Give the shuffle a seed=. If the ranks have "
                "formed no process group, also call random.set_seed only after the shuffle."
            )
    return kept


def _roots(node: Node) -> list[seeds.Root]:
    return [*stage_roots(node), *operation_roots(node), *python_roots(node)]


def _with_seeds(
    plan: Node,
    nodes: list[Node],
    roots: Mapping[seeds.Root, seeds.Root],
    without_global: list[Node],
) -> Node:
    settings = {
        node: {"seeds": seeds.without_global_seed(node.attrs["seeds"])} for node in without_global
    }
    changed = [node for node in nodes if node in settings or any(r in roots for r in _roots(node))]
    return _rebuilt(plan, changed, seeds=roots, settings=settings)


def counted_apart(plan: Node, reader: Hashable) -> Node:
    """`plan`, with a count of epochs that only plans made for an equal `reader` move on.

    So one process can read each share in turn, and get them all from the same order.
    """
    counters = {counter: own_counter(counter, reader) for counter in deciding_counters(plan)}
    changed = [node for node in deciding(plan) if node.attrs.get("counter") in counters]
    return _rebuilt(plan, changed, seeds={}, counters=counters)


def _rebuilt(plan: Node, changed: Collection[Node], **changes: Any) -> Node:
    if not changed:
        return plan
    from feedline._dataset.resume.reseeding import reseeded  # most runs never need that package

    def is_changed(node: Node) -> bool:
        return node in changed or any(map(is_changed, (*node.inputs, *inner_plans(node))))

    kept = {node for node in plan.walk() if not is_changed(node)}
    return reseeded(plan, kept=kept, is_restored=False, **changes)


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
        if any(map(has_common_seed, deciding(source))):
            workers.count_as_inherited(source, str(share.total))
    if source is division.inputs[0]:
        return division
    written = None if context.in_function() else division  # there it may hold traced values
    return division.replace(inputs=(source,), as_written=written)


def own_place() -> ranks.Place:
    with suppress(ValueError):  # only `distribute()` needs the launcher's variables to be sound
        return ranks.find_place()
    return ranks.ALONE


def _shuffled_after(shard: Node, node: Node, in_job: bool) -> Node | None:
    """`shard`, followed by the unseeded shuffle that `node` ends in. None if it ends otherwise.

    A common seed chooses the members, and the process's own seed their order. So a program that
    builds its dataset anew for each epoch still gets a new order.
    """
    if node.kind in ONE_TO_ONE:
        moved = _shuffled_after(shard, node.inputs[0], in_job)
        return moved and node.replace(inputs=(moved,), cardinality=shard.cardinality)
    roots = stage_roots(node)
    is_own = roots and (in_job or is_unseeded(roots))
    if not (node.kind == "shuffle" and node.attrs["reshuffle"] and is_own):
        return None
    source = node.inputs[0]
    # Nobody asked list_files for a random choice. Its shards hold however ranks count epochs.
    if getattr(source, "listing", None) is None:
        source = node.with_attrs(seeds=(seeds.fresh_seed(), seeds.fresh_seed()), seeded=False)
        if (size := node.attrs["buffer_size"]) > 0:
            node = node.with_attrs(buffer_size=-(-size // shard.attrs["num_shards"]))
    shard = shard.replace(inputs=(source,), spec=source.spec, depth=node.depth)
    shard = _after(shard, with_common_seeds(source, "shard", in_job=in_job))
    return node.replace(inputs=(shard,), cardinality=shard.cardinality)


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
