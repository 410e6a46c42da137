"""Telling from names such as `train-00003-of-00032` whether shards make one whole series."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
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


class _Shards(NamedTuple):
    """The numbers in the names of a series, and what follows the total in them."""

    numbers: list[str]
    endings: set[str]


def is_shard(name: str) -> bool:
    return _parsed(name) is not None


def missing_shards(paths: Iterable[str]) -> Iterator[str]:
    """The paths that are absent from each series that some of `paths` belong to, in order."""
    return _missing(_by_series(paths))


def _missing(found: dict[_Series, _Shards]) -> Iterator[str]:
    for series, shards in _joined_across_folders(found).items():
        count, present = int(series.total), set(map(int, shards.numbers))
        width = min(map(len, shards.numbers))
        after = min(shards.endings) if len(shards.endings) == 1 else series.after
        first = 1 if count in present and 0 not in present else 0  # some tools count from 1
        for number in range(first, first + count):
            if number not in present:
                name = f"{series.before}{number:0{width}}-of-{series.total}{after}"
                yield os.path.join(series.folder, name)


def mixed_generations(paths: Iterable[str]) -> Iterator[errors.OpError]:
    """An error for each name that has several series, as when it was resharded or recompressed."""
    return _mixed(_by_series(paths))


def _mixed(found: Iterable[_Series]) -> Iterator[errors.OpError]:
    generations: dict[tuple[str, str, str], list[_Series]] = {}
    for series in found:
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
    found: dict[_Series, _Shards] = {}
    for paths in matches.values():
        for error in _mixed(found := _by_series(paths)):
            raise error
    if len(matches) > 1:
        found = _by_series(dict.fromkeys(chain(*matches.values())))
    asked: dict[str, list[str]] = {}
    for pattern, paths in matches.items():
        if glob.has_wildcard(names := glob.for_names(pattern)):
            for folder in glob.folders_of(paths):
                asked.setdefault(folder, []).append(names)
    missing = [
        path
        for path in islice(_missing(found), _MOST_CONSIDERED)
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


def _by_series(paths: Iterable[str]) -> dict[_Series, _Shards]:
    # There may be very many names, so of those that differ only in their number, one is parsed.
    alike: defaultdict[tuple[str, str, int], list[str]] = defaultdict(list)
    for path in paths:
        head, of, tail = path.rpartition("-of-")
        if of:
            stem = head.rstrip("0123456789")
            alike[stem, tail, len(head)].append(head[len(stem) :])
    found: defaultdict[_Series, _Shards] = defaultdict(lambda: _Shards([], set()))
    for (stem, tail, _), numbers in alike.items():
        for number in numbers:
            folder, name = os.path.split(f"{stem}{number}-of-{tail}")
            if not (shard := _parsed(name)):
                break
            shards = found[_Series(folder, shard[1], shard[3], _OWN_TAG.sub("*", shard[4]))]
            shards.endings.add(shard[4])
            if shard[3] + shard[4] == tail:
                shards.numbers.extend(numbers)
                break
            shards.numbers.append(shard[2])  # its number comes before an earlier "-of-"
    return found


def _joined_across_folders(found: dict[_Series, _Shards]) -> dict[_Series, _Shards]:
    """A series may be spread over folders, as over disks. Then no number comes twice."""
    namesakes: dict[_Series, list[_Series]] = {}
    for series in found:
        namesakes.setdefault(series._replace(folder=""), []).append(series)
    joined: dict[_Series, _Shards] = {}
    for parts in namesakes.values():
        numbers = [number for series in parts for number in found[series].numbers]
        if len(parts) > 1 and len(set(map(int, numbers))) == len(numbers):
            endings = {ending for series in parts for ending in found[series].endings}
            joined[parts[0]] = _Shards(numbers, endings)
        else:
            joined |= {series: found[series] for series in parts}
    return joined
