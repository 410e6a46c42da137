"""Counts the epochs of a dataset that other processes iterate.

A `DataLoader` never calls the dataset in the process that owns it. So the counter is shared with
the workers: the first to start an iteration takes the next number, and the others look it up.
"""

from __future__ import annotations

import copy
import multiprocessing
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from feedline._base.ranks import loader_worker
from feedline._dataset.sharing.shared_dict import SharedDict
from feedline._plan.counters import EpochCounter


class Resuming(NamedTuple):
    """States that the next loop goes on from, if it is that `epoch`, and the workers that have."""

    epoch: int
    states: Any
    allow_mixture_change: bool
    loaded_by: set[int]


@dataclass
class Count:
    """What one consuming process shares with its workers."""

    counter: EpochCounter = field(default_factory=EpochCounter)
    # For each iteration that not all workers have started: its epoch, and those that have.
    starting: dict[str, tuple[int, list[int]]] = field(default_factory=dict)
    # For each adapter, the seeds of the last state that was loaded.
    seeds: dict[str, list[int]] = field(default_factory=dict)
    resuming: dict[str, Resuming] = field(default_factory=dict)

    def take_states(self, adapter: str, epoch: int, worker: int) -> Resuming | None:
        """Those that a worker is to load as it begins this epoch, or None."""
        waiting = self.resuming.pop(adapter, None)
        if waiting is None or waiting.epoch != epoch or worker in waiting.loaded_by:
            return None
        waiting.loaded_by.add(worker)
        self.resuming[adapter] = waiting
        return waiting


class Epochs:
    """Each method may be called in the process that consumes the data, or in one of its workers."""

    def __init__(self) -> None:
        self._creator = os.getpid()
        self._subject = ""
        self._counts = SharedDict({})
        self._begun_as_worker: Counter[str] = Counter()

    def about(self, subject: str) -> Epochs:
        """Another count, which is shared with the same processes."""
        other = copy.copy(self)
        other._subject = subject
        return other

    def begin(self) -> int:
        """The number of the epoch that starts now. All of a loader's workers get the same."""
        worker = loader_worker()
        with self.edit() as count:
            epoch = count.counter.next_for_share
            if worker is None:
                count.counter.begun = epoch + 1
                return epoch
            # A loader's workers have consecutive seeds, and persistent ones keep them.
            self._begun_as_worker[self._subject] += 1
            loader = f"{worker.seed - worker.id}/{worker.num_workers}"
            name = f"{loader}/{self._begun_as_worker[self._subject]}"
            started, arrived = count.starting.pop(name, (epoch, []))
            if not arrived or worker.id in arrived:
                started, arrived = epoch, []
                count.counter.move_to(epoch + 1)  # workers read ahead, so they cannot tell a peek
            if len(arrived) + 1 < worker.num_workers:
                count.starting[name] = started, [*arrived, worker.id]
            return started

    def note(self, epoch: int, is_peek: bool) -> None:
        with self.edit() as count:
            count.counter.note(epoch, is_peek)

    @contextmanager
    def edit(self) -> Iterator[Count]:
        """Ranks that were started with one adapter begin with its count, and go on separately."""
        parent = None if loader_worker() is None else multiprocessing.parent_process()
        key = os.getpid() if parent is None else parent.pid, self._subject
        with self._counts.edit() as counts:
            if key not in counts:
                first = copy.deepcopy(counts.get((self._creator, self._subject)) or Count())
                counts[key] = Count(first.counter, seeds=first.seeds, resuming=first.resuming)
            yield counts[key]
