"""Where an iteration's time and memory go."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat

from feedline import _core
from feedline._plan.stage import Stage

# A consumer that waits for less than this share of its time has nothing to gain here.
_NEGLIGIBLE_WAIT = 0.05
# Busy times are sampled every few milliseconds, so less than this in all says nothing.
_LEAST_BUSY_SECONDS = 0.05


@dataclass(frozen=True)
class StageStats:
    """One stage of the plan that runs, as `Dataset.explain` shows it.

    A dataset that is made inside a function counts towards the stage that reads it.

    Attributes:
        name: What it does. Steps that were fused are joined by "+".
        elements: How many it has handed on. Early stages run ahead of the consumer.
        busy_seconds: Time in the stage itself, summed over threads, without the time in its inputs.
            It includes waiting for files and for Python, and is sampled every few milliseconds.
        peak_bytes: An estimate of the most memory that its buffer has kept alive, without the
            pages of mapped files.
    """

    name: str
    elements: int
    busy_seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Stats:
    """What `Iterator.stats` returns. It prints as a table.

    Attributes:
        stages: A `StageStats` for each stage, inputs first.
        elapsed_seconds: The time since the iterator was made.
        waited_seconds: How much of that was spent in `next`, waiting for an element.
    """

    stages: tuple[StageStats, ...]
    elapsed_seconds: float
    waited_seconds: float

    @property
    def verdict(self) -> str:
        """One line: whether the consumer waits for the pipeline, and for which stage."""
        share = min(self.waited_seconds / self.elapsed_seconds, 1)
        waited = f"the consumer waited {share:.0%} of the time"
        busy = sum(stage.busy_seconds for stage in self.stages)
        if self.stages[-1].elements and share < _NEGLIGIBLE_WAIT:
            return f"The pipeline keeps up: {waited}."
        if busy < _LEAST_BUSY_SECONDS:
            return "Too little has run to name a slow stage."
        slowest = max(self.stages, key=lambda stage: stage.busy_seconds)
        work = f"{slowest.busy_seconds / busy:.0%} of the work"
        return f"The slowest stage is {slowest.name}, with {work}; {waited}."

    def __repr__(self) -> str:
        rows = [("stage", "elements", "busy", "peak memory")]
        rows += [
            (each.name, f"{each.elements:,}", f"{each.busy_seconds:.2f} s", _size(each.peak_bytes))
            for each in self.stages
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
            for name, *figures in rows
        ]
        wait = f"Waited {self.waited_seconds:.2f} s of {self.elapsed_seconds:.2f} s."
        return "\n".join([*lines, wait, self.verdict])


def _size(count: int) -> str:
    if count == 0:
        return "-"
    return f"{count / 1e6:,.1f} MB" if count >= 100_000 else f"{count / 1e3:.1f} kB"


def collect(stages: Sequence[Stage], iterator: _core.Iterator, elapsed: float) -> Stats:
    waited, meters = iterator.readings()
    # A stage that has not started, such as the second part of a concatenation, has no meter yet.
    readings = chain(meters[1:], repeat((0, 0.0, 0)))
    rows = [StageStats(stage.title, *next(readings)) for stage in stages]
    delivered, *_ = iterator.progress()
    rows[-1] = replace(rows[-1], elements=delivered)
    return Stats(tuple(rows), elapsed, waited)
