"""What local and remote files have in common. Names here are bound (see `_base.urls`)."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, BinaryIO, Protocol

from feedline._base import errors
from feedline._base.paths import AnyPath, path_text, translated_errors
from feedline._base.urls import StorageOptions, bind_for_reading, is_url
from feedline._storage import local
from feedline._storage.status import Status

if TYPE_CHECKING:
    from feedline._storage.remote.uploads import Upload

_COMMON_SCHEMES = ("s3:", "s3a:", "gs:", "gcs:", "hdfs:", "http:", "https:")


class FileSystem(Protocol):
    """The modules `local` and `remote.objects`. Failures raise the classes of `feedline.errors`."""

    def listing(self, folder: str) -> dict[str, bool]:
        """The names in a folder, and whether each is a folder."""

    def make_folders(self, name: str, sync: bool = False) -> None:
        """With `sync`, the new ones outlast a loss of power."""

    def remove(self, names: Sequence[str]) -> None: ...

    def remove_tree(self, name: str) -> None:
        """Removes a folder with all that is in it. Links are not followed."""

    def move(self, pairs: Sequence[tuple[str, str]], is_folder: bool = False) -> None:
        """Renames within one store or disk, replacing any files that have those names."""

    def sync_folder(self, name: str) -> None:
        """Waits until the names in a folder would outlast a loss of power, if that can be asked."""

    def reader(self, name: str) -> BinaryIO: ...

    def whole_file(self, name: str) -> AbstractContextManager[BinaryIO]:
        """A file to write, which gets its name only if the block ends well."""


class RemoteFileSystem(FileSystem, Protocol):
    """What only `remote.objects` offers."""

    def require_client(self, name: str) -> None: ...
    def statuses(self, names: Sequence[str]) -> list[Status | None]: ...
    def listings(self, folders: Sequence[str]) -> list[dict[str, bool]]: ...
    def samples(self, places: Sequence[tuple[str, int]], size: int) -> list[bytes]: ...
    def version(self, name: str) -> tuple[int, int]: ...
    def writer(self, name: str, append: bool = False) -> Upload: ...

    def abort_uploads(self, start: str) -> list[str]:
        """Ends our open uploads in a folder, or to names that begin so. Gives the bare names."""


def remote() -> RemoteFileSystem:
    from feedline._storage.remote import objects  # local files should not wait for asyncio

    return objects


def of(name: str) -> FileSystem:
    return remote() if is_url(name) else local


def locate(path: AnyPath, options: StorageOptions = None) -> str:
    """The name under which this package knows `path`. Raises if its store's client is missing."""
    name = bind_for_reading(path_text(path), options)
    if is_url(name):
        remote().require_client(name)
        return name
    # These would be taken for local names, and a writer would make a folder of them.
    start, _, rest = name.partition("/")
    if start in _COMMON_SCHEMES and rest:
        advice = "A URL needs two slashes after its scheme. pathlib.Path drops one, so pass a str."
    elif "::" in start and name.startswith("://", len(start) - 1):
        advice = "fsspec's chained URLs are not supported. Pass the last URL."
    else:
        return name.removeprefix("file://")
    # Only the start is quoted, since the rest may hold credentials.
    raise errors.InvalidArgumentError(f"A path starts with {start}/. {advice}")


def absolute(name: str) -> str:
    """The same file, for a process with another working directory."""
    return name if is_url(name) or os.path.isabs(name) else os.path.join(os.getcwd(), name)


def statuses(names: Sequence[str]) -> list[Status | None]:
    """None for each that does not exist. Stores are asked about all at once."""
    urls = list(filter(is_url, names))
    found = dict(zip(urls, remote().statuses(urls), strict=True)) if urls else {}
    return [found[name] if name in found else local.status(name) for name in names]


def samples(places: Sequence[tuple[str, int]], size: int) -> list[bytes | None]:
    """Up to `size` bytes at each name and offset. None for a local file that cannot be read."""
    urls = list({place for place in places if is_url(place[0])})
    found = dict(zip(urls, remote().samples(urls, size), strict=True)) if urls else {}
    return [found[place] if place in found else local.sample(*place, size) for place in places]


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
    return remote().version(name) if is_url(name) else (status(name).size, 0)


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
    found = of(folder).listing(folder)
    return {name: found[name] for name in sorted(found, key=os.fsencode)}


def scratch_folder(beside: str) -> str | None:
    """Where to keep what waits to be written to `beside`. None is the system's temporary folder."""
    if is_url(beside):
        return None
    local.make_folders(folder := os.path.dirname(beside) or ".")
    return folder


def sync(names: Sequence[str]) -> None:
    """Waits until the content of these files would outlast a loss of power."""
    for name in names:
        if not is_url(name):
            local.sync(name)
