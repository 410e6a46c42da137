"""`feedline check`."""

import argparse
import ast
import os
import warnings
from collections.abc import Iterator
from typing import Any

from feedline._base.paths import local_path
from feedline._cli.arguments import UsageError
from feedline._cli.output import Output
from feedline._cli.source_names import advice_for, in_version_1, stops_a_run, used_names
from feedline._cli.text import counted
from feedline._storage import glob

SUMMARY = "List the TensorFlow names that your code uses and feedline lacks. It runs nothing."


class _Unreadable(Exception):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line or None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="Python files, globs, or folders to search"
    )
    parser.add_argument("--v1", action="store_true", help="the program is for TensorFlow 1")


def run(options: argparse.Namespace, out: Output) -> bool:
    paths = list(dict.fromkeys(path for name in options.sources for path in _expand(name)))
    missing: list[dict[str, Any]] = []
    unreadable: list[dict[str, Any]] = []
    used: set[str] = set()
    with out.progress("Checking", len(paths)) as bar:
        for path in paths:
            try:
                uses = _uses(path)
            except _Unreadable as error:
                unreadable.append({"path": path, "line": error.line, "message": str(error)})
                uses = []
            for line, name in uses:
                used.add(name)
                if advice := advice_for(in_version_1(name) if options.v1 else name):
                    missing.append({"path": path, "line": line, "name": name, "advice": advice})
            bar.draw(bar.done + 1)
    outcome = None if unreadable else _outcome(used, v1=options.v1)
    if options.json:
        found = {"missing": missing, "unreadable": unreadable, "outcome": outcome}
        out.json({"files": len(paths), "names": len(used), **found})
        return not missing and not unreadable
    for use in missing:
        out.line(f"{use['path']}:{use['line']}: {use['name']}: {use['advice']}")
    for file in unreadable:
        where = f":{file['line']}" if file["line"] else ""
        out.line(f"{file['path']}{where}: not checked: {file['message']}")
    lacking = len({use["name"] for use in missing})
    out.line(
        f"{counted(len(used), 'TensorFlow name')} in "
        f"{counted(len(paths) - len(unreadable), 'file')}; feedline lacks {lacking or 'none'}."
        + (f" {counted(len(unreadable), 'file')} could not be checked." if unreadable else "")
    )
    if outcome and missing:
        out.line(outcome)
    return not missing and not unreadable


def _outcome(used: set[str], *, v1: bool) -> str:
    """What `feedline run` will do, as far as names decide it."""
    old = set(map(in_version_1, used))
    command, names = ("feedline run --v1", old) if v1 else ("feedline run", used)
    stopping = sum(map(stops_a_run, names))
    if stopping and not any(map(stops_a_run, old)):
        return f"This code is for TensorFlow 1. {_outcome(used, v1=True)}"
    if stopping:
        return f"`{command}` will stop if it reaches a missing name that is not out of scope."
    if any(map(advice_for, names)):
        return f"`{command}` will run it, unless it calls a name that is out of scope."
    return f"`{command}` has all the names that it needs."


def _expand(name: str) -> list[str]:
    name = local_path(name, "check")
    matches = [name] if os.path.lexists(name) else list(glob.glob(name, skip_hidden=True))
    if not matches:
        raise UsageError(f"{name}: There is no such file or folder.")
    paths = [path for each in matches for path in (_walk(each) if os.path.isdir(each) else [each])]
    if not paths:
        raise UsageError(f"{name} holds no .py files.")
    return paths


def _walk(top: str) -> Iterator[str]:
    """A folder that cannot be listed is yielded too, so that it is reported."""
    failures: list[OSError] = []
    for folder, subfolders, files in os.walk(top, onerror=failures.append):
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not name.startswith(".")
            and not os.path.exists(os.path.join(folder, name, "pyvenv.cfg"))
        )
        sources = (name for name in files if name.endswith(".py") and not name.startswith("."))
        yield from (os.path.join(folder, name) for name in sorted(sources))
    yield from (failure.filename for failure in failures)


def _uses(path: str) -> list[tuple[int, str]]:
    if path.endswith(".ipynb"):  # it could parse, as one dict that uses no names
        raise _Unreadable("This is a notebook. Export it with `jupyter nbconvert --to script`.")
    try:
        with open(path, "rb") as file:
            source = file.read()
        if b"\0" in source:
            raise _Unreadable("It is UTF-16 or binary, which Python cannot read. Save it as UTF-8.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd escapes and the like
            return used_names(ast.parse(source))
    except OSError as error:
        raise _Unreadable(f"{error.strerror}.") from None
    except SyntaxError as error:
        raise _Unreadable(f"Syntax error: {error.msg}.", error.lineno) from None
    except ValueError as error:
        raise _Unreadable(f"It cannot be decoded: {error}.") from None
    except (RecursionError, MemoryError):
        raise _Unreadable("Its expressions are nested too deeply.") from None
