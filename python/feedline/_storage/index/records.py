"""The index of a list of files."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from feedline import _core
from feedline._base import errors, ranks
from feedline._base.progress import Progress
from feedline._storage import file_system
from feedline._storage.index.cache import places_of

_OFFSETS_AT_ONCE = 1 << 14


class IndexedFile(NamedTuple):
    path: str
    records: int
    size: int  # on disk
    compressed: bool


def index_files(
    paths: Sequence[str | bytes],
    compression: str = "",
    on_progress: Callable[[int], None] | None = None,
) -> RecordIndex:
    """Finds each file's index in the cache or else builds it, in parallel.

    Args:
        paths: Files, not globs or folders.
        compression: A name in capitals, or "" to detect it.
        on_progress: Is told now and then how many of the files' bytes are done. By default a bar
            appears on a terminal if it takes long.

    A stretch of damaged framing counts as one record, which raises `DataLossError` when it is read.
    Payloads are not checked.
    """
    encoded = [os.fsencode(path) for path in paths]
    places = places_of(encoded, compression)
    first = ranks.spread_start(len(places))
    names = list(map(os.fsdecode, paths))
    bar = Progress(f"Indexing {len(paths):,} file(s)", lambda: file_system.total_size(names))
    try:
        table = _core.index_files(places, compression, first, on_progress or bar.draw)
    finally:
        bar.hide()
    return RecordIndex(places, compression, table)


class RecordIndex:
    """What `index_files` gives. A pickled one holds the files' names and counts, not offsets."""

    def __init__(
        self, places: list[tuple[bytes, bytes]], compression: str, table: _core.RecordLookup
    ) -> None:
        self._places = places
        self._compression = compression
        self.table = table
        self.files = [
            IndexedFile(os.fsdecode(path), records, size, compressed)
            for (path, _), (records, size, compressed, _) in zip(places, table.files(), strict=True)
        ]
        self.records = sum(file.records for file in self.files)

    def is_cached(self) -> bool:
        """Whether the cache has an index of each file."""
        return all(os.path.exists(cached) for _, cached in self._places)

    def require_random_access(self, user: str, files: Sequence[IndexedFile] | None = None) -> None:
        """Raises `FailedPreconditionError` if a file is compressed. `user` is what needs it."""
        for file in self.files if files is None else files:
            if file.compressed and file.records:
                raise errors.FailedPreconditionError(
                    f"{file.path}: {user} needs random access, but this file is compressed and can "
                    "only be read from its start. Write a plain copy with: feedline convert "
                    f"{shlex.quote(file.path)} --compression none --output PREFIX",
                    path=file.path,
                )

    def require_intact(self) -> None:
        """Raises `DataLossError` for damaged framing, which hides how many records there were."""
        for number in range(len(self.files)):
            self.table.require_intact(number)

    def require_same_sizes(self) -> None:
        """Raises `FailedPreconditionError` if a file's size shows that its count is out of date."""
        statuses = file_system.statuses([file.path for file in self.files])
        for file, found in zip(self.files, statuses, strict=True):
            if found is not None and found.size != file.size:  # the reader reports a missing one
                raise errors.FailedPreconditionError(
                    f"{file.path}: The file has {found.size} bytes, and had {file.size} when it "
                    "was indexed, so the dataset's length is wrong. Make the dataset again.",
                    path=file.path,
                )

    def offsets(self, number: int) -> npt.NDArray[np.int64]:
        """Where each record of that file starts, and then the file's end. Each is verified."""
        file = self.files[number]
        self.require_random_access("An index of offsets", [file])
        first = sum(each.records for each in self.files[:number])
        parts = [
            self.table.offsets(first + start, min(_OFFSETS_AT_ONCE, file.records - start))
            for start in range(0, file.records, _OFFSETS_AT_ONCE)
        ]
        return np.concatenate([*parts, np.array([file.size if parts else 0], np.int64)])

    def text_index(self, number: int) -> Iterator[str]:
        """That file's index as DALI and the tfrecord package read it: "offset size" lines."""
        offsets = self.offsets(number)
        return map("{} {}\n".format, offsets[:-1], np.diff(offsets))

    def __reduce__(self) -> tuple[Any, ...]:
        headers = [header for *_, header in self.table.files()]
        return _reopened, (self._places, self._compression, headers)


def _reopened(
    places: list[tuple[bytes, bytes]], compression: str, headers: list[bytes]
) -> RecordIndex:
    return RecordIndex(places, compression, _core.reopen_files(places, compression, headers))
