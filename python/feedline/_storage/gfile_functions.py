"""The functions of `io.gfile`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from feedline._base import errors, urls
from feedline._base.paths import AnyPath, path_text, translated_errors
from feedline._base.urls import StorageOptions, is_url
from feedline._storage import file_system, files
from feedline._storage.file_system import locate


class _FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def exists(path: AnyPath, *, storage_options: StorageOptions = None) -> bool:
    """Tells whether there is a file or a folder at `path`.

    Args:
        path: A local path or a URL.
        storage_options: Keywords for fsspec's file system, if a path is a URL.

    Example:
        >>> fl.io.gfile.exists("no-such-file")
        False
    """
    return file_system.exists(locate(path, storage_options))


def isdir(path: AnyPath, *, storage_options: StorageOptions = None) -> bool:
    """Tells whether `path` is a folder. It is false for a path that does not exist.

    Args:
        path: A local path or a URL.
        storage_options: Keywords for fsspec's file system, if a path is a URL.
    """
    return file_system.is_folder(locate(path, storage_options))


def stat(path: AnyPath, *, storage_options: StorageOptions = None) -> _FileStatistics:
    """Returns the `length`, `mtime_nsec` and `is_directory` of a file or folder.

    Args:
        path: A local path or a URL.
        storage_options: Keywords for fsspec's file system, if a path is a URL.

    Raises:
        NotFoundError: There is nothing at `path`.
    """
    found = file_system.status(locate(path, storage_options))
    return _FileStatistics(found.size, found.modified, found.is_folder)


def join(path: AnyPath, *paths: AnyPath) -> str:
    """Joins parts into one path, as `os.path.join` does.

    Args:
        path: The first part. If it is a URL with a query, the query stays at the end.
        *paths: The further parts.

    Example:
        >>> fl.io.gfile.join("s3://bucket", "digits", "train")
        's3://bucket/digits/train'
    """
    first, *rest = map(path_text, (path, *paths))
    return urls.unbind(os.path.join(urls.bind(first), *rest), first)


def glob(
    pattern: AnyPath | Iterable[AnyPath], *, storage_options: StorageOptions = None
) -> list[str]:
    """Lists the files and folders that match a pattern, in sorted order.

    feedline's own caches and unfinished files are left out unless the pattern asks for them. If a
    shard is missing from a series, the others are listed, but a reader refuses that list.

    Args:
        pattern: A pattern, or several, whose matches follow one another. `*`, `?` and `[...]`
            match within one name, including hidden names, and `**` matches across folders. A
            backslash escapes the next character.
        storage_options: Keywords for fsspec's file system, if a path is a URL.

    Raises:
        InvalidArgumentError: The name of a bucket or a host has a wildcard.

    Example:
        >>> _ = fl.io.write("digits/train", {"label": [1, 2]}, shards=2)
        >>> fl.io.gfile.glob("digits/train-*")
        ['digits/train-00000-of-00002', 'digits/train-00001-of-00002']
    """
    return files.all_matches(pattern, storage_options)


def listdir(path: AnyPath, *, storage_options: StorageOptions = None) -> list[str]:
    """Lists the names in a folder, in sorted order and without the folder's path.

    Args:
        path: A local path or a URL.
        storage_options: Keywords for fsspec's file system, if a path is a URL.

    Raises:
        NotFoundError: `path` is not a folder.
    """
    return list(_listing(locate(path, storage_options)))


def walk(
    top: AnyPath,
    topdown: bool = True,
    onerror: Callable[[errors.OpError], object] | None = None,
    *,
    storage_options: StorageOptions = None,
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yields `(folder, subfolder names, file names)` for `top` and each folder under it.

    Args:
        top: The folder to start from. Links under it are followed.
        topdown: Whether a folder comes before its subfolders, or after them.
        onerror: Is called with the `NotFoundError` of a folder that does not exist. Such a folder
            is skipped.
        storage_options: Keywords for fsspec's file system, if a path is a URL.
    """
    folder = path_text(top)
    try:
        listing = _listing(locate(folder, storage_options))
    except errors.NotFoundError as error:
        if onerror is not None:
            onerror(error)
        return
    subfolders = [name for name, is_folder in listing.items() if is_folder]
    names = [name for name, is_folder in listing.items() if not is_folder]
    if topdown:
        yield folder, subfolders, names
    for name in subfolders:
        yield from walk(join(folder, name), topdown, onerror, storage_options=storage_options)
    if not topdown:
        yield folder, subfolders, names


