"""The `FileSystem` of local files."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

from feedline import _core
from feedline._base import errors
from feedline._base.paths import translated_errors
from feedline._storage.local_streams import reader as reader
from feedline._storage.status import Status

_WORTH_LISTING = 1000


def status(path: str) -> Status | None:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    kind = found.st_mode
    return Status(found.st_size, found.st_mtime_ns, stat.S_ISDIR(kind), stat.S_ISREG(kind))


def sample(path: str, offset: int, size: int) -> bytes | None:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return os.pread(file.fileno(), size, offset)
    return None


def listing(folder: str) -> dict[str, bool]:
    with translated_errors(folder), os.scandir(folder) as entries:
        return {
            entry.name: os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
            for entry in entries
        }


def any_is_folder(paths: Sequence[str]) -> bool:
    starts = {path[: path.rfind("/") + 1] for path in paths}
    # Listing a folder is quicker than asking about many of its files, but leaves out "." and "..".
    are_many = len(paths) >= _WORTH_LISTING * len(starts)
    if are_many and not any(path.endswith(("/", ".")) for path in paths):
        with suppress(errors.OpError, ValueError):
            if not any(any(listing(start or ".").values()) for start in starts):
                return False
    return any(map(os.path.isdir, paths))


def make_folders(name: str, sync: bool = False) -> None:
    parents, above = [], name  # the folders that get a new entry
    while sync and above.strip("/") and not os.path.exists(above):
        parents.append(above := os.path.dirname(above))
    with translated_errors(name):
        os.makedirs(name or ".", exist_ok=True)
    for folder in parents:
        sync_folder(folder)


def remove(names: Sequence[str]) -> None:
    for name in names:
        with translated_errors(name):
            os.remove(name)


def remove_tree(name: str) -> None:
    import shutil  # slow to import

    with translated_errors(name):
        shutil.rmtree(name)


def move(pairs: Sequence[tuple[str, str]], is_folder: bool = False) -> None:
    for source, name in pairs:
        with translated_errors(source):
            os.replace(source, name)


def sync(path: str, ignored: Sequence[int] = ()) -> None:
    with translated_errors(path):
        try:
            number = os.open(path, os.O_RDONLY)
            try:
                os.fsync(number)
            finally:
                os.close(number)
        except OSError as error:
            if error.errno not in ignored:
                raise


def sync_folder(name: str) -> None:
    sync(name or ".", (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EACCES))


@contextmanager
def whole_file(name: str) -> Iterator[BinaryIO]:
    if (old := status(name)) and not old.is_file:  # such as a pipe, which must stay one
        with translated_errors(name), open(name, "wb") as file:
            yield file
        return
    make_folders(folder := os.path.dirname(os.path.realpath(name)), sync=True)
    replacement = _core.AtomicFile(os.fsencode(name))
    try:
        with translated_errors(name), open(replacement.draft(), "wb") as file:
            yield file
        replacement.commit(True)
    finally:
        replacement.discard()
    sync_folder(folder)
