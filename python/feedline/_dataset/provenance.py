"""A digest of all that a plan's elements depend on, by which a cache file is known again."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from feedline._base import dtypes, errors, failures, urls
from feedline._dataset.resume import files
from feedline._dataset.resume.fingerprint import Fingerprint, operation_settings
from feedline._dataset.sharing.shares import split_orders, stage_roots
from feedline._dataset.value_digest import ValueDigest
from feedline._plan.counters import EpochCounter
from feedline._plan.stages import Cache, Stage
from feedline._plan.stages.nested import DatasetBase
from feedline._program.draws import Drawn
from feedline._program.program import Operation, Program
from feedline._storage import file_system, sidecars
from feedline._values.dispatch import apply_all
from feedline._values.tensor import Eager, Symbolic, Tensor

_MOST_IN_A_FOLDER = 10_000


def provenance(plan: Stage, prefix: str) -> str | Tensor:
    """`prefix` and two lines: a digest of the plan, and one of its files unless all are gone.

    A tensor, if the plan depends on a function's arguments.
    """
    walk, opened = _PlanDigest(), Fingerprint(plan).paths
    # The rest of a split order is used elsewhere, so another run's draw would overlap with it.
    split = split_orders(list(plan.walk()))
    seeds = [root.value for stage in plan.walk() if stage in split for root in stage_roots(stage)]
    first = prefix + walk.with_surroundings([plan, seeds], opened)
    statuses = _statuses(opened)
    last = f"\n{walk.of([statuses, files.describe(opened)]).hex()}" if any(statuses) else "\n"
    if walk.opaque:
        failures.warn(
            f"This pipeline uses a {walk.opaque[0]}, and feedline cannot tell whether that has "
            "changed. So its cache file is made anew in each run. To keep the file, create that "
            "object within the function that uses it.",
            errors.PerformanceWarning,
        )
    if not walk.arguments:
        return first + last
    operation = Operation("python", {"function": _WithArguments(first, last), "label": "cache"})
    return apply_all(operation, walk.arguments, [(dtypes.string, ())])[0]


class _WithArguments:
    def __init__(self, before: str, after: str) -> None:
        self._before, self._after = before, after

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        text = self._before + _PlanDigest().with_surroundings(arrays, []) + self._after
        return [np.array(text.encode(), object)]


class _PlanDigest(ValueDigest):
    def __init__(self) -> None:
        super().__init__()
        self.arguments: list[Symbolic] = []

    def with_surroundings(self, value: Any, opened: Sequence[bytes]) -> str:
        """Also of the local files and the environment variables that any of its strings names.

        A function may read those. Of the files that are `opened`, only the stores count here.
        """
        own = self.of_all(value)
        variables = {name: os.environb[name] for name in sorted(self.texts & set(os.environb))}
        named = sorted(set(_local_files(self.texts.difference(opened))).difference(opened))
        stores = [urls.store_settings(os.fsdecode(path)) for path in opened if b"://" in path]
        unknown = os.urandom(16) if self.opaque else None
        surroundings = [variables, named, _statuses(named), files.describe(named), stores]
        return self.of([own, surroundings, unknown]).hex()

    def of(self, value: Any) -> bytes:
        while isinstance(value, Stage) and (value.is_hint or isinstance(value, Cache)):
            value = value.inputs[0]
        return super().of(value)

    def _of_text(self, text: str | bytes) -> bytes:
        if isinstance(text, str) and urls.is_url(text):
            text = os.fsencode(text)
        return super()._of_text(urls.identity(text) if isinstance(text, bytes) else text)

    def parts(self, value: Any) -> Iterator[Any]:
        if isinstance(value, DatasetBase):
            yield value._node
        elif isinstance(value, Stage):
            yield value.name, value.settings("cache"), value.inputs
        elif isinstance(value, Program):
            program = value.compacted()
            yield program.inputs, program.constants, program.outputs
            for operation, inputs, outputs in program.calls:
                yield operation.name, operation_settings(operation), inputs, outputs
        elif isinstance(value, Drawn):  # without a seed, an earlier run's draws are as good as any
            yield None if value.root.differs_by_process else int(value)
        elif isinstance(value, Symbolic):
            self.arguments.append(value)
            yield len(self.arguments)
        elif isinstance(value, Eager) and value.dtype is not dtypes.variant:
            yield value._array
        elif not isinstance(value, EpochCounter):
            yield from super().parts(value)


def _statuses(paths: Sequence[bytes]) -> list[tuple[Any, ...] | None]:
    return [found and tuple(found) for found in file_system.statuses(list(map(os.fsdecode, paths)))]


def _local_files(texts: Collection[bytes]) -> Iterator[bytes]:
    """The files that `texts` name, and the first ones in each folder that they name or search."""
    # Looking names up here spares a vocabulary its million system calls.
    here = set(os.listdir(b".")) if os.access(".", os.R_OK) else set()
    paths = {re.sub(rb"(?s)/[^/]*[*{%].*", b"", text) for text in texts if b"/" in text}
    for path in paths | here.intersection(texts) | set(_completions(texts)):
        if path.strip(b"./"):  # else it is more likely a separator
            found = islice(_files_in(path), _MOST_IN_A_FOLDER) if os.path.isdir(path) else [path]
            yield from (each for each in found if os.path.isfile(each) and _is_input(each))


def _completions(texts: Collection[bytes]) -> Iterator[bytes]:
    """The paths that begin with an unfinished name, such as the start of f"data/part_{i}.txt"."""
    starts = defaultdict(set)
    for text in texts:
        start = re.split(rb"[*{%]", text, maxsplit=1)[0]
        folder, name = os.path.split(start)
        is_unfinished = start != text or name.endswith((b"_", b"-"))
        if name.strip(b"_-.") and (is_unfinished or (folder and not os.path.lexists(start))):
            starts[folder].add(name)
    for folder, names in starts.items():
        with suppress(OSError):
            for name in sorted(os.listdir(folder or b"."))[:_MOST_IN_A_FOLDER]:
                if any(name[:length] in names for length in range(1, len(name))):
                    yield os.path.join(folder, name)


def _files_in(folder: bytes) -> Iterator[bytes]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((b".", b"__pycache__")))
        yield from (os.path.join(parent, name) for name in sorted(names))


def _is_input(path: bytes) -> bool:
    name = os.fsdecode(path)
    return os.path.basename(name) == sidecars.SAVED_DATASET or not sidecars.is_ours(name)
