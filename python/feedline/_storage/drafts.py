"""The hidden names that files have while they are written. No glob or folder gives them as data."""

from __future__ import annotations

import os
import shlex

from feedline._base.urls import shown

PREFIX = ".feedline-"
_JOURNAL = "journal"


def is_draft(name: str) -> bool:
    """Whether a file of this name, without its folder, belongs to a write that has not finished."""
    return name.startswith(PREFIX)


def start_of(path: str) -> str:
    """How the hidden files of all writes to the shards of `path` begin, with their folder."""
    import hashlib  # slow to import

    folder, stem = os.path.split(path)
    # Not the name itself, which may be too long, or be matched by a pattern for the shards.
    return os.path.join(folder, f"{PREFIX}{hashlib.sha256(os.fsencode(stem)).hexdigest()[:16]}-")


def journal_of(path: str) -> str:
    """The file that exists while the shards of `path` are replaced (see `_io.replacement`)."""
    return start_of(path) + _JOURNAL


def journal_beside(draft: str) -> str:
    """The name of the journal that would list a draft of this name."""
    return draft[: len(start_of(""))] + _JOURNAL


def is_journal(name: str) -> bool:
    return is_draft(name) and name.endswith(f"-{_JOURNAL}")


def recovery_advice(path: str) -> str:
    folder = shlex.quote(os.path.dirname(shown(path)) or ".")
    return (
        f"The write to {shown(path)} has not given all shards their names. No record is lost: "
        f"unless it is still running, finish it with `feedline recover {folder}`."
    )
