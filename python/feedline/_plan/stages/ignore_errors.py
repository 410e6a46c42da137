"""The stage that drops bad data."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from feedline._base.failures import ShapeError
from feedline._plan.node import UNKNOWN, Node
from feedline._plan.stages.arguments import integer_setting


def ignore_errors(source: Node, on_loss: Callable[..., Any] | None, max_errors: Any = None) -> Node:
    """The core calls `on_loss` for every loss, in order, from within `next`."""
    if max_errors is not None:
        max_errors = integer_setting(max_errors, "max_errors")
        if isinstance(max_errors, int) and not 0 <= max_errors < 2**63:
            raise ShapeError(f"max_errors must be None or at least 0, not {max_errors}.")
    attrs = {"max_errors": max_errors, "on_loss": on_loss}
    return Node("ignore_errors", [source], attrs, source.spec, UNKNOWN)
