"""Sources of numbers."""

from typing import Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops.casts import cast
from feedline._plan.fields import IntSetting, flag_setting, integer_setting
from feedline._plan.stage import INFINITE, UNKNOWN, Seeded, Source, Stage, seed_settings
from feedline._plan.stages.mapping import mapped
from feedline._plan.stages.scan import scan
from feedline._program import context, seeds as _seeds
from feedline._values.convert import convert
from feedline._values.spec import TensorSpec

LARGEST = 2**63 - 1


class _Numbers(Source):
    """Gives int64 scalars."""

    gives_data = False

    def element_spec(self) -> Any:
        return TensorSpec((), dtypes.int64)


class Range(_Numbers):
    """Without `stop`, it counts for ever."""

    start: IntSetting
    stop: IntSetting | None
    step: IntSetting

    name = "range"
    has_positions = True

    def length(self) -> int:
        match self.start, self.stop, self.step:
            case _, None, _:
                return INFINITE
            case int(start), int(stop), int(step):
                count = min(max(0, -((start - stop) // step)), LARGEST)
                return INFINITE if stop == LARGEST else count
        return UNKNOWN


class Random(Seeded, _Numbers):
    """Random words of 32 bits."""

    name = "random"

    def length(self) -> int:
        return INFINITE

    @property
    def runs_in_lanes(self) -> bool:
        return True


def number_range(*args: Any, **kwargs: Any) -> Stage:
    dtype = kwargs.pop("output_type", dtypes.int64)
    if unknown := kwargs.keys() - {"name"}:
        raise TypeError(f"range takes the keywords output_type and name, not {sorted(unknown)}.")
    if not 1 <= len(args) <= 3:
        raise ValueError(f"range takes 1 to 3 arguments, not {len(args)}.")
    given = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
    start, stop, step = (_int64_setting(each, "An argument of range") for each in given)
    if isinstance(step, int) and step == 0:
        raise ShapeError("The step of a range must not be 0.")
    return _as(Range(start=start, stop=stop, step=step), dtype)


def counter(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64) -> Stage:
    dtype = dtypes.as_dtype(dtype)
    if not dtype.is_integer:
        increment = convert(step, dtype)
        return scan(counter(), convert(start, dtype), lambda n, _: (n + increment, n), fold=False)
    start, step = _int64_setting(start, "start"), _int64_setting(step, "step")
    return _as(Range(start=start, stop=None, step=step), dtype)


def random_numbers(seed: Any, rerandomize_each_iteration: Any) -> Stage:
    seeds = _seeds.seed_pair(None if seed is None else integer_setting(seed, "seed"))
    keyed = seeds is None and context.in_function()  # each element's are its own
    return Random(**seed_settings(seeds, keyed or flag_setting(rerandomize_each_iteration)))


def _int64_setting(value: Any, name: str) -> Any:
    # Counts are often written as 1e6.
    whole = isinstance(value, float) and value.is_integer()
    number = integer_setting(int(value) if whole else value, name)
    if isinstance(number, int) and not -LARGEST - 1 <= number <= LARGEST:
        raise ShapeError(f"{name} must fit an int64, but is {number}.")
    return number


def _as(numbers: Range, dtype: Any) -> Stage:
    dtype = dtypes.as_dtype(dtype)
    if dtype is dtypes.int64:
        return numbers
    return mapped(numbers, lambda number: cast(number, dtype))
