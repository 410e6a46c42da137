"""Telling from names such as `train-00003-of-00032` whether shards make one whole series."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from feedline._base import errors
from feedline._storage import glob

_SHARD = re.compile(r"(|.*\D)(\d{1,9})-of-(\d{1,9})(?!\d)(.*)", re.ASCII | re.DOTALL)
# Photo editors number their exports in the same way.
_MEDIA = re.compile(r"\.(jpe?g|png|gif|bmp|webp|tiff?|wav|flac|mp[34]|pdf)$", re.IGNORECASE)
# Some tools end each shard's name with its own hash or number of records.
_OWN_TAG = re.compile(r"(?<=[-_.])(\d+|[0-9a-f]{8,})(?![^-_.])")
# What the name of a recompressed shard, a backup or an unfinished download differs by.
_VARIANT = re.compile(
    r"(\.(tfrecords?|tfrec|gz|gzip|zz|zlib|zst|zstd|bak|old|orig|tmp|part|partial|crdownload)"
    r"|_\.gstmp|~| copy| ?\(\d+\))+$",
    re.IGNORECASE,
)
_MOST_CONSIDERED = 200_000


class _Series(NamedTuple):
    """Its shards are `{folder}/{before}{number}-of-{total}{after}`, where a tag is a `*`."""

    folder: str
    before: str
    total: str
    after: str

    def pattern(self) -> str:
        return os.path.join(self.folder, f"{self.before}*-of-{self.total}{self.after}")


def is_shard(name: str) -> bool:
    return _parsed(name) is not None


def missing_shards(paths: Iterable[str]) -> Iterator[str]:
    """The paths that are absent from each series that some of `paths` belong to, in order."""
    for series, shards in _joined_across_folders(_by_series(paths)).items():
        count, present = int(series.total), {int(shard[2]) for shard in shards}
        width, endings = min(len(shard[2]) for shard in shards), {shard[4] for shard in shards}
        after = endings.pop() if len(endings) == 1 else series.after
        first = 1 if count in present and 0 not in present else 0  # some tools count from 1
        for number in range(first, first + count):
            if number not in present:
                name = f"{series.before}{number:0{width}}-of-{series.total}{after}"
                yield os.path.join(series.folder, name)


def mixed_generations(paths: Iterable[str]) -> Iterator[errors.OpError]:
    """An error for each name that has several series, as when it was resharded or recompressed."""
    generations: dict[tuple[str, str, str], list[_Series]] = {}
    for series in _by_series(paths):
        name = series.folder, series.before, _VARIANT.sub("", series.after)
        generations.setdefault(name, []).append(series)
    for first, *others in generations.values():
        if others:
            patterns = " and ".join(f"'{each.pattern()}'" for each in (first, *others))
            yield errors.FailedPreconditionError(
                f"{patterns} are different generations of shards, which probably hold the same "
                "records. Remove the old one, or name the one to read by its pattern. To read "
                "them all, give a pattern for each.",
                path=first.pattern(),
            )


def require_whole_series(matches: Mapping[str, Sequence[str]]) -> None:
    """Raises unless the paths that each pattern matched are the shards that it asked for.

    A pattern asks for one generation, and for each shard of it whose name it would match.
    """
    for paths in matches.values():
        for error in mixed_generations(paths):
            raise error
    shards = [path for paths in matches.values() for path in paths if "-of-" in path]
    asked: dict[str, list[str]] = {}
    for pattern, paths in matches.items():
        if glob.has_wildcard(names := glob.for_names(pattern)):
            for folder in set(map(os.path.dirname, paths)):
                asked.setdefault(folder, []).append(names)
    missing = [
        path
        for path in islice(missing_shards(dict.fromkeys(shards)), _MOST_CONSIDERED)
        for folder, name in [os.path.split(path)]
        if any(glob.name_matches(name, names) for names in asked.get(folder, ()))
    ]
    if missing:
        others = f", and so are {len(missing) - 1} more" if len(missing) > 1 else ""
        raise errors.NotFoundError(
            f"The series of shards is incomplete: {missing[0]} is missing{others}. Copy or write "
            "it again. To read only some shards, give a pattern that matches only them, or spell "
            "out their names.",
            path=missing[0],
        )


def _parsed(name: str) -> re.Match[str] | None:
    return _SHARD.fullmatch(name) if "-of-" in name and not _MEDIA.search(name) else None


def _by_series(paths: Iterable[str]) -> dict[_Series, list[re.Match[str]]]:
    found: dict[_Series, list[re.Match[str]]] = {}
    for folder, name in (os.path.split(path) for path in paths if "-of-" in path):
        if shard := _parsed(name):
            series = _Series(folder, shard[1], shard[3], _OWN_TAG.sub("*", shard[4]))
            found.setdefault(series, []).append(shard)
    return found


def _joined_across_folders(
    found: dict[_Series, list[re.Match[str]]],
) -> dict[_Series, list[re.Match[str]]]:
    """A series may be spread over folders, as over disks. Then no number comes twice."""
    namesakes: dict[_Series, list[_Series]] = {}
    for series in found:
        namesakes.setdefault(series._replace(folder=""), []).append(series)
    joined: dict[_Series, list[re.Match[str]]] = {}
    for parts in namesakes.values():
        shards = [shard for series in parts for shard in found[series]]
        is_spread = len({int(shard[2]) for shard in shards}) == len(shards)
        joined |= {parts[0]: shards} if is_spread else {series: found[series] for series in parts}
    return joined