def mkdir(path: AnyPath, *, storage_options: StorageOptions = None) -> None:
    """Creates one folder. It does nothing if the name is taken.

    Args:
        path: A local path or a URL.
        storage_options: Keywords for fsspec's file system, if a path is a URL.

    Raises:
        NotFoundError: The folder above it does not exist.
    """
    name = locate(path, storage_options)
    if is_url(name):
        return file_system.remote().make_folders(name)
    with translated_errors(name), suppress(FileExistsError):
        os.mkdir(name or ".")


def makedirs(path: AnyPath, *, storage_options: StorageOptions = None) -> None:
    """Creates a folder and any missing folders above it. It does nothing if the folder exists.

    Args:
        path: A local path or a URL.
        storage_options: Keywords for fsspec's file system, if a path is a URL.

    Raises:
        FailedPreconditionError: A file has that name.
    """
    name = locate(path, storage_options)
    try:
        file_system.of(name).make_folders(name)
    except errors.AlreadyExistsError:
        message = f"{name} exists, and is not a directory."
        raise errors.FailedPreconditionError(message, path=name) from None


def copy(
    src: AnyPath, dst: AnyPath, overwrite: bool = False, *, storage_options: StorageOptions = None
) -> None:
    """Copies a file, also between a disk and a store. `dst` never holds a part of the content.

    Args:
        src: The file to copy.
        dst: The name of the copy.
        overwrite: Whether to replace a file at `dst`.
        storage_options: Keywords for fsspec's file system, if a path is a URL.

    Raises:
        NotFoundError: `src` or the folder of `dst` does not exist.
        AlreadyExistsError: `dst` exists, and `overwrite` is false.
        InvalidArgumentError: `src` is a folder.
    """
    import shutil  # slow to import

    source, target = locate(src, storage_options), _target(dst, overwrite, storage_options)
    found = file_system.status(source)
    if found.is_folder:
        raise errors.InvalidArgumentError(f"{source} is a directory, not a file.", path=source)
    if not is_url(target):
        file_system.status(os.path.dirname(target) or ".")  # TensorFlow makes no folder here.
    with translated_errors(source):
        stream = file_system.of(source).reader(source)
        with stream, file_system.of(target).whole_file(target) as file:
            # A store serves long reads best.
            shutil.copyfileobj(stream, file, 64 << 20 if is_url(source) else 1 << 20)


def rename(
    src: AnyPath, dst: AnyPath, overwrite: bool = False, *, storage_options: StorageOptions = None
) -> None:
    """Moves a file or a folder within one file system.

    Args:
        src: The present name.
        dst: The new name.
        overwrite: Whether to replace a file at `dst`.
        storage_options: Keywords for fsspec's file system, if a path is a URL.

    Raises:
        NotFoundError: `src` does not exist.
        AlreadyExistsError: `dst` exists, and `overwrite` is false.
        UnimplementedError: The two are in different file systems.
    """
    source, target = locate(src, storage_options), _target(dst, overwrite, storage_options)
    if is_url(source) != is_url(target):
        message = f"{source} and {target} are in different file systems. Copy, and then remove."
        raise errors.UnimplementedError(message, path=source)
    file_system.of(source).move([(source, target)], _is_remote_folder(source))


def remove(path: AnyPath, *, storage_options: StorageOptions = None) -> None:
    """Deletes a file.

    Args:
        path: A local path or a URL.
        storage_options: Keywords for fsspec's file system, if a path is a URL.

    Raises:
        NotFoundError: There is nothing at `path`.
        FailedPreconditionError: `path` is a folder.
    """
    name = locate(path, storage_options)
    if _is_remote_folder(name):  # a store would do nothing, and say nothing
        raise errors.FailedPreconditionError(f"{name}: Is a directory", path=name)
    file_system.of(name).remove([name])


def rmtree(path: AnyPath, *, storage_options: StorageOptions = None) -> None:
    """Deletes a file, or a folder with all that is in it. A link is deleted, not followed.

    Args:
        path: A local path or a URL.
        storage_options: Keywords for fsspec's file system, if a path is a URL.

    Raises:
        NotFoundError: There is nothing at `path`.
    """
    name = locate(path, storage_options)
    if _is_remote_folder(name) or (os.path.isdir(name) and not os.path.islink(name)):
        file_system.of(name).remove_tree(name)
    else:
        file_system.of(name).remove([name])


def _is_remote_folder(name: str) -> bool:
    """Raises `NotFoundError` for a missing URL."""
    return is_url(name) and file_system.status(name).is_folder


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
