"""The stage that gives its inputs one after another."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from feedline._base.failures import DTypeError
from feedline._plan.counters import EpochCounter
from feedline._plan.stage import INFINITE, UNKNOWN, Need, Stage
from feedline._plan.stages.mixing import equally_ragged
from feedline._values import structure


class Mixture(Stage):
    """A stage that takes each element, as it is, from one of several inputs."""

    passes_encoded = True

    @property
    def sources(self) -> Sequence[Stage]:
        """The inputs whose elements it gives."""
        return self.inputs

    def element_spec(self) -> Any:
        specs = [each.spec for each in self.sources if not each.only_fails] or [()]
        try:
            return structure.mixed_specs(*specs)
        except (TypeError, ValueError) as error:
            raise DTypeError(f"The datasets' elements differ in more than shape. {error}") from None

    def inputs_only_fail(self) -> bool:
        return all(each.only_fails for each in self.sources)


class Concatenate(Mixture):
    """Gives all of one input, and then all of the next."""

    name = "concatenate"
    starts_inputs_later = skips_on_demand = True
    inputs_compete = looks_at_values = False

    def length(self) -> int:
        lengths = [each.cardinality for each in self.inputs]
        return INFINITE if INFINITE in lengths else UNKNOWN if UNKNOWN in lengths else sum(lengths)

    @property
    def never_ends(self) -> bool:
        return any(each.never_ends for each in self.inputs)

    @property
    def runs_in_lanes(self) -> bool:
        return True

    def input_needs(self, need: dict[int, Need]) -> Sequence[Need]:
        return [need] * len(self.inputs)

    def epochs_begun(self, *, whole: bool) -> Counter[EpochCounter]:
        return (
            super().epochs_begun(whole=True) if whole else self.inputs[0].epochs_begun(whole=False)
        )


def concatenate(first: Stage, second: Stage) -> Stage:
    first, second = equally_ragged([first, second])
    both = Concatenate((first, second))
    if not isinstance(first, Concatenate):
        return both
    # A long chain of these stays one stage deep.
    return Concatenate((*first.inputs, second), spec=both.spec, cardinality=both.cardinality)
