"""Choosing the subcommand, and turning its end into an exit status."""

import argparse
import importlib
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NoReturn

from feedline import _core
from feedline._base import errors, urls
from feedline._base.printable import printable
from feedline._cli.arguments import UsageError, json_object
from feedline._cli.output import Output

# These give a result. `run` gives none, since it becomes the program that it is given.
SUBCOMMANDS = (
    "inspect",
    "head",
    "count",
    "index",
    "verify",
    "convert",
    "pack",
    "recover",
    "cache",
    "show",
    "check",
)
_PATH_ARGUMENTS = ("files", "folder", "output", "dali", "classes")
_BAD_DATA, _BAD_USAGE = 1, 2


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # It quotes arguments, which may be file names, or options with a misspelt flag.
        super().error(printable(re.sub(r"\{\s*\".*", "...", urls.without_credentials(message))))


class _Terminated(BaseException):
    """Unwinds the command after a signal, so that its unfinished files are removed."""


def _parser() -> _Parser:
    parser = _Parser(
        prog="feedline",
        description="Shows, checks and rewrites TFRecord files.",
        epilog="The exit status is 0 for success, 1 for bad data and 2 for bad usage.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"feedline {_core.VERSION}")
    subparsers = parser.add_subparsers(required=True, metavar="SUBCOMMAND")
    for name in (*SUBCOMMANDS, "run"):
        module = importlib.import_module(f"feedline._cli.{name}")
        own = subparsers.add_parser(
            name, help=module.SUMMARY, description=module.SUMMARY, allow_abbrev=False
        )
        module.add_arguments(own)
        if name in SUBCOMMANDS:
            own.add_argument("--json", action="store_true", help="print the result as JSON")
        if name not in ("cache", "check", "run"):
            own.add_argument(
                "--storage-options",
                type=json_object,
                metavar="JSON",
                help="fsspec's options for URLs",
            )
        own.set_defaults(run=module.run)
    return parser


def _bind_urls(options: argparse.Namespace) -> None:
    """From here on no name holds credentials, so none can be printed."""
    settings = vars(options)
    bind = partial(urls.bind, options=settings.get("storage_options"))
    for name in _PATH_ARGUMENTS:
        if (given := settings.get(name)) is not None:
            settings[name] = bind(given) if isinstance(given, str) else list(map(bind, given))


def main(arguments: Sequence[str]) -> int:
    """Runs the command in this process, and returns its exit status."""
    try:
        options = _parser().parse_args(arguments)
    except SystemExit as stop:
        return int(stop.code or 0)
    _bind_urls(options)
    out = Output()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: out.note(str(message))
            sound = options.run(options, out)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except (UsageError, ImportError) as error:  # some images need Pillow
        out.note(str(error))
        return _BAD_USAGE
    except errors.OpError as error:
        out.note(" ".join([error.message, *getattr(error, "__notes__", ())]))
        return _BAD_DATA
    except OSError as error:
        out.note(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
        return _BAD_DATA
    except MemoryError as error:
        out.note(f"Out of memory. {error}".strip())
        return _BAD_DATA
    return 0 if sound else _BAD_DATA


def _terminate(number: int, frame: object) -> NoReturn:
    raise _Terminated(number)


def _die_of(number: int) -> NoReturn:
    """Ends as other tools do, so that a shell can tell the signal from a result."""
    signal.signal(number, signal.SIG_DFL)
    with suppress(OSError):
        sys.stdout.flush()
    signal.raise_signal(number)
    os._exit(128 + number)


def run() -> NoReturn:
    """The entry point of the process."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:  # under nohup it is not
            signal.signal(number, _terminate)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    try:
        status = main(sys.argv[1:])
    except KeyboardInterrupt:
        _die_of(signal.SIGINT)
    except BrokenPipeError:
        _die_of(signal.SIGPIPE)
    except _Terminated as stop:
        _die_of(stop.args[0])
    try:
        sys.stdout.flush()
    except OSError:  # Python would complain of it once more at exit
        os._exit(status or _BAD_DATA)
    if threading.active_count() > 1:  # a reader that is still in the core must not outlive Python
        os._exit(status)
    sys.exit(status)
