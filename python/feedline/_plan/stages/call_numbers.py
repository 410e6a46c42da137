"""The stage that `number_calls` adds."""

from __future__ import annotations

from feedline._plan.stages.bases import Ordering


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
