"""The file that lists a new set of shards while they take the place of the old ones."""

from __future__ import annotations

import os
from typing import NamedTuple

from feedline import _core, _drafts, errors

_VERSION = 1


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
    import json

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
    is_own = is_own and all(map(_drafts.is_draft, journal.drafts))
    has_folders = "/" in "".join([journal.stem, *journal.drafts, *journal.names])
    return journal if is_own and not has_folders else None
