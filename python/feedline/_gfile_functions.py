"""The functions of `io.gfile`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from stat import S_ISDIR
from typing import NamedTuple

from feedline import _files, _glob, errors
from feedline._paths import AnyPath, local_path, path_text, translated_errors


class _FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def exists(path: AnyPath) -> bool:
    """Whether `path` is a file or a folder."""
    return os.path.exists(local_path(path))


def isdir(path: AnyPath) -> bool:
    """Whether `path` is a folder."""
    return os.path.isdir(local_path(path))


def stat(path: AnyPath) -> _FileStatistics:
    """The `length`, `mtime_nsec` and `is_directory` of `path`."""
    local = local_path(path)
    with translated_errors(local):
        status = os.stat(local)
    return _FileStatistics(status.st_size, status.st_mtime_ns, S_ISDIR(status.st_mode))


def join(path: AnyPath, *paths: AnyPath) -> str:
    """The parts as one path, as `os.path.join` makes it. The first may be a URL."""
    return os.path.join(path_text(path), *map(path_text, paths))


def glob(pattern: AnyPath | Iterable[AnyPath]) -> list[str]:
    """The files and folders that match a pattern, sorted, or those of several patterns in turn.

    `*`, `?` and `[...]` match within one name, hidden names too. A backslash escapes them.
    """
    return [match for each in _files.path_names(pattern) for match in _glob.glob(each)]


def listdir(path: AnyPath) -> list[str]:
    """The names in a folder, sorted. Raises `NotFoundError` if `path` is no folder."""
    local = local_path(path)
    if not os.path.isdir(local):
        raise errors.NotFoundError(f"{local}: No such directory", path=local)
    with translated_errors(local):
        return sorted(os.listdir(local), key=os.fsencode)


def walk(
    top: AnyPath, topdown: bool = True, onerror: Callable[[errors.OpError], object] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yields `(folder, subfolder names, file names)` for `top` and each folder under it.

    Links are followed. A folder that does not exist is skipped, and its error is passed to
    `onerror` if that is given.
    """
    folder = path_text(top)
    try:
        names = listdir(folder)
    except errors.NotFoundError as error:
        if onerror is not None:
            onerror(error)
        return
    subfolders: list[str] = []
    files: list[str] = []
    for name in names:
        (subfolders if isdir(join(folder, name)) else files).append(name)
    if topdown:
        yield folder, subfolders, files
    for name in subfolders:
        yield from walk(join(folder, name), topdown, onerror)
    if not topdown:
        yield folder, subfolders, files


def mkdir(path: AnyPath) -> None:
    """Creates a folder in an existing one, unless the name is taken."""
    local = local_path(path)
    with translated_errors(local), suppress(FileExistsError):
        os.mkdir(local or ".")


def makedirs(path: AnyPath) -> None:
    """Creates a folder and those above it, as far as they do not exist."""
    local = local_path(path)
    with translated_errors(local):
        try:
            os.makedirs(local or ".", exist_ok=True)
        except FileExistsError:
            message = f"{local} exists, and is not a directory."
            raise errors.FailedPreconditionError(message, path=local) from None


def copy(src: AnyPath, dst: AnyPath, overwrite: bool = False) -> None:
    """Copies a file's content. Raises `AlreadyExistsError` if `dst` exists, unless `overwrite`."""
    import shutil  # slow to import

    source, target = local_path(src), _target(dst, overwrite)
    if os.path.isdir(source):
        raise errors.InvalidArgumentError(f"{source} is a directory, not a file.", path=source)
    with translated_errors(source), suppress(shutil.SameFileError):
        shutil.copyfile(source, target)


def rename(src: AnyPath, dst: AnyPath, overwrite: bool = False) -> None:
    """Moves a file or folder. Raises `AlreadyExistsError` if `dst` exists, unless `overwrite`."""
    source, target = local_path(src), _target(dst, overwrite)
    with translated_errors(source):
        os.replace(source, target)


def remove(path: AnyPath) -> None:
    """Deletes a file."""
    local = local_path(path)
    with translated_errors(local):
        os.remove(local)


def rmtree(path: AnyPath) -> None:
    """Deletes a file, or a folder with all that is in it. A link is deleted, not followed."""
    import shutil  # slow to import

    local = local_path(path)
    with translated_errors(local):
        if S_ISDIR(os.lstat(local).st_mode):
            shutil.rmtree(local)
        else:
            os.remove(local)


def _target(path: AnyPath, overwrite: bool) -> str:
    local = local_path(path)
    if not overwrite and os.path.exists(local):
        message = f"{local} already exists. Pass overwrite=True to replace it."
        raise errors.AlreadyExistsError(message, path=local)
    return local
