"""The file that lists a new set of shards while they take the place of the old ones."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from feedline import _core
from feedline._base import errors
from feedline._storage import drafts, file_system, glob

_VERSION = 1
_SHARD = re.compile(r"(.*)-\d{5,}-of-(\d{5,})", re.ASCII | re.DOTALL)


class Journal(NamedTuple):
    """It is stored as one record of JSON, and so has a checksum. Its names have no folder."""

    stem: str
    token: str  # tells the drafts of one write from those of others
    drafts: list[str]
    names: list[str]

    def record(self) -> str:
        import json  # slow to import

        return json.dumps({"version": _VERSION, **self._asdict()})


def read_journal(name: str) -> Journal | None:
    """None if there is none. A failure to look is raised."""
    import json  # slow to import

    try:
        records = _core.Scan(os.fsencode(name)).next()
    except (errors.NotFoundError, errors.DataLossError):  # or power was lost, without `sync`
        return None
    if not len(records):
        return None
    fields = json.loads(records.record(0))
    if (version := fields.pop("version")) != _VERSION:
        raise errors.FailedPreconditionError(
            f"{name} is from an interrupted write, and has version {version}. This release reads "
            f"version {_VERSION}. Run `feedline recover` of the release that wrote it.",
            path=name,
        )
    journal = Journal(**fields)
    # Whoever made the folder must not have us move or remove any other files.
    is_own = all(name.startswith(journal.stem) for name in journal.names)
    is_own = is_own and all(map(drafts.is_draft, journal.drafts))
    has_folders = "/" in "".join([journal.stem, *journal.drafts, *journal.names])
    return journal if is_own and not has_folders else None


def as_finished(paths: list[str], pattern: str) -> tuple[list[str], dict[str, str]]:
    """What `pattern` gives once the replacements among `paths` have finished.

    Also, for each of those files that is still waiting for its name, the draft that holds it.
    """
    series: dict[str, dict[str, str]] = defaultdict(dict)  # each shard's count of shards
    for shard in filter(None, map(_SHARD.fullmatch, paths)):
        series[shard[1]][shard[0]] = shard[2]
    waiting: dict[str, str] = {}
    for prefix, shards in series.items():
        # A series without a gap is all from one write, so that costs no request.
        is_whole = set(map(int, set(shards.values()))) == {len(shards)}
        if is_whole or (journal := _journal_at(drafts.journal_of(prefix))) is None:
            continue
        folder, wanted = os.path.dirname(prefix), glob.for_names(pattern)
        moves = {
            os.path.join(folder, name): os.path.join(folder, draft)
            for name, draft in zip(journal.names, journal.drafts, strict=True)
            if _SHARD.fullmatch(name) and glob.name_matches(name, wanted)
        }
        paths = sorted({*paths} - shards.keys() | {*moves}, key=os.fsencode)
        found = file_system.statuses([draft.removeprefix("file://") for draft in moves.values()])
        waiting.update(move for move, status in zip(moves.items(), found, strict=True) if status)
    return paths, waiting


def without_idle_drafts(names: Sequence[str]) -> list[str]:
    """Removes drafts from a list of names, except those that a journal lists as new shards."""
    if drafts.PREFIX not in "".join(names):
        return list(names)
    kept = []
    for path in names:
        folder, name = os.path.split(path) if drafts.PREFIX in path else ("", "")
        if not drafts.is_draft(name):
            kept.append(path)
            continue
        journal = _journal_at(os.path.join(folder, drafts.journal_beside(name)))
        if journal is not None and drafts.is_journal(name):  # so old shards may be listed too
            raise unfinished(os.path.join(folder, journal.names[0]))
        # One that has got its name meanwhile must fail, and not be left out.
        if (journal and name in journal.drafts) or not file_system.exists(file_system.locate(path)):
            kept.append(path)
    return kept or list(names)


def unfinished(shard: str) -> errors.OpError:
    """The error for a reader that cannot follow the journal of that shard's series."""
    path = re.sub(r"-\d+-of-\d+$", "", shard)
    return errors.FailedPreconditionError(drafts.recovery_advice(path), path=path)


def _journal_at(path: str) -> Journal | None:
    try:
        return read_journal(file_system.locate(path))
    except (errors.PermissionDeniedError, errors.UnauthenticatedError):  # of hidden names, say
        return None
