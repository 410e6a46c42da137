"""Stages that change no element."""

from __future__ import annotations

from typing import Any

from feedline._base.failures import ShapeError
from feedline._base.options import Options
from feedline._plan.node import Node
from feedline._plan.stages.arguments import integer_setting, ordered


def prefetch(source: Node, buffer_size: Any) -> Node:
    size = integer_setting(buffer_size, "buffer_size")
    if isinstance(size, int) and size < -1:
        raise ShapeError(f"buffer_size must be AUTOTUNE or at least 0, not {size}.")
    attrs = {"depth": max(size, 0) if isinstance(size, int) else 0}
    return Node("prefetch", [source], attrs, source.spec, source.cardinality)


def with_options(source: Node, options: Options) -> Node:
    if not isinstance(options, Options):
        raise TypeError(f"with_options takes an Options, not {options!r}.")
    return ordered("options", source, source.cardinality, options=options._frozen_copy())
