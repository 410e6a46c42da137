"""Where results are written: never over an input, and not unasked over an earlier result."""

import argparse
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

from feedline._base import errors
from feedline._base.urls import is_url
from feedline._cli import arguments, inputs
from feedline._cli.arguments import UsageError
from feedline._cli.output import Output
from feedline._cli.text import counted, size_text
from feedline._io.replacement import existing_shards
from feedline._io.shards import SHARD_BYTES
from feedline._storage import file_system


def _identities(path: str) -> Iterator[object]:
    """Those of the name itself, and of the file that it leads to."""
    if is_url(path):
        yield inputs.real_name(path)
    for look in (os.lstat, os.stat):
        with suppress(OSError):
            found = look(path)
            yield found.st_dev, found.st_ino


def check_replaceable(targets: Sequence[str], sources: Iterable[str], overwrite: bool) -> None:
    """Raises unless each of `targets` is free, or may be replaced."""
    taken = list(compress(targets, file_system.are_taken(targets)))
    if not taken:
        return
    known = {identity: source for source in sources for identity in _identities(source)}
    for target in taken:
        for source in filter(None, map(known.get, _identities(target))):
            alias = "" if source == target else f" (it is {source})"
            raise UsageError(f"The output {target} is an input{alias}. Choose another name.")
        if os.path.exists(target) and not os.path.isfile(target):
            raise UsageError(f"The output {target} exists, and is not a regular file.")
    if not overwrite:
        raise UsageError(f"{taken[0]} exists. Choose another name, or pass --overwrite.")


def add_shard_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", required=True, metavar="PREFIX", help="write PREFIX-00000-of-0000N, ..."
    )
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument(
        "--shards", type=arguments.integer_from(1), metavar="N", help="write this many shards"
    )
    sizes.add_argument(
        "--shard-size",
        type=arguments.byte_size,
        default=SHARD_BYTES,
        metavar="SIZE",
        help="fill shards to this size, before compression (default: 100MB)",
    )
    arguments.add_overwrite(parser)


def shard_prefix(options: argparse.Namespace, sources: Sequence[str]) -> str:
    """The prefix that was given, once it is known to be safe."""
    try:
        prefix = file_system.locate(options.output)
    except errors.UnimplementedError as error:
        raise UsageError(error.message) from None
    if os.path.basename(prefix) in ("", ".", "..") or file_system.is_folder(prefix):
        example = os.path.join(prefix, "train.tfrecord")
        raise UsageError(f"--output takes the start of the shards' names, such as {example}.")
    check_replaceable(existing_shards(prefix), sources, options.overwrite)
    return prefix


def report_shards(
    paths: Sequence[str], records: int, more: dict[str, Any], out: Output, as_json: bool
) -> None:
    size = file_system.total_size(paths)
    if as_json:
        out.json({"files": list(paths), "records": records, "bytes": size, **more})
        return
    names = paths[0] if len(paths) == 1 else f"{paths[0]} to {os.path.basename(paths[-1])}"
    out.line(f"Wrote {counted(records, 'record')} ({size_text(size)}) in {names}")
