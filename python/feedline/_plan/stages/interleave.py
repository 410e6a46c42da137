"""The stage that makes a dataset of each element, and takes turns among them."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from feedline._base.failures import DTypeError, ShapeError
from feedline._plan.fields import AUTOTUNE, IntSetting, integer_setting, local, part_of
from feedline._plan.stage import Need, Stage
from feedline._plan.stages.mapping import Map, function_stage
from feedline._plan.stages.nested import DatasetBase, DatasetSpec, dataset_of
from feedline._values.tensor import Tensor

# TensorFlow's default follows the number of cores, which makes the order depend on the machine.
DEFAULT_CYCLE_LENGTH = 16


class Interleave(Stage):
    """Takes turns among the datasets that are its input's elements.

    Attributes:
        sequential: If it only reads files side by side, the plan that reads them in turn.
        replacement: Gives the same elements as a plan from `by_position`, if its maker can. It
            takes what needs that plan, and whether any order will do.
        as_files: Gives a plan of the same elements in any order, whose source reads all the files.
            It takes what needs that plan.
    """

    cycle_length: IntSetting
    block_length: IntSetting
    sequential: Stage | None = local(default=None)
    replacement: Callable[[str, bool], Stage] | None = local(default=None)
    as_files: Callable[[str], Stage] | None = local(default=None)

    name = "interleave"
    passes_encoded = True

    def element_spec(self) -> Any:
        spec = self.inputs[0].spec
        return spec.element_spec if isinstance(spec, DatasetSpec) else ()

    @property
    def runs_in_lanes(self) -> bool:
        # Of datasets without end, only the first `cycle_length` are ever read.
        return not any(inner.never_ends for inner in self.inputs[0].inner_plans())

    def for_lanes(self, count: int) -> Self:
        return self.replace(cycle_length=part_of(self.cycle_length, count))

    def input_needs(self, need: dict[int, Need]) -> Sequence[Need]:
        return [{0: need}]


def interleave(
    source: Stage,
    map_func: Callable[..., Any],
    cycle_length: Any = None,
    block_length: Any = None,
    num_parallel_calls: Any = None,
) -> Stage:
    cycle = AUTOTUNE if cycle_length is None else integer_setting(cycle_length, "cycle_length")
    if isinstance(cycle, int) and cycle == AUTOTUNE:
        cycle = DEFAULT_CYCLE_LENGTH
    block = 1 if block_length is None else integer_setting(block_length, "block_length")
    if any(isinstance(length, int) and length < 1 for length in (cycle, block)):
        raise ShapeError(f"cycle_length and block_length must be at least 1: {cycle}, {block}.")
    makers = function_stage(Map, source, map_func, _as_dataset, num_parallel_calls)
    return Interleave((makers,), cycle_length=cycle, block_length=block)


def _as_dataset(returned: Any, arguments: Sequence[Tensor]) -> Any:
    if isinstance(returned, Stage):
        return dataset_of(returned)
    if not isinstance(returned, DatasetBase):
        raise DTypeError(f"The function must return a Dataset, not {returned!r}.")
    return returned
