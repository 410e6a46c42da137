"""What families of stages have in common."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias

from feedline._plan.counters import EpochCounter, new_counter
from feedline._plan.fields import hint, local, setting
from feedline._plan.handover import Handover
from feedline._plan.stage import Parameter, Stage
from feedline._values.tensor import Tensor

# In a function, a setting may be a tensor. It becomes a parameter when the function returns.
IntSetting: TypeAlias = int | Tensor | Parameter
FlagSetting: TypeAlias = bool | Tensor | Parameter


class Source(Stage):
    """A stage without inputs. Its elements' keys, and so their random values, follow its epoch."""

    counter: EpochCounter | None = hint(default_factory=new_counter)

    # Its elements are data that those of another input of a zip could belong to.
    gives_data: ClassVar[bool] = True


class Ordering(Stage):
    """A stage that only chooses and orders its input's elements, without looking at them."""

    only_orders = keeps_columns = passes_encoded = skips_on_demand = True
    looks_at_values = False

    @property
    def forwards_skips(self) -> bool:
        return True


class Seeded(Stage):
    """A stage that chooses at random.

    Attributes:
        seeded: The user gave a seed, or had set the global one.
        keyed: It was made in a function, and draws from the key of that function's element.
        reshuffle: It chooses otherwise in each epoch.
    """

    seeds: Sequence[IntSetting] = setting(shown=False)
    seeded: bool = setting(shown=False, in_state=False)
    keyed: FlagSetting = setting(shown=False, in_state=False)
    reshuffle: FlagSetting
    counter: EpochCounter | None = hint(default_factory=new_counter)

    def lower(self, handover: Handover) -> dict[str, Any]:
        attrs = super().lower(handover)
        if self.counter is not None and not handover.counts_epochs:
            attrs["keyed"] = attrs["reshuffle"]
        return attrs


class Step(Stage):
    """A stage that the core runs as part of a `Work`.

    Attributes:
        names: Those of the user's functions in it.
        parallel_calls: How many calls with effects may run at once. 0 is any number, and None one.
        read_ahead: How many elements the user asked to keep ready.
        skippable: It need not run for elements that are passed over, even if it has effects.
        stacked: The batch that follows stacks all of its results.
    """

    names: Sequence[str] = local(default=())
    parallel_calls: int | None = local(default=None)
    read_ahead: int = local(default=0)
    skippable: bool = setting(default=False, shown=False)
    stacked: bool = hint(default=False)

    skips_on_demand = passes_encoded = True

    @property
    def is_light(self) -> bool:
        """Whether it is less work than handing it to another thread."""
        return False

    @property
    def title(self) -> str:
        return f"{self.name}({', '.join(self.names)})"
