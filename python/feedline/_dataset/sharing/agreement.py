"""Ranks confirm that they divide the same elements in the same order, without waiting.

As a loop goes on, its rank posts which stream it reads and how far it has come, and then reads what
its two neighbours have posted. Of any two ranks, the later sees the earlier. One may lag, or peek
alone. They disagree if each is well into a stream that the other has passed over.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from feedline._base import errors, ranks
from feedline._base.urls import identity, is_url
from feedline._dataset.resume.digest import digest, spread
from feedline._dataset.resume.fingerprint import Fingerprint
from feedline._dataset.sharing.channel import Channel
from feedline._dataset.sharing.shares import (
    deciding,
    deciding_counters,
    traced_roots,
    varies_by_epoch,
)
from feedline._plan.counters import EpochCounter
from feedline._plan.stage import Seeded, Share, Stage
from feedline._plan.stages import Cache, Distribute
from feedline._program.program import find

# So many elements are more than a look, which a rank may take alone at whatever it likes.
_LOOP = 8
_MOST_SIZES = 1024
# Settings that may differ between ranks, or that are compared on their own.
_OWN_SETTINGS = ("rank", "index", "seeds")

# For each way in which streams may differ: what is wrong, and what to do.
_FAULTS = {
    "pipeline": (
        "built different pipelines, or hold different values",
        "Build the same stages over the same data on every rank.",
    ),
    "files": (
        "read different files, or the same in another order",
        "Give every rank the same list of all the files.",
    ),
    "seeds": (
        "have different seeds",
        "Give each shuffle and random operation there the same seed= on every rank, or call "
        "random.set_seed with the same number on all of them before you build it.",
    ),
    "epochs": (
        "are in different epochs",
        "One of them has begun more loops. To look at some elements on one rank, use "
        "dataset.iterator(epoch=0), which does not count. With to_torch, you can also call "
        "set_epoch on every rank before each loop.",
    ),
}


class Stream(NamedTuple):
    """Digests of all that decides which elements are divided, and in which order."""

    pipeline: str
    files: str
    seeds: str
    epochs: str = ""


class Progress(NamedTuple):
    elements: int = 0
    is_whole: bool = False

    @property
    def is_loop(self) -> bool:
        return self.is_whole or self.elements >= _LOOP

    def is_far_beyond(self, other: Progress, factor: int) -> bool:
        factor = 2 if self.is_whole else factor
        return not other.is_whole and self.elements > factor * other.elements


class Agreement:
    """What the ranks that run one plan must have in common."""

    def __init__(self, divisions: Mapping[Stage, Share], counters: list[EpochCounter]) -> None:
        self._last, self._share = list(divisions.items())[-1]
        self._stream = _stream_of(list(divisions))
        counted = {counter for stage in divisions for counter in deciding_counters(stage)}
        for stage in deciding(self._last):
            if isinstance(stage, Cache) and varies_by_epoch(stage):
                counted.update(kept for _, kept in stage.filled_from)
        self._counters = [at for at, counter in enumerate(counters) if counter in counted]

    def report(self, channel: Channel, epochs: Sequence[int]) -> Report | None:
        if self._share == (channel.rank, channel.world_size):
            prefix = "all"
        elif isinstance(self._last, Distribute):
            # Several groups of ranks may each divide data of their own.
            prefix = f"{self._share.total}/{self._stream.pipeline}{self._stream.files}"
        else:
            return None  # a shard need not be a rank's
        stream = self._stream._replace(epochs=digest([epochs[at] for at in self._counters]))
        divider = "the framework's division" if self._last.is_hint else self._last.name
        return Report(channel, prefix, self._share, stream, divider)


@dataclass(eq=False)
class Report:
    """Posts one iteration's progress at ever longer intervals, and compares it."""

    _channel: Channel | None  # None once the store is gone
    _prefix: str
    _share: Share
    _stream: Stream
    _divider: str

    def __post_init__(self) -> None:
        self._due = 1
        worker = ranks.loader_worker()
        self._workers: int = 1 if worker is None else worker.num_workers
        # How far a worker has read ahead when its loop is left depends on timing.
        self._factor = 2 if worker is None else 8
        self._posts_peeks = worker is not None

    def reach(self, elements: int) -> None:
        if elements >= self._due:
            self._compare(Progress(elements * self._workers), elements > 1 or self._posts_peeks)
            self._due = elements + max(elements // 2, 1)

    def end(self, elements: int, *, is_whole: bool) -> None:
        self._compare(Progress(elements * self._workers, is_whole), elements > 1 or is_whole)

    def _compare(self, progress: Progress, posts: bool) -> None:
        if (channel := self._channel) is None:
            return
        own, total = self._share
        try:
            # A stream that is read again keeps its furthest progress.
            earlier = self._progress(channel, own, self._stream)
            elements = max(progress.elements, earlier.elements)
            progress = Progress(elements, progress.is_whole or earlier.is_whole)
            if posts:
                channel.put(self._key(own, self._stream), json.dumps(progress))
                channel.put(f"{self._prefix}/latest/{own}", json.dumps(self._stream))
            for other in {(own - 1) % total, (own + 1) % total}:
                self._compare_with(channel, other, progress)
        except RuntimeError:
            self._channel = None

    def _compare_with(self, channel: Channel, other: int, progress: Progress) -> None:
        posted = channel.get(f"{self._prefix}/latest/{other}")
        ours = self._stream
        if posted is None or (theirs := Stream(*json.loads(posted))) == ours:
            return
        fault = next(name for name in _FAULTS if getattr(ours, name) != getattr(theirs, name))
        they_in_theirs = self._progress(channel, other, theirs)
        they_in_ours = self._progress(channel, other, ours)
        we_in_theirs = self._progress(channel, self._share.number, theirs)
        if (
            (fault == "seeds" or (progress.is_loop and they_in_theirs.is_loop))
            and progress.is_far_beyond(they_in_ours, self._factor)
            and they_in_theirs.is_far_beyond(we_in_theirs, self._factor)
        ):
            first, second = sorted([self._share.number, other])
            wrong, advice = _FAULTS[fault]
            raise errors.FailedPreconditionError(
                f"Before {self._divider}, ranks {first} and {second} {wrong}, so their shares "
                f"overlap and records are lost. {advice}"
            )

    def _progress(self, channel: Channel, rank: int, stream: Stream) -> Progress:
        return Progress(*json.loads(channel.get(self._key(rank, stream)) or "[]"))

    def _key(self, rank: int, stream: Stream) -> str:
        return f"{self._prefix}/progress/{rank}/{''.join(stream)}"


def _stream_of(divisions: list[Stage]) -> Stream:
    stages: list[str] = []
    paths: list[bytes] = []
    seeds: list[int] = []
    for division in divisions:
        kept = list(deciding(division))
        plan = _only(set(kept), division)
        free = [(each, name) for each in (*plan.walk(), *kept) for name in _OWN_SETTINGS]
        fingerprint = Fingerprint(plan, free, may_name_files=True)
        stages += fingerprint.stages
        paths += fingerprint.paths
        seeds += find([each.seeds for each in kept if isinstance(each, Seeded)], int)
        seeds += [root.value for each in kept for root in traced_roots(each)]
    # Each machine may keep the files in a folder of its own.
    names = [os.path.basename(identity(path)) for path in paths]
    sizes = [_local_size(paths[at]) for at in spread(len(paths), _MOST_SIZES)]
    return Stream(digest(stages), digest([names, sizes]), digest(seeds))


def _only(kept: set[Stage], stage: Stage) -> Stage:
    return stage.map_inputs(partial(_only, kept)) if stage in kept else _only(kept, stage.inputs[0])


def _local_size(path: bytes) -> int | None:
    with suppress(OSError, ValueError):
        return None if is_url(os.fsdecode(path)) else os.path.getsize(path)
    return None
