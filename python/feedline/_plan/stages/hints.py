"""Stages that change no element."""

from __future__ import annotations

from functools import reduce
from typing import Any

from feedline._base.failures import ShapeError
from feedline._base.options import Options
from feedline._plan.fields import local
from feedline._plan.stage import Share, Stage
from feedline._plan.stages.arguments import integer_setting
from feedline._plan.stages.bases import Ordering, Step


class Prefetch(Step):
    """Asks for `read_ahead` elements to be kept ready."""

    name = "prefetch"
    is_hint = one_to_one = in_step = keeps_length = keeps_columns = True
    looks_at_values = False


class WithOptions(Ordering):
    """`divided` is the part of its elements that a framework will keep, if it divides them."""

    options: Options = local()
    divided: Share | None = local(default=None)

    name = "options"
    is_hint = one_to_one = in_step = keeps_length = True

    @property
    def share(self) -> Share | None:
        return self.divided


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
