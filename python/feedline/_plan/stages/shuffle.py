"""The stage that draws elements at random from a buffer."""

from typing import Any, Self

from feedline._base.failures import ShapeError
from feedline._plan.fields import IntSetting, Reader, hint, integer_setting, part_of
from feedline._plan.stage import UNKNOWN, Handover, Ordering, Seeded, Stage, seed_settings
from feedline._program import seeds as _seeds


class Shuffle(Seeded, Ordering):
    """Gives TensorFlow's order.

    Attributes:
        early_map: The first half of a later function, which it may run if that shrinks elements.
    """

    buffer_size: IntSetting
    early_map: dict[str, Any] | None = hint(default=None)

    name = "shuffle"
    keeps_length = True
    skips_on_demand = False

    @property
    def runs_in_lanes(self) -> bool:
        # The shares change with each epoch, so only the whole can keep one order.
        return self.reshuffle is True

    def for_lanes(self, count: int) -> Self:
        return self.replace(buffer_size=part_of(self.buffer_size, count))

    def settings(self, reader: Reader = "core") -> dict[str, Any]:
        return {"buffer_size": self.buffer_size, **super().settings(reader)}

    def lower(self, handover: Handover) -> dict[str, Any]:
        return {**super().lower(handover), "length": self.cardinality}


def shuffle(
    source: Stage, buffer_size: Any, seed: Any, reshuffle_each_iteration: bool | None = True
) -> Stage:
    size = integer_setting(buffer_size, "buffer_size")
    if isinstance(size, int) and size < 1 and size != UNKNOWN:
        raise ShapeError(f"buffer_size must be at least 1 or UNKNOWN_CARDINALITY, not {size}.")
    seeds = _seeds.seed_pair(None if seed is None else integer_setting(seed, "seed"))
    return Shuffle((source,), buffer_size=size, **seed_settings(seeds, reshuffle_each_iteration))
