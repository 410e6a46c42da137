"""`feedline recover`."""

import argparse

from feedline._base.urls import shown
from feedline._cli.arguments import UsageError
from feedline._cli.output import Output
from feedline._io.replacement import recover
from feedline._storage import file_system

SUMMARY = "Finish any write that was killed while it was renaming its shards."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="the folder of the shards")


def run(options: argparse.Namespace, out: Output) -> bool:
    folder = file_system.locate(options.folder)
    if not file_system.is_folder(folder):
        raise UsageError(f"{folder} is not a folder.")
    paths = list(map(shown, recover(folder)))
    if options.json:
        out.json({"recovered": paths})
        return True
    for path in paths:
        out.line(f"Finished the write to {path}")
    if not paths:
        out.line(f"No write in {shown(folder)} is left to finish.")
    return True
