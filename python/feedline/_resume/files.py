"""Recognises a list of files, wherever they lie."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from feedline._resume.digest import DIGEST_LENGTH, digest, spread

# The files are described in groups, so that a difference can be placed, in a bounded size.
_GROUPS = 8
_MOST_SIZES = 2048  # in each group
_MOST_SAMPLES = 16  # in each group
_SAMPLE_BYTES = 1024
_ASPECTS = ("names", "sizes", "contents")


def describe(paths: Sequence[bytes]) -> dict[str, Any]:
    """Their number, and for each aspect the digests of the groups, joined."""
    groups = _groups(paths)
    names = [[os.path.basename(path) for path in group] for group in groups]
    sizes = [[_size(group[at]) for at in spread(len(group), _MOST_SIZES)] for group in groups]
    samples = [[_sample(group[at]) for at in spread(len(group), _MOST_SAMPLES)] for group in groups]
    digests = ["".join(map(digest, aspect)) for aspect in (names, sizes, samples)]
    return {"count": len(paths), **dict(zip(_ASPECTS, digests, strict=True))}


def difference(saved: dict[str, Any], paths: Sequence[bytes], found: dict[str, Any]) -> str | None:
    """How the files that `found` describes differ from the saved ones, if they do."""
    if saved["count"] != found["count"]:
        return f"it read {saved['count']} file(s), and this data set reads {found['count']}"
    for aspect in _ASPECTS:
        for index, group in enumerate(_groups(paths)):
            place = slice(index * DIGEST_LENGTH, (index + 1) * DIGEST_LENGTH)
            if saved[aspect][place] == found[aspect][place]:
                continue
            first, last = (repr(os.fsdecode(path)) for path in (group[0], group[-1]))
            where = f"at {first}" if len(group) == 1 else f"among {first} to {last}"
            order = " or their order" if aspect == "names" else ""
            return f"the files' {aspect}{order} differ, first {where}"
    return None


def _groups(paths: Sequence[bytes]) -> list[Sequence[bytes]]:
    count = min(len(paths), _GROUPS)
    bounds = [len(paths) * index // count for index in range(count)] + [len(paths)]
    return [paths[start:end] for start, end in pairwise(bounds)]


def _size(path: bytes) -> int | None:
    """None for what is missing, and for pipes and their like, which must not be opened."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _sample(path: bytes) -> str | None:
    size = _size(path)
    if size is None:
        return None
    offsets = (0, size // 2, max(size - _SAMPLE_BYTES, 0))
    try:
        with open(path, "rb", buffering=0) as file:
            return digest([os.pread(file.fileno(), _SAMPLE_BYTES, offset) for offset in offsets])
    except OSError:
        return None
