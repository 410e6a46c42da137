"""The stage that joins strings into blocks, for writing."""

from __future__ import annotations

from typing import Any

from feedline._plan.node import Node


def join_bytes(source: Node, block_bytes: int, spec: Any) -> Node:
    return Node("join_bytes", [source], {"bytes": block_bytes}, spec)
