"""Reads a dataset that must have exactly one element."""

from __future__ import annotations

from typing import Any

from feedline._base import errors
from feedline._dataset.compiled import Compiled
from feedline._dataset.probing import as_array
from feedline._plan.counters import counter_lock
from feedline._values import structure
from feedline._values.tensor import Eager


def read_single_element(compiled: Compiled) -> Any:
    with counter_lock:
        _, watch = compiled.prepare(None)
        iterator = compiled.start(plain=True)
    watch.request()
    watch.end()
    components = iterator.next()
    if components is None or iterator.next() is not None:
        found = "none" if components is None else "more"
        raise errors.InvalidArgumentError(f"Expected a dataset of one element, but it has {found}.")
    return structure.from_components(
        compiled.spec, [Eager.of(as_array(each)) for each in components]
    )
