"""Telling from their names that files belong to different splits of a dataset."""

from __future__ import annotations

import re

from feedline._storage import glob

_SPLIT_WORD = r"(?i)(?<![a-z])(?:train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?|eval|dev)(?![a-z])"
# TFDS puts the split here, whatever it is called.
_TFDS_SHARD = r".+-([A-Za-z][^-.]*)\.tfrecord-\d{5,}-of-\d{5,}"


def find_splits(names: list[str]) -> dict[str, list[str]]:
    """The names that mention a split, grouped by that split."""
    words = {name: found for name in names if (found := _split_words(name))}
    # A word that all have, as in "test_run-train" and "test_run-eval", tells none apart.
    shared = set.intersection(*map(set, words.values())) if words else set()
    splits: dict[str, list[str]] = {}
    for name, found in words.items():
        distinctive = [word for word in found if word not in shared] or found
        splits.setdefault(distinctive[-1], []).append(name)
    return splits


def split_pattern(split: str, members: list[str], names: list[str]) -> str:
    """A short glob that picks a split's `members` out of `names`."""
    first = members[0]
    for end in (match.end() for match in re.finditer(re.escape(split), first)):
        pattern = glob.escape(first[: end + 1]) + "*"
        if [name for name in names if glob.name_matches(name, pattern)] == members:
            return pattern
    return f"*{glob.escape(split)}*"


def without_splits(name: str) -> str:
    """What the names of one dataset's splits have in common."""
    return re.sub(_SPLIT_WORD, "", name)


def _split_words(name: str) -> list[str]:
    shard = re.fullmatch(_TFDS_SHARD, name)
    return [shard[1]] if shard else re.findall(_SPLIT_WORD, name)
