"""Stages that keep elements by their position."""

from __future__ import annotations

from typing import Any

from feedline._base.failures import ShapeError
from feedline._plan.node import INFINITE, UNKNOWN, Node
from feedline._plan.stages.arguments import integer_setting, ordered


def take(source: Node, count: Any) -> Node:
    count = integer_setting(count, "count")
    length = source.cardinality
    if not isinstance(count, int):
        length = UNKNOWN
    elif count >= 0 and length != UNKNOWN:
        length = count if length == INFINITE else min(count, length)
    return ordered("take", source, length, count=count)


def skip(source: Node, count: Any) -> Node:
    count = integer_setting(count, "count")
    length = source.cardinality
    if not isinstance(count, int):
        length = UNKNOWN
    elif length >= 0:
        length = 0 if count < 0 else max(0, length - count)
    return ordered("skip", source, length, count=count)


def shard(source: Node, num_shards: Any, index: Any) -> Node:
    shards, index = integer_setting(num_shards, "num_shards"), integer_setting(index, "index")
    length = source.cardinality
    if isinstance(shards, int) and isinstance(index, int):
        if not 0 <= index < shards:
            raise ShapeError(f"shard needs 0 <= index < num_shards, not {index} of {shards}.")
        length = length if length < 0 else len(range(index, length, shards))
    else:
        length = UNKNOWN
    return ordered("shard", source, length, num_shards=shards, index=index)
