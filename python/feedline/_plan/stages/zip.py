"""The stage that takes an element from each of several inputs."""

import operator
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise
from typing import Any

from feedline._base import nest
from feedline._plan.counters import EpochCounter
from feedline._plan.fields import hint, setting
from feedline._plan.stage import INFINITE, UNKNOWN, Handover, Need, Stage, within
from feedline._plan.stages.nested import plans_of
from feedline._values.spec import TensorType


class Zip(Stage):
    """Gives its inputs' columns side by side.

    Attributes:
        in_line: If there is a list, all inputs begin the same epochs, and so do the counters in
            each of its groups.
        same_key: Its inputs share a shuffle that draws from a key, so they get the same one.
        pairs_data: Several inputs give data, which a lost record would put out of step.
        skip_order: An order in which the inputs can pass over elements, if there is one.
    """

    in_line: Sequence[Sequence[EpochCounter]] | None = setting(
        default=None, shown=False, in_state=False
    )
    same_key: bool = setting(default=False, shown=False, in_state=False)
    pairs_data: bool = hint(default=False)
    skip_order: list[int] | None = hint(default=None)

    name = "zip"
    in_step = holds_places = passes_encoded = skips_on_demand = True

    def length(self) -> int:
        lengths = {each.cardinality for each in self.inputs}
        return UNKNOWN if UNKNOWN in lengths else min(lengths - {INFINITE}, default=INFINITE)

    def column_types(self) -> list[TensorType]:
        return [column for each in self.inputs for column in each.column_types()]

    def input_needs(self, need: dict[int, Need]) -> Sequence[Need]:
        ends = accumulate((len(each.column_types()) for each in self.inputs), initial=0)
        return [within(need, start, end) for start, end in pairwise(ends)]

    @property
    def inputs_compete(self) -> bool:
        return self.in_line is None

    def epochs_begun(self, *, whole: bool) -> Counter[EpochCounter]:
        combine = operator.add if self.inputs_compete else operator.or_
        return reduce(combine, (each.epochs_begun(whole=whole) for each in self.inputs))

    def lower(self, handover: Handover) -> dict[str, Any]:
        same_key = self.same_key or not (self.inputs_compete or handover.counts_epochs)
        return {**super().lower(handover), "same_key": same_key}


def zipped(plans: Any) -> Stage:
    """`plans` is a nest, and the elements are nested alike."""
    inputs = nest.flatten(plans)
    return Zip(tuple(inputs), spec=nest.pack_sequence_as(plans, [each.spec for each in inputs]))


def zip_arguments(args: tuple[Any, ...], datasets: Any) -> Any:
    """The nest of plans that the arguments of `Dataset.zip` stand for."""
    if bool(args) == (datasets is not None):
        raise TypeError("zip takes its datasets as arguments or as `datasets`: one of the two.")
    if args:
        datasets = args[0] if len(args) == 1 else args
    if isinstance(datasets, list):
        raise TypeError("zip takes a tuple of datasets, not a list.")
    return nest.pack_sequence_as(datasets, plans_of(nest.flatten(datasets), "zip"))
