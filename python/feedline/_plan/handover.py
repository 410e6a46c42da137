"""What a stage may ask while it is lowered."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from feedline import _core


@dataclass
class Handover:
    """The circumstances in which one plan is handed to the core.

    Attributes:
        convert: Gives the core's form of some settings.
        nested: Another stage runs the plan, and not an iterator.
        counts_epochs: False for an eager call, whose datasets behave as if made in a function.
        most_tasks: How many tasks a stage may run at once. 0 is no limit.
        slots: How many numbers an iteration keeps so far: the epochs, and then the repeats' marks.
        skip_rules: Those of the `ignore_errors` stages so far.
    """

    convert: Callable[[dict[str, Any]], dict[str, Any]]
    nested: bool = False
    counts_epochs: bool = False
    most_tasks: int = 0
    slots: int = 0
    skip_rules: list[_core.SkipRule] = field(default_factory=list)
