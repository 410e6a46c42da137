"""The stage that checks a declared length."""

from __future__ import annotations

from typing import Any

from feedline._base.failures import ShapeError
from feedline._plan.node import INFINITE, Node
from feedline._plan.stages.arguments import integer_setting, ordered


def expected_length(expected_cardinality: Any) -> Any:
    count = integer_setting(expected_cardinality, "expected_cardinality")
    if isinstance(count, int) and count < INFINITE:
        raise ShapeError(f"Expected a length or INFINITE_CARDINALITY, but got {count}.")
    return count


def with_length(source: Node, count: Any, subject: Any, advice: str) -> Node:
    """A pass that finds another length raises an error that names `subject`."""
    length = count if isinstance(count, int) else source.cardinality
    return ordered(
        "assert_cardinality", source, length, count=count, subject=subject, advice=advice
    )
