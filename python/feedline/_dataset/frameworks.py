"""Hands a dataset to a training framework."""

from __future__ import annotations

import importlib.util
import operator
import sys


def require(package: str, method: str) -> None:
    if sys.modules.get(package) is None and importlib.util.find_spec(package) is None:
        raise ModuleNotFoundError(f"{method} needs {package}: pip install {package}", name=package)


def prefetch_depth(prefetch: int) -> int:
    if operator.index(prefetch) < 0:
        raise ValueError(f"prefetch must be at least 0, not {prefetch}.")
    return operator.index(prefetch)
