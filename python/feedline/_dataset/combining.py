"""Data sets that are made of several others."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from feedline._base import nest
from feedline._base.failures import DTypeError
from feedline._dataset.base import DatasetBase, dataset_of
from feedline._dataset.numbers import LARGEST, Numbers
from feedline._dataset.views import zip_attrs
from feedline._plan.node import INFINITE, UNKNOWN, Node
from feedline._values import structure

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset


class Combining(DatasetBase):
    @staticmethod
    def zip(*args: Any, datasets: Any = None, name: str | None = None) -> Dataset:
        """An element from each data set at a time, nested as they are, until the shortest ends.

        Give the data sets as arguments, or as one nest of tuples and dicts. Inputs that are made
        of one shuffled dataset have the same order, so their elements line up.
        """
        if bool(args) == (datasets is not None):
            raise TypeError(
                "zip takes its data sets as arguments or as `datasets`: one of the two."
            )
        if args:
            datasets = args[0] if len(args) == 1 else args
        if isinstance(datasets, list):
            raise TypeError("zip takes a tuple of data sets, not a list.")
        inputs = nodes_of(nest.flatten(datasets), "zip")
        lengths = {each.cardinality for each in inputs}
        length = UNKNOWN if UNKNOWN in lengths else min(lengths - {INFINITE}, default=INFINITE)
        spec = nest.pack_sequence_as(datasets, [each.spec for each in inputs])
        barren = any(each.barren for each in inputs)
        return dataset_of(Node("zip", inputs, zip_attrs(inputs), spec, length, barren=barren))

    def enumerate(self, start: Any = 0, name: str | None = None) -> Dataset:
        """Pairs of an int64 that counts from `start`, and an element."""
        return Combining.zip(Numbers.range(start, LARGEST), self)

    def concatenate(self, dataset: Any, name: str | None = None) -> Dataset:
        """These elements, and then those of `dataset`, which may differ only in their shapes."""
        first, second = nodes_of([self, dataset], "concatenate")
        lengths = first.cardinality, second.cardinality
        length = (
            INFINITE if INFINITE in lengths else UNKNOWN if UNKNOWN in lengths else sum(lengths)
        )
        # A long chain of these stays one stage deep.
        inputs = [*first.inputs, second] if first.kind == "concatenate" else [first, second]
        spec, barren = common_spec([first, second]), first.barren and second.barren
        return dataset_of(Node("concatenate", inputs, {}, spec, length, barren=barren))


def nodes_of(datasets: list[Any], user: str) -> list[Node]:
    if not datasets:
        raise DTypeError(f"{user} needs at least one data set.")
    for each in datasets:
        if not isinstance(each, DatasetBase):
            raise DTypeError(f"{user} takes data sets, not {each!r}.")
    return [each._node for each in datasets]


def common_spec(nodes: list[Node]) -> Any:
    """The spec that fits the elements of them all."""
    specs = [each.spec for each in nodes if not each.barren] or [()]
    try:
        return structure.common_specs(*specs)
    except (TypeError, ValueError) as error:
        raise DTypeError(f"The data sets' elements differ in more than shape. {error}") from None
