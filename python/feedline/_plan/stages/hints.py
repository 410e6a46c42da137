"""Stages that give all of their input's elements, unchanged and in order."""

from functools import reduce
from typing import Any

from feedline._base.failures import ShapeError
from feedline._base.options import Options
from feedline._plan.fields import IntSetting, hint, integer_setting, local, setting
from feedline._plan.stage import INFINITE, Ordering, Share, Stage, Step


class Prefetch(Step):
    """Asks for `read_ahead` elements to be kept ready."""

    name = "prefetch"
    is_hint = one_to_one = in_step = keeps_length = keeps_columns = True


class WithOptions(Ordering):
    """`divided` is the part of its elements that a framework will keep, if it divides them."""

    options: Options = local()
    divided: Share | None = local(default=None)

    name = "options"
    is_hint = one_to_one = in_step = keeps_length = True

    @property
    def share(self) -> Share | None:
        return self.divided

    @property
    def runs_in_lanes(self) -> bool:
        return True


def prefetch(source: Stage, buffer_size: Any) -> Stage:
    size = integer_setting(buffer_size, "buffer_size")
    if isinstance(size, int) and size < -1:
        raise ShapeError(f"buffer_size must be AUTOTUNE or at least 0, not {size}.")
    return Prefetch((source,), read_ahead=max(size, 0) if isinstance(size, int) else 0)


def with_options(source: Stage, options: Options) -> Stage:
    if not isinstance(options, Options):
        raise TypeError(f"with_options takes an Options, not {options!r}.")
    return WithOptions((source,), options=options._frozen_copy())


def options_of(plan: Stage) -> Options:
    """All the options set in a plan. Later ones win."""
    given = (stage.options for stage in plan.walk() if isinstance(stage, WithOptions))
    return reduce(Options.merge, given, Options())


class Number(Ordering):
    """Puts on each element the number of the call that a later function makes for it.

    Attributes:
        scale: How many of its elements make one of the repeats that follow. 0 if that is unknown.
        start: With `step`, this rank's calls among those of all ranks.
        worker: With `workers` and `group`, as in `TakeTurns`.
    """

    scale: int
    start: int
    step: int
    worker: int = 0
    workers: int = 1
    group: int = 1

    name = "number"
    keeps_length = in_step = True
    is_explained = is_metered = False

    @property
    def runs_in_lanes(self) -> bool:
        return True


class AssertCardinality(Ordering):
    """An epoch that finds another length raises an error that names `subject`."""

    count: IntSetting
    subject: Any = setting(shown=False, in_state=False)
    advice: str = hint()

    name = "assert_cardinality"

    def length(self) -> int:
        return self.count if isinstance(self.count, int) else self.inputs[0].cardinality


def expected_length(expected_cardinality: Any) -> Any:
    count = integer_setting(expected_cardinality, "expected_cardinality")
    if isinstance(count, int) and count < INFINITE:
        raise ShapeError(f"Expected a length or INFINITE_CARDINALITY, but got {count}.")
    return count


def with_length(source: Stage, count: Any, subject: Any, advice: str) -> Stage:
    return AssertCardinality((source,), count=count, subject=subject, advice=advice)
