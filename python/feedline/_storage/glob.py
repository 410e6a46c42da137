"""Wildcards in paths.

Unlike in Python's `glob`, a backslash escapes the next character, `[^a]` negates as `[!a]` does,
and wildcards match a leading dot. That is as in TensorFlow. `**` also matches across folders, but
does not enter hidden ones, which hold snapshots and rubbish.
"""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterable, Sequence

from feedline._base import errors
from feedline._base.urls import is_url, is_web
from feedline._storage import file_system, local

# Paths, and whether each is a folder.
Entries = dict[str, bool]

_ANY_DEPTH = "**"
_DOUBLE_STAR = re.compile(r"((?:\\.|\[[!^]?.[^]]*]|[^\\*]|\*(?!\*))*+)\*{2,}(.*)", re.DOTALL)


def has_wildcard(pattern: str) -> bool:
    """Whether `pattern` has `*`, `?` or `[`."""
    return "*" in pattern or "?" in pattern or "[" in pattern


def escape(name: str) -> str:
    """The pattern that matches only `name`."""
    return re.sub(r"[*?[\\]", r"\\\g<0>", name)


def name_matches(name: str, pattern: str) -> bool:
    """Whether one component of a path matches one component of a pattern."""
    return fnmatch.fnmatchcase(name, _to_fnmatch(pattern))


def split(pattern: str) -> tuple[str, str]:
    """The folder that comes before any wildcard or escape, with its slash, and the rest."""
    start = pattern.rfind("/", 0, len(re.split(r"[*?[\\]", pattern)[0])) + 1
    return pattern[:start], pattern[start:]


def folders_of(paths: Iterable[str]) -> set[str]:
    return set(map(os.path.dirname, {path[: path.rfind("/") + 1] for path in paths}))


def for_names(pattern: str) -> str:
    """What the last component of each match of `pattern` matches."""
    return re.sub(r".*\*\*", "*", os.path.basename(pattern))


def path_matches(path: str, pattern: str) -> bool:
    """Whether a relative path would match a relative pattern, if it existed."""

    def match(names: Sequence[str], parts: Sequence[str]) -> bool:
        if not parts or not names:
            return not parts and not names
        if parts[0] == _ANY_DEPTH:
            return any(match(names[depth:], parts[1:]) for depth in range(len(names)))
        return name_matches(names[0], parts[0]) and match(names[1:], parts[1:])

    return any(match(path.split("/"), parts) for parts in _readings(pattern))


def glob(pattern: str, *, skip_hidden: bool = False, skip_unreadable: bool = True) -> Entries:
    """The files and folders that match a local or bound `pattern`, sorted by their bytes.

    With `skip_hidden`, a name's leading dot must be spelled out in the pattern.
    """
    name = file_system.locate(pattern)
    if not has_wildcard(name) and "\\" not in name:
        [status] = file_system.statuses([name])
        return {} if status is None else {pattern: status.is_folder}
    root, rest = split(name)
    if root.endswith("://"):
        message = f"{name}: The name of a bucket or a host cannot have a wildcard."
        raise errors.InvalidArgumentError(message, path=name)
    if is_url(name) and is_web(name.partition(":")[0]):
        rest = _unescaped_for_web(rest)
    search, found = _Search(is_url(name), skip_hidden, skip_unreadable), Entries()
    for parts in _readings(rest):
        found |= search.matches(root or ".", parts)
    scheme = "file://" if pattern.startswith("file://") else ""
    paths = sorted(found, key=None if "".join(found).isascii() else os.fsencode)
    return {scheme + path: found[path] for path in paths}


def _unescaped_for_web(pattern: str) -> str:
    """Names on the web are listed as users type them, but a pattern may also say `%20`."""
    from feedline._storage.remote.links import spelled  # slow to import

    escapes = "(%[0-9A-Fa-f]{2})+[0-9A-Fa-f]{0,2}"
    return re.sub(escapes, lambda found: escape(spelled(found[0])), pattern)


