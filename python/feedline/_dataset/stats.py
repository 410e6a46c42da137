"""Where an iteration's time and memory go."""

from __future__ import annotations

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import TypeVar

from feedline import _core
from feedline._base.printable import printable
from feedline._plan.stage import Stage
from feedline._program.sources import Site

# A consumer that waits for less than this share of its time has nothing to gain here.
_NEGLIGIBLE_WAIT = 0.05
# Busy times are sampled every few milliseconds, so less than this in all says nothing.
_LEAST_BUSY_SECONDS = 0.05
# The printed table leaves out what has less than this share of all the time.
_LEAST_SHOWN_SHARE = 0.01
_MOST_SHOWN_OPERATIONS = 5


@dataclass(frozen=True)
class OperationStats:
    """The operations of one kind on one line of your code.

    Attributes:
        name: What they do, as `Dataset.explain` calls it.
        filename: The file of the line. It is empty for operations that feedline has added.
        line: The number of the innermost line of yours that made them, or 0.
        busy_seconds: Their time, summed over threads. That of a branch, a loop or `map_fn` does
            not include the operations inside it, which are listed by themselves.
    """

    name: str
    filename: str
    line: int
    busy_seconds: float


@dataclass(frozen=True)
class FunctionStats:
    """A function that was given to a stage such as `map`, with all that it calls.

    Attributes:
        name: Its name. The work that feedline has added, such as verifying, is under "feedline".
        filename: The file that defines it, which is empty for feedline's own work.
        line: Its first line, or 0.
        busy_seconds: The time of all its operations.
        operations: An `OperationStats` for each that took measurable time, the slowest first.
    """

    name: str
    filename: str
    line: int
    busy_seconds: float
    operations: tuple[OperationStats, ...]


_Part = TypeVar("_Part", FunctionStats, OperationStats)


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
        functions: A `FunctionStats` for each function in it that took measurable time, the slowest
            first. The rest of `busy_seconds` is the stage's own work, such as making batches.
    """

    name: str
    elements: int
    busy_seconds: float
    peak_bytes: int
    functions: tuple[FunctionStats, ...] = ()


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
        wait = f"Waited {self.waited_seconds:.2f} s of {self.elapsed_seconds:.2f} s."
        return "\n".join([*_table(rows, "<>>>"), *self._function_lines(), wait, self.verdict])

    def _function_lines(self) -> list[str]:
        busy = sum(stage.busy_seconds for stage in self.stages)
        least = _LEAST_SHOWN_SHARE * busy

        def row(indent: str, each: FunctionStats | OperationStats) -> tuple[str, ...]:
            where = f"{os.path.basename(each.filename)}:{each.line}" if each.filename else ""
            figures = f"{each.busy_seconds:.2f} s", f"{each.busy_seconds / busy:.0%}"
            return printable(indent + each.name), *figures, printable(where)

        rows = []
        for function in (each for stage in self.stages for each in stage.functions):
            if busy >= _LEAST_BUSY_SECONDS and function.busy_seconds >= least:
                slowest = function.operations[:_MOST_SHOWN_OPERATIONS]
                rows.append(row("", function))
                rows += [row("  ", each) for each in slowest if each.busy_seconds >= least]
        return (
            ["", *_table([("function", "busy", "share", "line"), *rows], "<>><"), ""]
            if rows
            else []
        )


def _table(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(alignments, widths, strict=True)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]


def _size(count: int) -> str:
    if count == 0:
        return "-"
    return f"{count / 1e6:,.1f} MB" if count >= 100_000 else f"{count / 1e3:.1f} kB"


def _functions(seconds_at: Mapping[Site, float]) -> tuple[FunctionStats, ...]:
    times: dict[tuple[str, str, int], dict[tuple[str, str, int], float]] = {}
    for site, seconds in seconds_at.items():
        function, operation = ("feedline", "", 0), (site.title, "", 0)
        if site.source:
            inner, outer = site.source[0], site.source[-1]
            function = (outer.function, outer.filename, outer.start)
            operation = (site.title, inner.filename, inner.number)
        times.setdefault(function, defaultdict(float))[operation] += seconds
    functions = (
        FunctionStats(
            *function,
            sum(own.values()),
            _slowest_first(OperationStats(*each, seconds) for each, seconds in own.items()),
        )
        for function, own in times.items()
    )
    return _slowest_first(functions)


def _slowest_first(parts: Iterable[_Part]) -> tuple[_Part, ...]:
    return tuple(sorted(parts, key=lambda part: -part.busy_seconds))


def collect(
    stages: Sequence[Stage], sites: Mapping[Site, int], iterator: _core.Iterator, elapsed: float
) -> Stats:
    waited, meters = iterator.readings()
    # A stage that has not started, such as the second part of a concatenation, has no meter yet.
    readings = chain(meters[1:], repeat((0, {}, 0)))
    rows = []
    for stage, (elements, seconds, peak) in zip(stages, readings, strict=False):
        at_sites = {site: seconds[number] for site, number in sites.items() if number in seconds}
        busy = math.fsum(seconds.values())
        rows.append(StageStats(stage.title, elements, busy, peak, _functions(at_sites)))
    delivered, *_ = iterator.progress()
    rows[-1] = replace(rows[-1], elements=delivered)
    return Stats(tuple(rows), elapsed, waited)
