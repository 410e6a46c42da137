"""What local and remote files have in common. Names here are bound (see `_urls`).

Failures raise the classes of `feedline.errors`.
"""

from __future__ import annotations

import errno
import os
import re
import stat
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from feedline._base import errors, urls as _urls
from feedline._base.paths import AnyPath, path_text, translated_errors
from feedline._base.urls import StorageOptions, is_url
from feedline._storage import drafts

if TYPE_CHECKING:
    from feedline._storage.remote import objects as objects, streams as streams
else:

    class _Lazy:
        """Local files should not pay for importing asyncio."""

        def __init__(self, name):
            self._name = f"feedline._storage.remote.{name}"

        def __getattr__(self, name):
            return getattr(__import__(self._name, fromlist=[name]), name)

    objects, streams = _Lazy("objects"), _Lazy("streams")


# Each would otherwise be taken for a local name, and a writer would make a folder of it.
_MISTAKEN_URLS = {
    re.compile(r"(s3a?|gs|gcs|hdfs|https?):/[^/]"): (
        "A URL needs two slashes after its scheme. pathlib.Path drops one, so pass a str."
    ),
    re.compile(r"(\w+::)+\w+://"): "fsspec's chained URLs are not supported. Pass the last URL.",
}


class Status(NamedTuple):
    size: int
    modified: int  # in nanoseconds, or 0 if unknown
    is_folder: bool
    is_file: bool  # a regular one, which can be read twice


def locate(path: AnyPath, options: StorageOptions = None) -> str:
    """The name under which this package knows `path`. Raises if its store's client is missing."""
    name = _urls.bind_for_reading(path_text(path), options)
    if is_url(name):
        objects.require_client(name)
    for pattern, advice in _MISTAKEN_URLS.items():
        if pattern.match(name):  # The rest may hold credentials.
            raise errors.InvalidArgumentError(f"A path starts with {name.split('/')[0]}/. {advice}")
    return name.removeprefix("file://")


def absolute(name: str) -> str:
    """The same file, for a process with another working directory."""
    return name if is_url(name) or os.path.isabs(name) else os.path.join(os.getcwd(), name)


def statuses(names: Sequence[str]) -> list[Status | None]:
    """None for each that does not exist. Stores are asked about all at once."""
    urls = list(filter(is_url, names))
    remote = dict(zip(urls, objects.statuses(urls), strict=True)) if urls else {}
    return [remote[name] if name in remote else _local_status(name) for name in names]


def _local_status(path: str) -> Status | None:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    kind = found.st_mode
    return Status(found.st_size, found.st_mtime_ns, stat.S_ISDIR(kind), stat.S_ISREG(kind))


def status(name: str) -> Status:
    [found] = statuses([name])
    if found is None and not is_url(name):
        with translated_errors(name):
            os.stat(name)  # says why
    if found is None:
        raise errors.NotFoundError(f"{name}: There is no such file or folder.", path=name)
    return found


def version(name: str) -> tuple[int, int]:
    """Its size, and a store's tag for its content. A local file's time may differ among nodes."""
    return objects.read(name, 0, 1, None)[1] if is_url(name) else (status(name).size, 0)


def exists(name: str) -> bool:
    return statuses([name])[0] is not None


def are_taken(names: Sequence[str]) -> list[bool]:
    """Whether each exists, if only as a link that leads nowhere."""
    pairs = zip(names, statuses(names), strict=True)
    return [found is not None or os.path.lexists(name) for name, found in pairs]


def is_folder(name: str) -> bool:
    [found] = statuses([name])
    return found is not None and found.is_folder


def total_size(names: Sequence[str]) -> int:
    return sum(found.size for found in statuses(names) if found)


def listing(folder: str) -> dict[str, bool]:
    """The names in a folder, sorted by their bytes, and whether each is a folder."""
    if is_url(folder):
        [found] = objects.listings([folder])
    else:
        with translated_errors(folder), os.scandir(folder) as entries:
            found = {
                entry.name: os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
                for entry in entries
            }
    return {name: found[name] for name in sorted(found, key=os.fsencode)}


def make_folders(name: str, *, sync: bool = False) -> None:
    """With `sync`, the new ones outlast a loss of power."""
    if is_url(name):
        return objects.make_folders(name)
    gaining, above = [], name  # the folders that get a new entry
    while sync and above.strip("/") and not os.path.exists(above):
        gaining.append(above := os.path.dirname(above))
    with translated_errors(name):
        os.makedirs(name or ".", exist_ok=True)
    for folder in gaining:
        sync_folder(folder)


def scratch_folder(beside: str) -> str | None:
    """Where to keep what waits to be written to `beside`. None is the system's temporary folder."""
    if is_url(beside):
        return None
    make_folders(folder := os.path.dirname(beside) or ".")
    return folder


def remove(names: Sequence[str]) -> None:
    if urls := list(filter(is_url, names)):
        objects.remove(urls)
    for name in names:
        if not is_url(name):
            with translated_errors(name):
                os.remove(name)


def move(pairs: Sequence[tuple[str, str]]) -> None:
    """Renames files within one store or file system, in the place of any that have those names."""
    if pairs and is_url(pairs[0][0]):
        return objects.move(pairs)
    for source, name in pairs:
        with translated_errors(name):
            os.replace(source, name)


def sync(names: Sequence[str]) -> None:
    """Waits until the content of these files would outlast a loss of power."""
    for name in names:
        if not is_url(name):
            with translated_errors(name):
                _sync(name)


def sync_folder(name: str) -> None:
    """Waits until the names in a folder would outlast a loss of power, where that can be asked."""
    if is_url(name):
        return
    with translated_errors(name):
        try:
            _sync(name or ".")
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EACCES):
                raise


def _sync(path: str) -> None:
    number = os.open(path, os.O_RDONLY)
    try:
        os.fsync(number)
    finally:
        os.close(number)


@contextmanager
def whole_file(name: str) -> Iterator[Any]:
    """A binary file that gets its name only if the block ends well.

    A file that it replaces keeps its permissions and its symbolic links.
    """
    if is_url(name):
        upload = streams.Upload(name)
        with translated_errors(name), open(upload.path, "wb") as file:
            yield file
        return upload.close()
    if (old := _local_status(name)) and not old.is_file:  # such as a pipe, which must stay one
        with translated_errors(name), open(name, "wb") as file:
            yield file
        return
    folder = os.path.dirname(target := os.path.realpath(name))
    draft = os.path.join(folder, f"{drafts.PREFIX}{uuid.uuid4().hex}.part")
    make_folders(folder, sync=True)
    try:
        with translated_errors(name), open(draft, "xb") as file:
            with suppress(OSError):  # There is no old file, or the file system has no permissions.
                os.chmod(draft, os.stat(target).st_mode & 0o777)
            yield file
        sync([draft])
        move([(draft, target)])
        sync_folder(folder)
    finally:
        with suppress(OSError):
            os.remove(draft)
