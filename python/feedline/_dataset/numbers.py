"""Data sets of numbers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._dataset.base import DatasetBase, dataset_of, flag_setting, integer_setting
from feedline._dataset.seeding import seed_attrs
from feedline._ops.casts import cast
from feedline._plan.node import INFINITE, UNKNOWN, Node, new_counter
from feedline._program import context, seeds as _seeds
from feedline._values.convert import convert
from feedline._values.spec import TensorSpec

if TYPE_CHECKING:
    from feedline._dataset.dataset import Dataset

LARGEST = 2**63 - 1
_NUMBER = TensorSpec((), dtypes.int64)


class Numbers(DatasetBase):
    @staticmethod
    def range(*args: Any, **kwargs: Any) -> Dataset:
        """The numbers of Python's `range(*args)`, as int64 or as the keyword `output_type` says."""
        dtype = kwargs.pop("output_type", dtypes.int64)
        if unknown := kwargs.keys() - {"name"}:
            raise TypeError(
                f"range takes the keywords output_type and name, not {sorted(unknown)}."
            )
        if not 1 <= len(args) <= 3:
            raise ValueError(f"range takes 1 to 3 arguments, not {len(args)}.")
        given = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        start, stop, step = (_int64_setting(each, "An argument of range") for each in given)
        if isinstance(step, int) and step == 0:
            raise ShapeError("The step of a range must not be 0.")
        length = UNKNOWN
        if all(isinstance(each, int) for each in (start, stop, step)):
            length = (
                INFINITE if stop == LARGEST else min(max(0, -((start - stop) // step)), LARGEST)
            )
        return _counting({"start": start, "stop": stop, "step": step}, length, dtype)

    @staticmethod
    def counter(
        start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64, name: str | None = None
    ) -> Dataset:
        """Counts from `start` by `step`, without end."""
        dtype = dtypes.as_dtype(dtype)
        if not dtype.is_integer:
            increment = convert(step, dtype)
            return Numbers.counter().scan(convert(start, dtype), lambda n, _: (n + increment, n))
        attrs = {"start": _int64_setting(start, "start"), "step": _int64_setting(step, "step")}
        return _counting(attrs, INFINITE, dtype)

    @staticmethod
    def random(
        seed: Any = None, rerandomize_each_iteration: Any = None, name: str | None = None
    ) -> Dataset:
        """Random int64 scalars from 0 to 2**32 - 1, without end. Seeded, they are TensorFlow's.

        Every pass gives the same numbers, unless `rerandomize_each_iteration` is set.
        """
        seeds = _seeds.seed_pair(None if seed is None else integer_setting(seed, "seed"))
        keyed = seeds is None and context.in_function()  # each element's are its own
        attrs = seed_attrs(seeds, keyed or flag_setting(rerandomize_each_iteration))
        return dataset_of(Node("random", [], attrs, _NUMBER, INFINITE))


def _int64_setting(value: Any, name: str) -> Any:
    # Counts are often written as 1e6.
    whole = isinstance(value, float) and value.is_integer()
    number = integer_setting(int(value) if whole else value, name)
    if isinstance(number, int) and not -LARGEST - 1 <= number <= LARGEST:
        raise ShapeError(f"{name} must fit an int64, but is {number}.")
    return number


def _counting(attrs: dict[str, Any], length: int, dtype: Any) -> Dataset:
    numbers = dataset_of(Node("range", [], {**attrs, "counter": new_counter()}, _NUMBER, length))
    dtype = dtypes.as_dtype(dtype)
    if dtype is dtypes.int64:
        return numbers
    return numbers.map(lambda number: cast(number, dtype))
