"""The stage that reads all elements in a random order, and the two that it is run as."""

from typing import Any

from feedline._plan.counters import EpochCounter
from feedline._plan.fields import Reader, hint, integer_setting, local
from feedline._plan.stage import Handover, Seeded, Stage, Step, seed_settings
from feedline._plan.stages.lookups import describe
from feedline._plan.stages.positions import by_position
from feedline._program import seeds
from feedline._program.program import Program


class GlobalShuffle(Seeded):
    """Its input is a plan from `by_position`."""

    name = "global_shuffle"
    holds_places = reads_by_position = True
    looks_at_values = False

    def length(self) -> int:
        return self.inputs[0].cardinality


class Permutation(Seeded):
    """Gives the positions below its cardinality in a random order."""

    source_counter: EpochCounter | None = hint()

    name = "global_shuffle"

    def settings(self, reader: Reader = "core") -> dict[str, Any]:
        return {**super().settings(reader), "length": self.cardinality}


class Fetch(Step):
    """Gives the elements of `source` at the positions that a `Permutation` gave."""

    source: Stage = local()

    name = "fetch"
    keeps_length = True

    def programs(self) -> list[Program]:
        return [program for stage in self.source.walk() for program in stage.programs()]

    def lower(self, handover: Handover) -> dict[str, Any]:
        return handover.convert({"lookup": describe(self.source)})


def global_shuffle(source: Stage, seed: Any, reshuffle_each_iteration: bool | None) -> Stage:
    source = by_position(source, "global_shuffle", shuffled=True)
    return GlobalShuffle((source,), **order_settings(seed, reshuffle_each_iteration))


def order_settings(seed: Any, reshuffle_each_iteration: bool | None) -> dict[str, Any]:
    """Those of a `Seeded` whose order all ranks must agree on."""
    # The global seed is left out of a given one, since ranks often differ in it.
    pair = seeds.seed_pair(None) if seed is None else (0, _seed_setting(seed))
    return seed_settings(pair, reshuffle_each_iteration)


def _seed_setting(seed: Any) -> Any:
    number = integer_setting(seed, "seed")
    return number % 2**63 if isinstance(number, int) else number
