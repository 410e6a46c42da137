"""Putting a new set of shards in the place of the old one, so that a whole set exists throughout.

No file system renames many files at once. So the new shards are written as hidden drafts, and then
a journal lists them. Until the journal exists the old set is untouched. From then on the new set
is whole, partly under the drafts' names, and `_carry_out` can be repeated until all have theirs.

Meanwhile a listing shows a series with a gap, which sends readers to the journal. It never shows
old and new shards in one series, nor no shard at all, which a pattern for several sets would not
notice: one old shard stays until a new one has its name.
"""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from feedline import _core
from feedline._base import errors
from feedline._base.urls import is_url, shown
from feedline._io.locks import locked
from feedline._io.writer import TFRecordWriter
from feedline._storage import file_system
from feedline._storage.drafts import (
    is_draft,
    is_journal,
    journal_beside,
    journal_of,
    recovery_advice,
    start_of,
)
from feedline._storage.journal import Journal, read_journal


def shard_names(path: str, count: int) -> list[str]:
    return [f"{path}-{index:05d}-of-{count:05d}" for index in range(count)]


def existing_shards(path: str) -> list[str]:
    """The files that an earlier write to `path` made, and that the next one replaces."""
    folder, stem = os.path.split(path)
    pattern = re.compile(re.escape(stem) + r"-\d{5,}-of-\d{5,}")
    return [os.path.join(folder, name) for name in _names_in(folder) if pattern.fullmatch(name)]


class Replacement:
    """One write to `path`. In a `with` block, write files named by `new_draft`, and `publish` them.

    The block begins by removing what dead writers left. If it raises before the journal is written,
    nothing has changed. If it raises later, the replacement is finished first.
    """

    def __init__(self, path: str, *, sync: bool = True) -> None:
        self.path, self._sync = path, sync
        self._folder, self._stem = os.path.split(path)
        self._token = uuid.uuid4().hex[:16]
        self._process = os.getpid()
        self._held = ExitStack()

    def __getstate__(self) -> dict[str, Any]:
        """A copy only names drafts, as in a task on another node."""
        return {**vars(self), "_held": ExitStack(), "_process": None}

    def new_draft(self) -> str:
        return f"{start_of(self.path)}{self._token}-{uuid.uuid4().hex[:16]}.part"

    def __enter__(self) -> Replacement:
        file_system.of(self.path).make_folders(self._folder, sync=self._sync)
        _remove_abandoned_drafts(start_of(self.path))
        self._held.enter_context(locked(_lock_of(self.path, self._token)))
        return self

    def require_no_records(self) -> None:
        """Call this before publishing no records. Replacing records by none is usually a slip."""
        is_pending = read_journal(journal_of(self.path)) is not None
        if is_pending or any(map(_has_content, existing_shards(self.path))):
            raise errors.FailedPreconditionError(
                f"There are no records to write, but the shards of {self.path} hold some, so they "
                "were left as they are. Was the data a generator that had been used up? To empty "
                "the shards, remove them first.",
                path=self.path,
            )

    def publish(
        self, shards: Sequence[str], sidecars: Mapping[str, str] | None = None
    ) -> list[str]:
        """Names the drafts in `shards`, and returns the names. `sidecars` maps names to drafts."""
        sidecars = sidecars or {}
        names = shard_names(self.path, len(shards))
        drafts, targets = [*shards, *sidecars.values()], [*names, *sidecars]
        if self._sync:
            file_system.sync(drafts)
        with locked(_lock_of(self.path)):
            old, earlier = existing_shards(self.path), read_journal(journal_of(self.path))
            for name in filter(os.path.isdir, [*old, *targets]):
                message = f"{name} is a folder, so it cannot be replaced. Write to another path."
                raise errors.FailedPreconditionError(message, path=name)
            if len(drafts) == 1 and old in ([], names) and earlier is None:
                _move([(drafts[0], names[0])], self._folder, self._sync)
                return names
            self._commit(drafts, targets)
            if earlier is not None:
                _remove_drafts(self.path, earlier.token)
        return names

    def _commit(self, drafts: list[str], names: list[str]) -> None:
        if not all(file_system.are_taken(drafts)):
            raise _overtaken(self.path)
        bare = ([os.path.basename(each) for each in paths] for paths in (drafts, names))
        journal, draft = Journal(self._stem, self._token, *bare), self.new_draft()
        with TFRecordWriter(draft) as writer:
            writer.write(journal.record())
        if self._sync:
            file_system.sync([draft])
            file_system.of(self.path).sync_folder(self._folder)
        _move([(draft, journal_of(self.path))], self._folder, self._sync)
        _carry_out(self._folder, journal, self._sync)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if os.getpid() != self._process:  # the files are the parent's
            return
        with self._held:
            if error is not None:
                self._clean_up(error)

    def remove_drafts(self) -> None:
        """Removes those that still have a draft's name."""
        _remove_drafts(self.path, self._token)

    def _clean_up(self, error: BaseException) -> None:
        with suppress(errors.OpError):
            journal = read_journal(journal_of(self.path))
            if journal is None or journal.token != self._token:
                return self.remove_drafts()
            note = recovery_advice(self.path)
            try:
                if _resume(self._folder, journal, self._sync):
                    note = f"The new shards of {shown(self.path)} are all in place."
            finally:
                error.add_note(note)


