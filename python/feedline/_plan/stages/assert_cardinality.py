"""The stage that checks a declared length."""

from __future__ import annotations

from typing import Any

from feedline._base.failures import ShapeError
from feedline._plan.fields import hint, setting
from feedline._plan.stage import INFINITE, Stage
from feedline._plan.stages.arguments import integer_setting
from feedline._plan.stages.bases import IntSetting, Ordering


class AssertCardinality(Ordering):
    """An epoch that finds another length raises an error that names `subject`."""

    count: IntSetting
    subject: Any = setting(shown=False, in_state=False)
    advice: str = hint()

    name = "assert_cardinality"

    def length(self) -> int:
        return self.count if isinstance(self.count, int) else self.inputs[0].cardinality

    @property
    def forwards_skips(self) -> bool:
        return False


def expected_length(expected_cardinality: Any) -> Any:
    count = integer_setting(expected_cardinality, "expected_cardinality")
    if isinstance(count, int) and count < INFINITE:
        raise ShapeError(f"Expected a length or INFINITE_CARDINALITY, but got {count}.")
    return count


def with_length(source: Stage, count: Any, subject: Any, advice: str) -> Stage:
    return AssertCardinality((source,), count=count, subject=subject, advice=advice)
