"""The stage that takes an element from each of several inputs."""

from __future__ import annotations

from typing import Any

from feedline._base import nest
from feedline._plan.node import INFINITE, UNKNOWN, Node
from feedline._plan.stages.nested import nodes_of


def zipped(plans: Any) -> Node:
    """`plans` is a nest, and the elements are nested alike."""
    inputs = nest.flatten(plans)
    lengths = {each.cardinality for each in inputs}
    length = UNKNOWN if UNKNOWN in lengths else min(lengths - {INFINITE}, default=INFINITE)
    spec = nest.pack_sequence_as(plans, [each.spec for each in inputs])
    return Node("zip", inputs, {}, spec, length, barren=any(each.barren for each in inputs))


def zip_arguments(args: tuple[Any, ...], datasets: Any) -> Any:
    """The nest of plans that the arguments of `Dataset.zip` stand for."""
    if bool(args) == (datasets is not None):
        raise TypeError("zip takes its data sets as arguments or as `datasets`: one of the two.")
    if args:
        datasets = args[0] if len(args) == 1 else args
    if isinstance(datasets, list):
        raise TypeError("zip takes a tuple of data sets, not a list.")
    return nest.pack_sequence_as(datasets, nodes_of(nest.flatten(datasets), "zip"))
