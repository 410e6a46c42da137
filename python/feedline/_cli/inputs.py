"""From the names on the command line to the files to read."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from feedline._base import errors, urls
from feedline._base.paths import with_shards_advice
from feedline._cli.arguments import UsageError
from feedline._cli.output import Output
from feedline._cli.text import counted
from feedline._storage import file_system, files, glob, journal, sidecars
from feedline._storage.shard_series import missing_shards, mixed_generations
from feedline._storage.status import Status

_MOST_GAPS = 100_000
_ASKED_AT_ONCE = 256

# Of the inputs, so that a store is asked only once.
_statuses: dict[str, Status | None] = {}


def record_files(names: Sequence[str], out: Output, *, any_part: bool = False) -> list[str]:
    """As for `TFRecordDataset`, but a folder may hold several splits.

    A list of files, as a shell's glob gives, must also be a whole series, unless `any_part` will
    do.
    """
    expansions = _expansions(names, out, one_split=False)
    paths = _existing(files.checked_paths(expansions))
    if not any_part and len(paths) > 1:
        for path in _absent(missing_shards(files.named_paths(expansions))):
            raise errors.NotFoundError(f"{path}: This shard is missing.", path=path)
    return paths


def unchecked_files(
    names: Sequence[str], out: Output, *, one_split: bool = False
) -> tuple[list[str], list[errors.OpError]]:
    """The files, and an error for each mixture of generations. `absent_shards` finds the gaps."""
    expansions = _expansions(names, out, one_split=one_split)
    groups = [files.named_paths(expansions), *(each.paths for each in expansions if each.pattern)]
    mixtures = [error for paths in groups for error in mixed_generations(paths)]
    if waiting := [name for each in expansions for name in each.drafts]:
        mixtures.append(journal.unfinished(waiting[0]))
    paths = [each.drafts.get(path, path) for each in expansions for path in each.paths]
    return _existing(paths), mixtures


def _expansions(names: Sequence[str], out: Output, *, one_split: bool) -> list[files.Expansion]:
    # The shell expands a glob before we see it, so its sidecars have to be left out here.
    wanted = sidecars.committed(sidecars.unless_all(names, _is_sidecar)) or names
    if left_out := sorted({*names} - {*wanted}):
        out.note(f"Left out {counted(len(left_out), 'sidecar file')}, such as {left_out[0]}.")
    try:
        return [_expand(name, one_split) for name in wanted]
    except (errors.NotFoundError, errors.InvalidArgumentError, errors.UnimplementedError) as error:
        raise UsageError(error.message) from None


def _existing(paths: list[str]) -> list[str]:
    _statuses.clear()
    _statuses.update(zip(paths, file_system.statuses(paths), strict=True))
    for path in paths:
        if _statuses[path] is None and not os.path.lexists(path):
            raise UsageError(with_shards_advice(f"{path}: There is no such file or folder.", path))
    return paths


def real_name(path: str) -> str:
    """The same for all names that lead to one file."""
    if urls.is_url(path):
        return os.fsdecode(urls.identity(os.fsencode(path)))
    return os.path.realpath(path)


def repeated(paths: Sequence[str]) -> str | None:
    """The first path that leads to the same file as an earlier one."""
    seen = set()
    for path in paths:
        if (real := real_name(path)) in seen:
            return path
        seen.add(real)
    return None


def would_take_in(name: str, path: str) -> bool:
    """Whether `name` is a folder or a glob that would give a new file at `path`."""
    folder, pattern = file_system.locate(name), "*"
    if not file_system.is_folder(folder):
        if os.path.lexists(folder) or not glob.has_wildcard(folder):
            return False
        folder, pattern = glob.split(folder)
    root, target = real_name(folder or ".").rstrip("/"), _absolute(path)
    above = os.path.dirname(target)
    while real_name(above).rstrip("/") != root:
        if above == (above := os.path.dirname(above)) or not above:
            return False
    return glob.path_matches(target[len(above) :].lstrip("/"), pattern)


def _absolute(path: str) -> str:
    return path if urls.is_url(path) else os.path.abspath(path)


def absent_shards(paths: list[str], names: list[str], out: Output) -> Iterator[str]:
    """The shards that the names promise, and that are neither among `paths` nor on disk."""
    absent = _absent(missing_shards(paths))
    if len(paths) == 1 and paths == names:  # the question is about this file alone
        for path in islice(absent, 1):
            out.note(f"Other shards of its series are missing, such as {path}.")
        return
    yield from islice(absent, _MOST_GAPS)
    if next(absent, None):
        out.note(f"Only the first {_MOST_GAPS:,} missing shards are listed.")


def _absent(paths: Iterator[str]) -> Iterator[str]:
    while some := list(islice(paths, _ASKED_AT_ONCE)):
        pairs = zip(some, file_system.are_taken(some), strict=True)
        yield from (path for path, is_taken in pairs if not is_taken)


def _is_sidecar(name: str) -> bool:
    return sidecars.is_sidecar(os.path.basename(name)) and os.path.lexists(name)


def _expand(name: str, one_split: bool) -> files.Expansion:
    try:
        return files.expand([name])[0]
    except errors.InvalidArgumentError:
        if one_split or not file_system.is_folder(name):
            raise
    everything = os.path.join(glob.escape(name), "*")
    try:
        return files.expand([everything])[0]
    except errors.NotFoundError:  # each split has a folder of its own
        return files.expand([os.path.join(everything, "*")])[0]


def size_on_disk(path: str) -> int:
    """Of one of the `record_files`. 0 if it cannot be reached: reading it will say why."""
    status = _statuses.get(path)
    return status.size if status else 0


def is_regular(path: str) -> bool:
    """Whether one of the `record_files` can be read twice."""
    status = _statuses.get(path)
    return status is not None and status.is_file
