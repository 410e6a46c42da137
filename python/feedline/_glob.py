"""Wildcards in paths, as TensorFlow reads them.

Unlike in Python's `glob`, a backslash escapes the next character, `[^a]` negates as `[!a]` does,
and wildcards match a leading dot. `**` is the same as `*`.
"""

from __future__ import annotations

import fnmatch
import os
import re

from feedline._paths import local_path, translated_errors


def has_wildcard(pattern: str) -> bool:
    """Whether `pattern` has `*`, `?` or `[`."""
    return any(character in pattern for character in "*?[")


def escape(name: str) -> str:
    """The pattern that matches only `name`."""
    return re.sub(r"[*?[\\]", r"\\\g<0>", name)


def name_matches(name: str, pattern: str) -> bool:
    """Whether one component of a path matches one component of a pattern."""
    return fnmatch.fnmatchcase(name, _to_fnmatch(pattern))


def glob(pattern: str, *, skip_hidden: bool = False, skip_unreadable: bool = True) -> list[str]:
    """The files and folders that match, sorted by their bytes.

    With `skip_hidden`, a name's leading dot must be spelled out in the pattern.
    """
    local = local_path(pattern)
    scheme = pattern.removesuffix(local)
    special = re.search(r"[*?[\\]", local)
    if special is None:
        return [pattern] if os.path.exists(local) else []

    start = local.rfind("/", 0, special.start()) + 1
    paths = [local[:start] or "."]
    for part in filter(None, local[start:].split("/")):
        if not has_wildcard(part) and "\\" not in part:
            paths = [p for folder in paths if os.path.lexists(p := os.path.join(folder, part))]
            continue
        visible_only = skip_hidden and not part.startswith(".")
        paths = [
            os.path.join(folder, name)
            for folder in paths
            for name in fnmatch.filter(_entries(folder, skip_unreadable), _to_fnmatch(part))
            if not (visible_only and name.startswith("."))
        ]
    return sorted((scheme + path for path in paths), key=os.fsencode)


def _entries(folder: str, skip_unreadable: bool) -> list[str]:
    with translated_errors(folder):
        try:
            return os.listdir(folder)
        except (FileNotFoundError, NotADirectoryError):
            return []
        except PermissionError:
            if skip_unreadable:
                return []
            raise


def _to_fnmatch(pattern: str) -> str:
    def rewrite(match: re.Match[str]) -> str:
        if match["escaped"]:
            return f"[{match['escaped']}]" if has_wildcard(match["escaped"]) else match["escaped"]
        return f"[{'!' if match['negated'] else ''}{match['members']}]"

    syntax = r"\\(?P<escaped>.)|\[(?P<negated>[!^]?)(?P<members>.[^]]*)]"
    return re.sub(syntax, rewrite, pattern, flags=re.DOTALL)
