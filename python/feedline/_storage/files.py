"""From what users pass as file names to the list of files to read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import repeat
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from feedline._base import errors, urls
from feedline._base.paths import path_text
from feedline._base.urls import StorageOptions, is_url
from feedline._storage import file_system, glob, journal, local, sidecars
from feedline._storage.drafts import is_draft
from feedline._storage.shard_series import is_shard, mixed_generations, require_whole_series
from feedline._storage.sidecars import RECORD_SIDECARS
from feedline._storage.splits import find_splits, split_pattern

_ONE_SHARD = re.compile(r"-of-(?<=\d-of-)\d+[^/]*$")


class Expansion(NamedTuple):
    """What one name gives. `pattern` is the glob that it is or stands for, or None for a file.

    While shards are replaced, `paths` are the new ones, and `drafts` says where some still lie.
    """

    name: str
    pattern: str | None
    paths: list[str]
    drafts: Mapping[str, str] = MappingProxyType({})

    @classmethod
    def of(cls, name: str, pattern: str, found: list[str]) -> Expansion:
        if not glob.has_wildcard(pattern):
            return cls(name, None, found)
        return cls(name, pattern, *journal.as_finished(found, pattern))


class _Suspect(str):
    """A name that `gfile.glob` listed from a broken series of shards, which readers refuse."""

    matches: dict[str, list[str]]

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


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
            if type(each) is str and not each.startswith("~"):  # there may be very many
                yield each
            else:
                yield from path_names(each)
    else:
        raise TypeError(f"A file name must be a str, bytes or a path, not {paths!r}.")


def match_files(patterns: object, storage_options: StorageOptions = None) -> list[str]:
    """What `list_files` lists: the `data_matches`, of which there must be some."""
    refuse_suspects(patterns)
    names = list(map(urls.bind, path_names(patterns)))
    matches = data_matches(names, storage_options)
    if not matches:
        raise errors.InvalidArgumentError(f"No files matched pattern: {', '.join(names)}")
    return matches


def data_matches(patterns: object, storage_options: StorageOptions = None) -> list[str]:
    """The matches of all patterns sorted together, for a pipeline that reads any kind of file.

    Credentials within a URL stay bound. Raises as `checked_paths` does.
    """
    expansions = []
    for name in sidecars.without_strays(list(map(urls.bind, path_names(patterns)))):
        pattern = urls.bind_for_reading(name, storage_options)
        found = glob.glob(pattern)
        paths = _data_among(found, pattern) if glob.has_wildcard(pattern) else list(found)
        expansions.append(Expansion.of(name, pattern, paths))
    matches = sorted(_checked(expansions), key=lambda match: urls.identity(os.fsencode(match[0])))
    return [urls.hand_out(each.drafts.get(path, path), each.name) for path, each in matches]


def all_matches(patterns: object, storage_options: StorageOptions = None) -> list[str]:
    """What `gfile.glob` lists: for each pattern in turn, whatever is there but our own files."""
    expansions = []
    for name in path_names(patterns):
        pattern = urls.bind_for_reading(name, storage_options)
        found = list(glob.glob(pattern))
        if "/." not in f"/{glob.split(pattern)[1]}" and glob.has_wildcard(pattern):
            found = [path for path in found if not is_draft(os.path.basename(path))]
        found = sidecars.unless_all(found, sidecars.is_ours)
        expansions.append(Expansion.of(name, pattern, found))
    names = [
        urls.hand_out(each.drafts.get(path, path), each.name)
        for each in expansions
        for path in each.paths
    ]
    try:
        require_whole_series(matches := _by_pattern(expansions))
    except (errors.NotFoundError, errors.FailedPreconditionError):
        suspects = list(map(_Suspect, names))
        for each in suspects:
            each.matches = matches
        return list(suspects)
    return names


def refuse_suspects(paths: object) -> None:
    """Raises if `paths` holds all that `gfile.glob` gave, and that was no whole series."""
    if isinstance(paths, (tuple, Mapping)):
        for part in paths.values() if isinstance(paths, Mapping) else paths:
            refuse_suspects(part)
    names = paths if isinstance(paths, (list, tuple)) else ()
    listings = {id(name.matches): name.matches for name in names if isinstance(name, _Suspect)}
    for matches in listings.values():
        given = sum(getattr(name, "matches", None) is matches for name in names)
        if given >= sum(map(len, matches.values())):
            require_whole_series(matches)


def bound_names(paths: object, storage_options: StorageOptions) -> list[str]:
    """The `path_names` of files to read, with handles for their credentials (see `_base.urls`)."""
    refuse_suspects(paths)
    return urls.bind_all_for_reading(path_names(paths), storage_options)


def expand_paths(filenames: object, endings: tuple[str, ...] = RECORD_SIDECARS) -> list[str]:
    """The files that `TFRecordDataset` reads, in the order given. See `expand`."""
    names = sidecars.without_strays(list(path_names(filenames)))
    # A long list of files needs no expanding, which would take seconds.
    if _are_files(names) and not any(mixed_generations(names)):
        for url in {name.partition("://")[0]: name for name in names if "://" in name}.values():
            file_system.locate(url)  # raises if its store's client is missing
        return names
    return checked_paths(expand(names, endings))


def expand(names: Sequence[str], endings: tuple[str, ...] = RECORD_SIDECARS) -> list[Expansion]:
    """Each glob or folder becomes its files, sorted, without sidecars, hidden files or subfolders.

    If a file has exactly that name, the name is not taken for a glob. A plain name is kept even if
    it is missing, to fail when it is read.
    `endings` are those of the sidecars' names.

    Raises:
        NotFoundError: A glob or a folder gives no file.
        InvalidArgumentError: A folder holds several splits.
    """
    paths = list(map(file_system.locate, names))
    # There may be thousands of these, and each question to a store is a request.
    doubtful = [path for path in paths if not (is_url(path) and _is_one_shard(path))]
    found = dict(zip(doubtful, file_system.statuses(doubtful), strict=True))
    expansions = []
    for name, path in zip(names, paths, strict=True):
        status = found.get(path)
        if status is not None and status.is_folder:
            pattern, files = os.path.join(path, "*"), _expand_folder(path, endings)
        elif glob.has_wildcard(path) and status is None and not os.path.lexists(path):
            pattern, files = path, _expand_glob(path, endings)
        else:
            expansions.append(Expansion(name, None, [path]))
            continue
        if not (files := sidecars.committed(files)):
            message = f"{path} gives only files that a job has replaced, or has not committed."
            raise errors.NotFoundError(message, path=path)
        if not (expansion := Expansion.of(name, pattern, files)).paths:
            raise journal.unfinished(files[0])
        expansions.append(expansion)
    return expansions


def checked_paths(expansions: Sequence[Expansion]) -> list[str]:
    """All the files, once where patterns overlap, if each glob gave the shards that it asks for.

    URLs come back bound only if they were.

    Raises:
        NotFoundError: A shard is missing.
        FailedPreconditionError: There are two generations of shards.
    """
    return [
        (urls.hand_out if each.pattern else urls.unbind)(name, each.name) if "://" in name else name
        for path, each in _checked(expansions)
        for name in [each.drafts.get(path, path)]
    ]


def named_paths(expansions: Sequence[Expansion]) -> list[str]:
    """The files that were named one by one."""
    return [path for each in expansions if not each.pattern for path in each.paths]


def _checked(expansions: Sequence[Expansion]) -> Iterator[tuple[str, Expansion]]:
    for error in mixed_generations(named_paths(expansions)):
        raise error
    require_whole_series(_by_pattern(expansions))
    return _each_once(expansions)


def _by_pattern(expansions: Sequence[Expansion]) -> dict[str, list[str]]:
    return {each.pattern: each.paths for each in expansions if each.pattern}


def _each_once(expansions: Sequence[Expansion]) -> Iterator[tuple[str, Expansion]]:
    """Each path, with what gave it. A glob gives no file that another name gives.

    A name or a glob that is written twice is meant twice. A file is also known again through a
    link to its folder.
    """
    if len(expansions) == 1 and len(glob.folders_of(expansions[0].paths)) == 1:
        yield from zip(expansions[0].paths, repeat(expansions[0]))
        return
    real_folder = cache(lambda folder: folder if is_url(folder) else os.path.realpath(folder))

    def place(path: str) -> tuple[str, str]:
        folder, slash, name = path.removeprefix("file://").rpartition("/")
        return real_folder(folder + slash), name

    has_globs = any(each.pattern for each in expansions)
    seen = set(map(place, named_paths(expansions) if has_globs else ()))
    given: dict[str, list[str]] = {}
    for each in expansions:
        name, pattern, paths, _ = each
        if pattern and name not in given:
            given[name] = []
            for path in paths:
                if (where := place(path)) not in seen:
                    seen.add(where)
                    given[name].append(path)
        yield from ((path, each) for path in (given[name] if pattern else paths))


def _data_among(found: glob.Entries, pattern: str) -> list[str]:
    """Beside shards, a JSON file is a sidecar. Among images, it may be what the user is after."""
    root = _root_length(pattern)

    def is_beside_records(path: str) -> bool:
        is_hidden = "/." in f"/{path[root:]}"
        return found[path] or is_hidden or sidecars.is_sidecar(path[root:])

    def is_records(path: str) -> bool:
        name = path.rpartition("/")[2]
        return (is_shard(name) or ".tfrec" in name) and not is_beside_records(path)

    paths = [path for path in found if not (found[path] and pattern.endswith("**"))]
    if any(map(is_records, paths)):
        return sidecars.committed([path for path in paths if not is_beside_records(path)])
    paths = [path for path in paths if not sidecars.is_bookkeeping(path[root:])]
    return sidecars.committed([p for p in paths if not sidecars.is_index_of(p, found)])


def _root_length(pattern: str) -> int:
    """How much of each match the user has spelled out, and so cannot be a sidecar's folder."""
    return len(glob.split(pattern)[0] or "./")


