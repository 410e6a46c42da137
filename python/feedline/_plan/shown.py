"""A stage's settings as text."""

from __future__ import annotations

import os
from typing import Any

from feedline._base.urls import shown
from feedline._plan.stage import Parameter, Stage
from feedline._values.tensor import Eager


def shown_settings(stage: Stage) -> str:
    """Those that are numbers, words or tensors."""
    listed = stage.settings("explain").items()
    return ", ".join(f"{name}={shown_value(value)}" for name, value in listed if _is_plain(value))


def _is_plain(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(map(_is_plain, value))
    return isinstance(value, (int, float, Eager, Parameter)) or (
        isinstance(value, str) and value != ""
    )


def shown_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(shown_value, value))}]"
    if isinstance(value, Parameter):
        return "<from the element>"
    if not isinstance(value, Eager):
        return repr(value)
    if value.shape.num_elements() != 1 or not hasattr(value._array, "item"):
        return f"<{value.dtype.name} {value.shape.as_list()}>"
    item = value._array.item()
    return repr(shown(os.fsdecode(item)) if isinstance(item, bytes) else item)
