"""`feedline index`."""

import argparse
import os
from collections import Counter

from feedline._base import errors
from feedline._cli import arguments, destinations, inputs
from feedline._cli.output import Output
from feedline._cli.text import counted
from feedline._storage import file_system
from feedline._storage.index import cache_folder, index_files

SUMMARY = "Index the files ahead of time, so that random access can start at once."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    parser.add_argument(
        "--dali", metavar="FOLDER", help="also write DALI's .idx files to this folder"
    )
    arguments.add_overwrite(parser)


def run(options: argparse.Namespace, out: Output) -> bool:
    paths = inputs.record_files(options.files, out)
    targets = [] if options.dali is None else _text_paths(paths, options.dali)
    destinations.check_replaceable(targets, paths, options.overwrite)
    index = index_files(paths)
    index.require_intact()
    index.require_random_access("An index")
    with out.progress("Writing", len(targets)) as bar:
        for number, target in enumerate(targets):
            with file_system.of(target).whole_file(target) as file:
                file.writelines(map(str.encode, index.text_index(number)))
            bar.draw(bar.done + 1)
    cache = cache_folder() if index.is_cached() else None
    if cache is None and not targets:
        raise errors.FailedPreconditionError(
            f"The index could not be kept in {cache_folder() or 'a cache folder'}. "
            "Set FEEDLINE_CACHE to a folder that can be written."
        )
    if options.json:
        out.json({"records": index.records, "files": len(paths), "cache": cache, "dali": targets})
        return True
    out.line(f"Indexed {counted(index.records, 'record')} in {counted(len(paths), 'file')}")
    if cache is not None:
        out.line(f"The index is in {cache}")
    if targets:
        out.line(f"Wrote {counted(len(targets), '.idx file')} in {options.dali}")
    return True


def _text_paths(paths: list[str], folder: str) -> list[str]:
    targets = [os.path.join(folder, f"{os.path.basename(path)}.idx") for path in paths]
    [(target, count)] = Counter(targets).most_common(1)
    if count > 1:
        raise arguments.UsageError(f"{count} files would share {target}. Index each folder apart.")
    return targets
