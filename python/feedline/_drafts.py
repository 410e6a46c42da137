"""The hidden names that files have while they are written. No glob or folder gives them as data."""

from __future__ import annotations

PREFIX = ".feedline-"


def is_draft(name: str) -> bool:
    """Whether a file of this name, without its folder, belongs to a write that has not finished."""
    return name.startswith(PREFIX)