def _is_one_shard(path: str) -> bool:
    return _ONE_SHARD.search(path) is not None and not glob.has_wildcard(path)


def _are_files(names: Sequence[str]) -> bool:
    """Whether `expand` would keep the names as they are. It asks no store."""
    joined = "".join(names)
    if glob.has_wildcard(joined):
        return False
    if ":" in joined:
        return all(is_url(name) and _ONE_SHARD.search(name) for name in names)
    return not local.any_is_folder(names)


def _expand_glob(pattern: str, endings: tuple[str, ...]) -> list[str]:
    found = glob.glob(pattern, skip_hidden=True, skip_unreadable=False)
    root = _root_length(pattern)
    files = [m for m in found if not found[m] and not sidecars.is_sidecar(m[root:], endings)]
    if files:
        return files
    message = f"No files match {pattern}"
    if found:
        message = f"{pattern} matches only folders and sidecar files, such as {next(iter(found))}"
    elif not os.path.isabs(pattern) and not is_url(pattern):
        message += f" (the working directory is {os.getcwd()})"
    raise errors.NotFoundError(message, path=pattern)


def _expand_folder(folder: str, endings: tuple[str, ...]) -> list[str]:
    is_folder = file_system.listing(folder)
    names = [name for name in is_folder if not name.startswith(".")]
    files = [
        name for name in names if not is_folder[name] and not sidecars.is_sidecar(name, endings)
    ]
    subfolders = [name for name in names if is_folder[name] and not sidecars.is_bookkeeping(name)]

    splits = find_splits(files or subfolders)
    if len(splits) > 1:
        split = next((name for name in splits if "train" in name.lower()), next(iter(splits)))
        one, everything = split_pattern(split, splits[split], files or subfolders), "*"
        if not files:
            one, everything = f"{one}/*", "*/*"
        root = glob.escape(folder)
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
    return [os.path.join(folder, name) for name in files]