def _readings(pattern: str) -> list[list[str]]:
    """Lists of components that together match what `pattern` does, with `**` only on its own."""
    readings: list[list[str]] = [[]]
    for part in filter(None, pattern.split("/")):
        readings = [before + after for before in readings for after in _part_readings(part)]
    return [[*parts, "*"] if parts[-1:] == [_ANY_DEPTH] else parts for parts in readings]


def _part_readings(part: str) -> list[list[str]]:
    around = _DOUBLE_STAR.fullmatch(part)
    if around is None or part == _ANY_DEPTH:
        return [[part]]
    before, after = around.groups()
    deeper = [[f"{before}*", _ANY_DEPTH, *rest] for rest in _part_readings(f"*{after}")]
    return _part_readings(f"{before}*{after}") + deeper


class _Search:
    """Lists each folder once, and all folders of one depth together, as a store likes it."""

    def __init__(self, is_remote: bool, skip_hidden: bool, skip_unreadable: bool) -> None:
        self._is_remote = is_remote
        self._skip_hidden = skip_hidden
        self._skip_unreadable = skip_unreadable
        self._listings: dict[str, Entries] = {}

    def matches(self, root: str, parts: Sequence[str]) -> Entries:
        found = {root: True}
        for part in parts:
            step = self._descendants if part == _ANY_DEPTH else self._children
            found = step(_folders(found), part)
        return found

    def _children(self, folders: list[str], part: str) -> Entries:
        if not self._is_remote and not has_wildcard(part) and "\\" not in part:
            paths = (os.path.join(folder, part) for folder in folders)
            return {path: os.path.isdir(path) for path in paths if os.path.lexists(path)}
        new = [folder for folder in folders if folder not in self._listings]
        listed = file_system.remote().listings(new) if self._is_remote else map(self._local, new)
        self._listings.update(zip(new, listed, strict=True))
        return {
            start + name: self._listings[folder][name]
            for folder in folders
            for start in [os.path.join(folder, "")]
            for name in self._matching(self._listings[folder], part)
        }

    def _descendants(self, folders: list[str], _: str) -> Entries:
        """`folders` and all visible ones below. Links come last, if they lead somewhere new."""
        found: dict[str, str] = {}
        links: list[str] = []
        while folders:
            new = []
            for folder in folders:
                real = folder if self._is_remote else os.path.realpath(folder)
                if real not in found:
                    found[real] = folder
                    new.append(folder)
            folders = []
            for below in sorted(_folders(self._children(new, "[!.]*"))):
                (links if os.path.islink(below) else folders).append(below)
            if not folders:
                folders, links = links, []
        return dict.fromkeys(found.values(), True)

    def _matching(self, names: Iterable[str], part: str) -> list[str]:
        visible_only = self._skip_hidden and not part.startswith(".")
        matches = fnmatch.filter(names, _to_fnmatch(part))
        return [name for name in matches if not (visible_only and name.startswith("."))]

    def _local(self, folder: str) -> Entries:
        try:
            return local.listing(folder)
        except (errors.NotFoundError, errors.FailedPreconditionError):  # or it is no folder
            return {}
        except errors.PermissionDeniedError:
            if self._skip_unreadable:
                return {}
            raise


def _folders(entries: Entries) -> list[str]:
    return [path for path, is_folder in entries.items() if is_folder]


def _to_fnmatch(pattern: str) -> str:
    def rewrite(match: re.Match[str]) -> str:
        if match["escaped"]:
            return f"[{match['escaped']}]" if has_wildcard(match["escaped"]) else match["escaped"]
        return f"[{'!' if match['negated'] else ''}{match['members']}]"

    syntax = r"\\(?P<escaped>.)|\[(?P<negated>[!^]?)(?P<members>.[^]]*)]"
    return re.sub(syntax, rewrite, pattern, flags=re.DOTALL)
