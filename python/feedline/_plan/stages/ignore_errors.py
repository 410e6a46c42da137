"""The stage that drops bad data, and those that a rewrite adds before it."""

from collections.abc import Callable
from typing import Any

from feedline import _core
from feedline._base.failures import ShapeError
from feedline._plan.fields import IntSetting, hint, integer_setting, local, setting
from feedline._plan.stage import Handover, Stage


class _Judging(Stage):
    """`fewest_bad` bad elements, without a good one, show that the program is wrong."""

    max_errors: IntSetting | None = setting(in_state=False)
    fewest_bad: int = hint(default=1)

    keeps_columns = True
    looks_at_values = has_cursor = False

    @property
    def runs_in_lanes(self) -> bool:
        return True

    def lower(self, handover: Handover) -> dict[str, Any]:
        number = next(handover.skipper_numbers) if isinstance(self, IgnoreErrors) else None
        settings = {"nested": handover.nested, "number": number}
        return {"rule": _core.SkipRule(super().lower(handover) | settings)}


class IgnoreErrors(_Judging):
    """With `first_release`, it counts bad elements as release 0.1.0 did."""

    on_loss: Callable[..., Any] | None = hint(default=None)
    first_release: bool = local(default=False)

    name = "ignore_errors"


class Guard(_Judging):
    """A stage that `guard_bad_elements` adds."""

    keeps_length = True
    is_explained = False


class ThrowRefused(Guard):
    """Keeps refused elements from being counted by the `take` or `skip` that follows."""

    name = "throw_refused"

    def lower(self, handover: Handover) -> dict[str, Any]:
        return {}


class RequireGood(Guard):
    """Raises if this input of a mixture has only bad elements."""

    name = "require_good"


def ignore_errors(
    source: Stage, on_loss: Callable[..., Any] | None, max_errors: Any = None
) -> Stage:
    """The core calls `on_loss` for every loss, in order, from within `next`."""
    if max_errors is not None:
        max_errors = integer_setting(max_errors, "max_errors")
        if isinstance(max_errors, int) and not 0 <= max_errors < 2**63:
            raise ShapeError(f"max_errors must be None or at least 0, not {max_errors}.")
    return IgnoreErrors((source,), max_errors=max_errors, on_loss=on_loss)
