"""`feedline cache`."""

import argparse
import os
from contextlib import suppress
from datetime import datetime

from feedline import _core
from feedline._cli.arguments import UsageError
from feedline._cli.output import Output
from feedline._cli.text import counted, size_text

SUMMARY = "Show or clear a disk cache of what was read from object stores."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="the folder that is given as disk_cache")
    parser.add_argument("--clear", action="store_true", help="remove all that it holds")


def run(options: argparse.Namespace, out: Output) -> bool:
    if not os.path.isdir(options.folder):
        raise UsageError(f"{options.folder} is not a folder on this machine.")
    entries = _core.disk_cache_entries(os.fsencode(options.folder))
    if options.clear:
        for path, _, _ in entries:
            with suppress(FileNotFoundError):  # a running job has evicted it
                os.remove(path)
    size = sum(size for _, size, _ in entries)
    times = [datetime.fromtimestamp(used // 10**9).astimezone() for _, _, used in entries]
    if options.json:
        oldest, newest = (times[end].isoformat() if times else None for end in (0, -1))
        facts = {"objects": len(entries), "bytes": size, "oldest": oldest, "newest": newest}
        out.json(facts | {"cleared": options.clear})
    elif not entries:
        out.line("The cache is empty.")
    else:
        verb = "Removed" if options.clear else "The cache holds"
        out.line(f"{verb} {size_text(size)} of {counted(len(entries), 'object')}.")
        out.line(f"They were last used between {times[0]:%F %T} and {times[-1]:%F %T}.")
    return True