def recover(folder: str) -> list[str]:
    """Finishes each interrupted replacement in `folder`. Returns the path that each was to."""
    paths = []
    for name in filter(is_journal, _names_in(folder)):
        journal = read_journal(os.path.join(folder, name))
        if journal is not None and _resume(folder, journal, sync=True):
            paths.append(os.path.join(folder, journal.stem))
    return paths


def remove_dead_drafts(folder: str) -> list[str]:
    """Removes those of the writes that were killed before their journal, and gives their names.

    A store has no locks, so there a write that is still running counts as killed, and will fail.
    """
    hidden = set(filter(is_draft, _names_in(folder)))
    # Beside a journal that cannot be read, the drafts may be all that is left of the records.
    starts = {name[: len(start_of(""))] for name in hidden if journal_beside(name) not in hidden}
    for start in sorted(starts):
        _remove_abandoned_drafts(os.path.join(folder, start))
    return sorted(hidden.difference(_names_in(folder)))


def _resume(folder: str, journal: Journal, sync: bool) -> bool:
    """False if another process has finished or replaced the journal meanwhile."""
    path = os.path.join(folder, journal.stem)
    with locked(_lock_of(path)):
        if is_current := read_journal(journal_of(path)) == journal:
            _carry_out(folder, journal, sync)
    return is_current


def _carry_out(folder: str, journal: Journal, sync: bool) -> None:
    """Takes a replacement to its end, from wherever it has stopped."""
    path = os.path.join(folder, journal.stem)
    system = file_system.of(path)
    found = {os.path.join(folder, name) for name in _names_in(folder)}
    moves = [
        (os.path.join(folder, draft), os.path.join(folder, name))
        for draft, name in zip(journal.drafts, journal.names, strict=True)
    ]
    for draft, name in moves:
        if draft not in found and name not in found:
            raise errors.DataLossError(
                f"The write to {path} cannot be finished, since {draft} is gone. Write it again.",
                path=path,
            )
    old = sorted(set(existing_shards(path)) - {name for _, name in moves})
    if moves[0][0] in found:  # so whatever has a name is old
        system.remove([*old[1:], *(name for _, name in moves[1:] if name in found)])
        if sync:
            system.sync_folder(folder)
        _move(moves[:1], folder, sync)
        del old[1:]
    system.remove(old)
    _move([(draft, name) for draft, name in moves[1:] if draft in found], folder, sync)
    if read_journal(journal_of(path)) != journal:
        raise _overtaken(path)
    system.remove([journal_of(path)])


def _has_content(shard: str) -> bool:
    try:
        return len(_core.Scan(os.fsencode(shard)).next()) > 0
    except errors.DataLossError:
        return True


def _move(moves: list[tuple[str, str]], folder: str, sync: bool) -> None:
    file_system.of(folder).move(moves)
    if sync:
        file_system.of(folder).sync_folder(folder)


def _overtaken(path: str) -> errors.OpError:
    return errors.AbortedError(
        f"Another process has written to {path} meanwhile, or has removed the hidden files of this "
        "write. Write it again, from one process.",
        path=path,
    )


def _names_in(folder: str) -> list[str]:
    """Not through `exists`, for which a file that cannot be examined is absent."""
    try:
        return list(file_system.listing(folder or "."))
    except errors.NotFoundError:
        return []


def _names_from(start: str) -> list[str]:
    folder, first = os.path.split(start)
    return [os.path.join(folder, name) for name in _names_in(folder) if name.startswith(first)]


def abort_uploads(start: str) -> list[str]:
    return file_system.remote().abort_uploads(start) if is_url(start) else []


def _remove_drafts(path: str, token: str) -> None:
    start = f"{start_of(path)}{token}-"
    file_system.of(path).remove(_names_from(start))
    with suppress(errors.OpError):  # listing uploads needs a permission of its own
        abort_uploads(start)


def _remove_abandoned_drafts(start: str) -> None:
    """`start` is how the hidden files of all writes to one path begin."""
    with suppress(errors.OpError):
        abort_uploads(start)
    found = (
        re.match(r"[0-9a-f]{16}(?=-|\.lock)", name[len(start) :]) for name in _names_from(start)
    )
    for token in sorted({match[0] for match in found if match}):
        with suppress(errors.OpError), locked(f"{start}{token}.lock", wait=False) as is_dead:
            folder, first = os.path.split(start)
            journal = read_journal(os.path.join(folder, journal_beside(first)))
            if is_dead and (journal is None or journal.token != token):
                file_system.of(start).remove(_names_from(f"{start}{token}-"))


def _lock_of(path: str, token: str = "journal") -> str:
    """A writer holds that of its token while it lives, and the journal's while it publishes."""
    return f"{start_of(path)}{token}.lock"
