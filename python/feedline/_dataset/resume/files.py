"""Recognises a list of files, wherever they lie."""

from __future__ import annotations

import heapq
import os
import re
import zlib
from collections.abc import Sequence
from itertools import chain, islice, pairwise
from typing import Any
from urllib.parse import quote

from feedline._base.urls import identity, shown
from feedline._dataset.resume.digest import DIGEST_LENGTH, digest, spread
from feedline._storage import file_system

# The files are described in groups, so that a difference can be placed, in a bounded size.
_GROUPS = 8
_MOST_SIZES = 2048  # in each group
_MOST_SAMPLES = 16  # in each group
_SAMPLE_BYTES = 1024
_SKETCHED = 12
_ASPECTS = ("names", "sizes", "contents")
_ONCE_SIGNING = rb"(?i)s[a-z]{1,4}=|[^=]*(signature|expires|token|key-?(pair-)?id|accessid|policy)"


def describe(paths: Sequence[bytes]) -> dict[str, Any]:
    """Their number, and for each aspect the digests of the groups, joined."""
    groups = _groups(paths)
    names = [[os.path.basename(identity(path)) for path in group] for group in groups]
    sized, sampled = (
        [[group[at] for at in spread(len(group), most)] for group in groups]
        for most in (_MOST_SIZES, _MOST_SAMPLES)
    )
    size_of = _sizes(list({*chain(*sized, *sampled)}))
    sample_of = _samples({path: size_of[path] for path in chain(*sampled)})
    sizes = [[size_of[path] for path in group] for group in sized]
    samples = [[sample_of[path] for path in group] for group in sampled]
    digests = ["".join(map(digest, aspect)) for aspect in (names, sizes, samples)]
    return {"count": len(paths), **dict(zip(_ASPECTS, digests, strict=True))}


def sketch(paths: Sequence[bytes]) -> list[str]:
    """Digests of a few files. Two lists that have most files in common share some of these."""
    chosen = heapq.nsmallest(
        _SKETCHED, paths, lambda path: zlib.crc32(os.path.basename(identity(path)))
    )
    return [sample for sample in _samples(_sizes(chosen)).values() if sample]


def difference(saved: dict[str, Any], paths: Sequence[bytes], found: dict[str, Any]) -> str | None:
    """How the files that `found` describes differ from the saved ones, if they do."""
    if saved["count"] != found["count"]:
        return f"it read {saved['count']} file(s), and this dataset reads {found['count']}"
    for aspect in _ASPECTS:
        for index, group in enumerate(_groups(paths)):
            place = slice(index * DIGEST_LENGTH, (index + 1) * DIGEST_LENGTH)
            if saved[aspect][place] == found[aspect][place]:
                continue
            if aspect == "names" and saved[aspect][place] in map(digest, _former_names(group)):
                continue
            first, last = (repr(shown(os.fsdecode(path))) for path in (group[0], group[-1]))
            where = f"at {first}" if len(group) == 1 else f"among {first} to {last}"
            order = " or their order" if aspect == "names" else ""
            return f"the files' {aspect}{order} differ, first {where}"
    return None


def _former_names(paths: Sequence[bytes]) -> list[list[bytes]]:
    """As 0.3.0 saved them. It took more of a query for a signature, and kept links encoded."""
    names = []
    for path in paths:
        url, _, query = identity(path).partition(b"?") if b"://" in path else (path, b"", b"")
        kept = b"&".join(part for part in query.split(b"&") if not re.match(_ONCE_SIGNING, part))
        names.append(os.path.basename(url + b"?" + kept if kept else url))
    encoded = [
        quote(name).encode() + b"".join(rest)
        for name, *rest in (each.partition(b"?") for each in names)
    ]
    return [names, encoded]


def _groups(paths: Sequence[bytes]) -> list[Sequence[bytes]]:
    count = min(len(paths), _GROUPS)
    bounds = [len(paths) * index // count for index in range(count)] + [len(paths)]
    return [paths[start:end] for start, end in pairwise(bounds)]


def _sizes(paths: Sequence[bytes]) -> dict[bytes, int | None]:
    """None for what is missing, and for pipes and their like, which must not be opened."""
    pairs = zip(paths, file_system.statuses(list(map(os.fsdecode, paths))), strict=True)
    return {path: found.size if found and found.is_file else None for path, found in pairs}


def _samples(sizes: dict[bytes, int | None]) -> dict[bytes, str | None]:
    places = [
        (os.fsdecode(path), at)
        for path, size in sizes.items()
        if size is not None
        for at in (0, size // 2, max(size - _SAMPLE_BYTES, 0))
    ]
    found = iter(file_system.samples(places, _SAMPLE_BYTES))
    parts = {
        path: [None] if size is None else list(islice(found, 3)) for path, size in sizes.items()
    }
    return {path: None if None in own else digest(own) for path, own in parts.items()}
