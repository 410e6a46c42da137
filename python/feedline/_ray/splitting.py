"""Dividing files among tasks.

A boundary is never guessed from the bytes at some offset, since a payload may itself hold valid
frames. It comes from the file's index, and the reader checks that it arrives there.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

from feedline import _core
from feedline._base import errors
from feedline._storage import file_system
from feedline._storage.index.records import index_files

# A task costs about as much as parsing this does.
_SMALLEST_SHARE = 4 << 20
_LARGEST_SHARE = 256 << 20
_TASKS_PER_SLOT = 2


class File(NamedTuple):
    path: str
    number: int  # its place in the list, from which its records' random keys derive
    size: int
    tag: int = 0  # of the version that was divided


class Part(NamedTuple):
    """The bytes of a file from `start` to `end`, which hold consecutive records."""

    file: File
    start: int
    end: int
    first_record: int = 0

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def is_whole(self) -> bool:
        """If so, it is read to wherever the file ends, and may be compressed."""
        return self.size == self.file.size


def whole(file: File) -> Part:
    return Part(file, 0, file.size)


def share_of(files: Sequence[File], slots: float, tasks: int | None) -> float:
    """How many bytes a task should read, to give `tasks` tasks or else to fill `slots`."""
    total = sum(file.size for file in files)
    if tasks is not None:
        return max(total / tasks, 1)
    return min(max(total / (_TASKS_PER_SLOT * max(slots, 1)), _SMALLEST_SHARE), _LARGEST_SHARE)


def divide(file: File, count: int) -> list[Part]:
    """At most `count` parts with even numbers of records, or else the whole file."""
    _, tag = file_system.version(file.path)
    try:
        scan = _core.Scan(os.fsencode(file.path))
        if not len(scan.next()) or scan.compression():
            return [whole(file)]
        index = index_files([file.path], on_progress=lambda done: None)
        index.require_intact()
        firsts = sorted({index.records * step // count for step in range(count)})
        starts = [int(index.table.offsets(first, 1)[0]) for first in firsts]
    except errors.DataLossError:
        return [whole(file)]  # Its one reader reports the damage in its place, or skips it.
    file = file._replace(size=index.files[0].size, tag=tag)
    return [
        Part(file, *each) for each in zip(starts, [*starts[1:], file.size], firsts, strict=True)
    ]


def require_unchanged(parts: Sequence[Part]) -> None:
    """The tasks that share a file must all read the version that was divided."""
    for file in {part.file for part in parts if not part.is_whole}:
        if file_system.version(file.path) != (file.size, file.tag):
            raise errors.FailedPreconditionError(
                f"{file.path}: The file is not as it was when it was divided among tasks. Make the "
                "dataset again.",
                path=file.path,
            )


def group(parts: Sequence[Part], share: float) -> list[list[Part]]:
    """The parts in order, in lists of about `share` bytes."""
    groups: dict[int, list[Part]] = {}
    before = 0
    last = max(round(sum(part.size for part in parts) / share) - 1, 0)
    for part in parts:
        groups.setdefault(min(int((before + part.size / 2) / share), last), []).append(part)
        before += part.size
    return list(groups.values())
