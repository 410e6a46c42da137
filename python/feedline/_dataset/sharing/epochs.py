"""Counts the epochs of a data set that other processes iterate.

A `DataLoader` never calls the data set in the process that owns it. So the count is kept in a
ledger: the first worker to start an iteration takes the next number, and the others look it up.
"""

from __future__ import annotations

import copy
import multiprocessing
import os
import weakref
from collections import Counter as Tally
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from feedline._base.ranks import loader_worker
from feedline._dataset.sharing import peeks, workers
from feedline._dataset.sharing.ledger import Ledger
from feedline._plan.node import Counter, Node
from feedline._plan.passes import counters_of

_by_counter: weakref.WeakKeyDictionary[Counter, Epochs] = weakref.WeakKeyDictionary()


def epochs_of(plan: Node) -> Epochs:
    """Plans with the same last shuffle share a count, so rebuilding a loader does not reset it."""
    shuffles = [node.attrs["counter"] for node in plan.walk() if node.attrs.get("reshuffle")]
    for counter in [*reversed(shuffles), *counters_of(plan)]:
        if counter is not None:
            known = _by_counter.get(counter) or workers.epochs_of_inherited(counter)
            return known or _by_counter.setdefault(counter, Epochs())
    return Epochs()


class Epochs:
    """Each method may be called in the process that consumes the data, or in one of its workers."""

    def __init__(self) -> None:
        self._creator = str(os.getpid())
        account: dict[str, Any] = {"next": {}, "peeks": None, "open": {}, "seeds": {}}
        self._ledger = Ledger({self._creator: account})
        self._begun_as_worker: Tally[str] = Tally()
        self._subject = ""

    def about(self, subject: str) -> Epochs:
        """Another count in the same ledger."""
        other = copy.copy(self)
        other._subject = subject
        return other

    def begin(self) -> int:
        """The number of the epoch that starts now. All of a loader's workers get the same."""
        subject = self._subject
        worker = loader_worker()
        with self._account() as account:
            if worker is None:
                return _take_next(account, subject)
            # A loader's workers have consecutive seeds, and persistent ones keep them.
            self._begun_as_worker[subject] += 1
            loader = f"{worker.seed - worker.id}/{worker.num_workers}"
            name = f"{subject}/{loader}/{self._begun_as_worker[subject]}"
            epoch, arrived = account["open"].pop(name, (None, []))
            if epoch is None or worker.id in arrived:
                epoch, arrived = _take_next(account, subject), []
                account["peeks"] = None  # workers read ahead, so they cannot tell a peek
            if len(arrived) + 1 < worker.num_workers:
                account["open"][name] = epoch, [*arrived, worker.id]
            return int(epoch)

    def set_next(self, epoch: int) -> None:
        with self._account() as account:
            account["next"][self._subject], account["peeks"] = epoch, None

    def peeked(self, epoch: int) -> None:
        with self._account() as account:
            account["peeks"] = peeks.after_peek(account["peeks"], epoch)

    def looped(self) -> None:
        with self._account() as account:
            account["peeks"] = None

    def seeds(self, adapter: str) -> list[int] | None:
        """Those of the last state that was loaded for this adapter."""
        with self._account() as account:
            seeds: list[int] | None = account["seeds"].get(adapter)
            return seeds

    def set_seeds(self, adapter: str, seeds: list[int]) -> None:
        with self._account() as account:
            account["seeds"][adapter] = seeds

    @contextmanager
    def _account(self) -> Iterator[dict[str, Any]]:
        """Ranks that were started with one adapter share its ledger, but each counts for itself."""
        parent = None if loader_worker() is None else multiprocessing.parent_process()
        consumer = str(os.getpid() if parent is None else parent.pid)
        with self._ledger.edit() as accounts:
            if consumer not in accounts:
                accounts[consumer] = copy.deepcopy({**accounts[self._creator], "open": {}})
            yield accounts[consumer]


def _take_next(account: dict[str, Any], subject: str) -> int:
    epoch = peeks.number_for_share(account["peeks"], account["next"].get(subject, 0))
    account["next"][subject] = epoch + 1
    return epoch
