"""Where a plan divides its elements among processes, and what decides who gets which."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from feedline._plan.node import Counter, Node
from feedline._plan.passes import inner_plans, operations_of
from feedline._program.program import find
from feedline._program.seeds import Drawn, Root

# For each stage that divides: its settings for this process's share, and for the number of shares.
SHARE_SETTINGS = {"distribute": ("rank", "world_size"), "shard": ("index", "num_shards")}

# What these give, or how many, depends on the values in their first input.
_LOOK_AT_VALUES = {"filter", "take_while", "unique", "group", "interleave", "unbatch", "choose"}


class Share(NamedTuple):
    """One of several. It is also the note of a plan whose elements a framework will divide."""

    number: int
    total: int


def share_at(node: Node) -> Share | None:
    """The share that this stage takes, if it is one that divides."""
    if isinstance(node.note, Share):
        return node.note
    number, total = (node.attrs.get(name) for name in SHARE_SETTINGS.get(node.kind, ("", "")))
    if not (isinstance(number, int) and isinstance(total, int)):
        return None
    return Share(number, total) if total > 1 or node.kind == "distribute" else None


def divisions(plan: Node) -> dict[Node, Share]:
    """The stages that divide, each with its share."""
    return {node: share for node in plan.walk() if (share := share_at(node)) is not None}


def deciding(plan: Node, values_matter: bool = False) -> Iterator[Node]:
    """The stages that have a part in which elements there are, or in their order.

    A map is one only if a later stage looks at its results.
    """
    inputs = plan.inputs
    if plan.kind == "interleave" and inputs[0].kind == "map":
        # It looks at the data sets that the map makes, but not at their elements.
        makers = inputs[0]
        yield from deciding(makers.inputs[0], True)
        yield makers
        for inner in inner_plans(makers):
            yield from deciding(inner, values_matter)
    else:
        for at, each in enumerate(inputs):
            yield from deciding(each, values_matter or (at == 0 and plan.kind in _LOOK_AT_VALUES))
    if plan.kind != "map" or values_matter:
        yield plan
        for inner in inner_plans(plan):
            yield from deciding(inner, True)


def stage_roots(node: Node) -> list[Root]:
    """The numbers that were drawn for a shuffle, or another stage that chooses at random."""
    return _roots(node.attrs.get("seeds"))


def operation_roots(node: Node) -> list[Root]:
    """Those for the random operations in a stage's traced function."""
    return _roots([each.attrs.get("seed") for each in operations_of(node)])


def python_roots(node: Node) -> list[Root]:
    """Those for a stage's Python functions, which may or may not use them."""
    values = [value for each in operations_of(node) for value in each.attrs.values()]
    return _roots([getattr(getattr(value, "draws", None), "salt", None) for value in values])


def _roots(seeds: Any) -> list[Root]:
    return [seed.root for seed in find(seeds, Drawn)]


def is_unseeded(roots: list[Root]) -> bool:
    return any(root.differs_by_process for root in roots)


def draws_by_key(node: Node) -> bool:
    """Whether it may draw from its element's key, which is another in each pass of the source."""
    return bool(node.attrs.get("keyed")) or any(each.keyed for each in operations_of(node))


def varies_by_epoch(plan: Node) -> bool:
    """Whether its order may be another in the next epoch."""
    return any(node.attrs.get("reshuffle") or draws_by_key(node) for node in deciding(plan))


def deciding_counters(plan: Node) -> list[Counter]:
    """Those of the shuffles and, where a function draws by an element's key, of the sources."""
    nodes = list(deciding(plan))
    # What a cache holds was made in one pass, however many have been begun since.
    cached = {each for node in nodes if node.kind == "cache" for each in node.walk()}
    nodes = [node for node in nodes if node not in cached]
    keys_matter = any(map(draws_by_key, nodes))
    counted = [node for node in nodes if keys_matter or node.attrs.get("reshuffle")]
    return list(find([node.attrs.get("counter") for node in counted], Counter))
