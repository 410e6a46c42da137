"""From what users pass as file names to the list of files to read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

import numpy as np

from feedline import _glob, errors
from feedline._paths import local_path, path_text, translated_errors
from feedline._shard_gaps import warn_of_gaps
from feedline._splits import find_splits, split_pattern

TEXT_SIDECARS = (".crc", ".idx", ".index")
RECORD_SIDECARS = (*TEXT_SIDECARS, ".json", ".labels.txt", ".spec")
_SIDECAR_NAMES = ("_SUCCESS", "LICENSE")


def path_names(paths: object) -> Iterator[str]:
    """Each path in a path, or in any nest of lists, arrays, tensors and iterables of paths."""
    if isinstance(paths, (str, bytes, os.PathLike)):
        yield path_text(paths)
    elif hasattr(paths, "__array__"):
        yield from path_names(np.asarray(paths).ravel().tolist())
    elif isinstance(paths, (set, frozenset)):  # their order changes from run to run
        yield from sorted(path_names(list(paths)), key=os.fsencode)
    elif isinstance(paths, Iterable):
        for each in paths:
            yield from path_names(each)
    else:
        raise TypeError(f"A file name must be a str, bytes or a path, not {paths!r}.")


def match_files(patterns: object) -> list[str]:
    """What `list_files` lists: the matches of all patterns sorted together, duplicates kept.

    Raises `InvalidArgumentError` if nothing matches at all.
    """
    names = list(path_names(patterns))
    matches: list[str] = []
    for pattern in names:
        matches += (found := _glob.glob(pattern))
        warn_of_gaps(found, pattern)
    if not matches:
        raise errors.InvalidArgumentError(f"No files matched pattern: {', '.join(names)}")
    return sorted(matches, key=os.fsencode)


def expand_paths(filenames: object, sidecars: tuple[str, ...] = RECORD_SIDECARS) -> list[str]:
    """The files that `TFRecordDataset` reads, in the order given.

    Each glob or folder becomes its files, sorted, without sidecars, hidden files or subfolders.
    A name that exists is never a glob. A plain name is kept even if it is missing, to fail when
    it is read. `sidecars` are the endings of their names.

    Raises:
        NotFoundError: A glob or a folder gives no file.
        InvalidArgumentError: A folder holds several splits.
    """
    files = []
    for name in path_names(filenames):
        path = local_path(name)
        if os.path.isdir(path):
            files += _expand_folder(path, sidecars)
        elif _glob.has_wildcard(path) and not os.path.lexists(path):
            files += _expand_glob(path, sidecars)
        else:
            files.append(path)
    return files


def _is_sidecar(name: str, sidecars: tuple[str, ...]) -> bool:
    return name.endswith(sidecars) or name in _SIDECAR_NAMES


def _expand_glob(pattern: str, sidecars: tuple[str, ...]) -> list[str]:
    matches = _glob.glob(pattern, skip_hidden=True, skip_unreadable=False)
    files = [
        m
        for m in matches
        if not _is_sidecar(os.path.basename(m), sidecars) and not os.path.isdir(m)
    ]
    if files:
        warn_of_gaps(files, pattern)
        return files
    message = f"No files match {pattern}"
    if matches:
        message = f"{pattern} matches only folders and sidecar files, such as {matches[0]}"
    elif not os.path.isabs(pattern):
        message += f" (the working directory is {os.getcwd()})"
    raise errors.NotFoundError(message, path=pattern)


def _expand_folder(folder: str, sidecars: tuple[str, ...]) -> list[str]:
    with translated_errors(folder), os.scandir(folder) as entries:
        is_folder = {e.name: e.is_dir() for e in entries if not e.name.startswith(".")}
    names = sorted(is_folder, key=os.fsencode)
    files = [name for name in names if not is_folder[name] and not _is_sidecar(name, sidecars)]
    subfolders = [name for name in names if is_folder[name]]

    splits = find_splits(files or subfolders)
    if len(splits) > 1:
        split = next((name for name in splits if "train" in name.lower()), next(iter(splits)))
        one, everything = split_pattern(split, splits[split], files or subfolders), "*"
        if not files:
            one, everything = f"{one}/*", "*/*"
        root = _glob.escape(folder)
        raise errors.InvalidArgumentError(
            f"{folder} holds several splits: {', '.join(splits)}. Choose one with a glob such as "
            f"'{os.path.join(root, one)}', or read them all with "
            f"'{os.path.join(root, everything)}'.",
            path=folder,
        )
    if not files:
        message = f"{folder} holds no record files."
        if subfolders:
            example = os.path.join(folder, subfolders[0])
            message += f" Subfolders are not searched: name one, such as '{example}'."
        raise errors.NotFoundError(message, path=folder)
    paths = [os.path.join(folder, name) for name in files]
    warn_of_gaps(paths, folder)
    return paths
