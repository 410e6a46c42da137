"""The functions of `io.gfile`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from stat import S_ISDIR
from typing import NamedTuple

from feedline._base import errors, urls
from feedline._base.paths import AnyPath, path_text, translated_errors
from feedline._base.urls import StorageOptions, is_url
from feedline._storage import file_system, files as _files
from feedline._storage.file_system import locate, objects, streams


class _FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def exists(path: AnyPath, *, storage_options: StorageOptions = None) -> bool:
    """Whether `path` is a file or a folder."""
    return file_system.exists(locate(path, storage_options))


def isdir(path: AnyPath, *, storage_options: StorageOptions = None) -> bool:
    """Whether `path` is a folder."""
    return file_system.is_folder(locate(path, storage_options))


def stat(path: AnyPath, *, storage_options: StorageOptions = None) -> _FileStatistics:
    """The `length`, `mtime_nsec` and `is_directory` of `path`."""
    found = file_system.status(locate(path, storage_options))
    return _FileStatistics(found.size, found.modified, found.is_folder)


def join(path: AnyPath, *paths: AnyPath) -> str:
    """The parts as one path, as `os.path.join` makes it. The first may be a URL."""
    first, *rest = map(path_text, (path, *paths))
    return urls.unbind(os.path.join(urls.bind(first), *rest), first)


def glob(
    pattern: AnyPath | Iterable[AnyPath], *, storage_options: StorageOptions = None
) -> list[str]:
    """The files and folders that match a pattern, sorted, or those of several patterns in turn.

    `*`, `?` and `[...]` match within one name, hidden names too, and `**` across folders. A
    backslash escapes them. feedline's caches and unfinished files are left out unless the pattern
    asks for them. If a shard is missing from a series, a reader refuses the whole list.
    """
    return _files.all_matches(pattern, storage_options)


def listdir(path: AnyPath, *, storage_options: StorageOptions = None) -> list[str]:
    """The names in a folder, sorted. Raises `NotFoundError` if `path` is no folder."""
    return list(_listing(locate(path, storage_options)))


def walk(
    top: AnyPath,
    topdown: bool = True,
    onerror: Callable[[errors.OpError], object] | None = None,
    *,
    storage_options: StorageOptions = None,
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yields `(folder, subfolder names, file names)` for `top` and each folder under it.

    Links are followed. A folder that does not exist is skipped, and its error is passed to
    `onerror` if that is given.
    """
    folder = path_text(top)
    try:
        listing = _listing(locate(folder, storage_options))
    except errors.NotFoundError as error:
        if onerror is not None:
            onerror(error)
        return
    subfolders = [name for name, is_folder in listing.items() if is_folder]
    files = [name for name, is_folder in listing.items() if not is_folder]
    if topdown:
        yield folder, subfolders, files
    for name in subfolders:
        yield from walk(join(folder, name), topdown, onerror, storage_options=storage_options)
    if not topdown:
        yield folder, subfolders, files


def mkdir(path: AnyPath, *, storage_options: StorageOptions = None) -> None:
    """Creates a folder in an existing one, unless the name is taken."""
    name = locate(path, storage_options)
    if is_url(name):
        return file_system.make_folders(name)
    with translated_errors(name), suppress(FileExistsError):
        os.mkdir(name or ".")


def makedirs(path: AnyPath, *, storage_options: StorageOptions = None) -> None:
    """Creates a folder and those above it, as far as they do not exist."""
    name = locate(path, storage_options)
    try:
        file_system.make_folders(name)
    except errors.AlreadyExistsError:
        message = f"{name} exists, and is not a directory."
        raise errors.FailedPreconditionError(message, path=name) from None


def copy(
    src: AnyPath, dst: AnyPath, overwrite: bool = False, *, storage_options: StorageOptions = None
) -> None:
    """Copies a file's content. Raises `AlreadyExistsError` if `dst` exists, unless `overwrite`."""
    import shutil  # slow to import

    source, target = locate(src, storage_options), _target(dst, overwrite, storage_options)
    found = file_system.status(source)
    if found.is_folder:
        raise errors.InvalidArgumentError(f"{source} is a directory, not a file.", path=source)
    if not is_url(target):
        file_system.status(os.path.dirname(target) or ".")  # TensorFlow makes no folder here.
    with translated_errors(source):
        if is_url(target) and not is_url(source) and found.is_file:
            return objects.upload(source, target)
        stream = streams.reader(source) if is_url(source) else open(source, "rb")  # noqa: SIM115
        with stream, file_system.whole_file(target) as file:
            shutil.copyfileobj(stream, file, 64 << 20)  # A store serves long reads best.


def rename(
    src: AnyPath, dst: AnyPath, overwrite: bool = False, *, storage_options: StorageOptions = None
) -> None:
    """Moves a file or folder. Raises `AlreadyExistsError` if `dst` exists, unless `overwrite`."""
    source, target = locate(src, storage_options), _target(dst, overwrite, storage_options)
    if not is_url(source) and not is_url(target):
        with translated_errors(source):
            return os.replace(source, target)
    if not is_url(source) or not is_url(target) or not objects.share_store(source, target):
        message = f"{source} and {target} are in different file systems. Copy, and then remove."
        raise errors.UnimplementedError(message, path=source)
    objects.move([(source, target)], file_system.status(source).is_folder)


def remove(path: AnyPath, *, storage_options: StorageOptions = None) -> None:
    """Deletes a file."""
    name = locate(path, storage_options)
    if (
        is_url(name) and file_system.status(name).is_folder
    ):  # a store would do nothing, and say nothing
        raise errors.FailedPreconditionError(f"{name}: Is a directory", path=name)
    file_system.remove([name])


def rmtree(path: AnyPath, *, storage_options: StorageOptions = None) -> None:
    """Deletes a file, or a folder with all that is in it. A link is deleted, not followed."""
    import shutil  # slow to import

    name = locate(path, storage_options)
    with translated_errors(name):
        if is_url(name) and file_system.status(name).is_folder:
            objects.remove_tree(name)
        elif not is_url(name) and S_ISDIR(os.lstat(name).st_mode):
            shutil.rmtree(name)
        else:
            file_system.remove([name])


def _listing(name: str) -> dict[str, bool]:
    if not file_system.is_folder(name):
        raise errors.NotFoundError(f"{name}: No such directory", path=name)
    listing = file_system.listing(name)
    for entry in listing if is_url(name) else ():
        urls.remember(os.path.join(name, entry))
    return listing


def _target(path: AnyPath, overwrite: bool, options: StorageOptions) -> str:
    name = locate(path, options)
    if not overwrite and file_system.exists(name):
        message = f"{name} already exists. Pass overwrite=True to replace it."
        raise errors.AlreadyExistsError(message, path=name)
    return name
