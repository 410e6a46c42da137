"""`feedline recover`."""

import argparse
import os

from feedline._base import errors
from feedline._base.urls import is_url, shown
from feedline._cli.arguments import UsageError
from feedline._cli.output import Output
from feedline._io.replacement import abort_uploads, recover, remove_dead_drafts
from feedline._storage import file_system

SUMMARY = "Finish the writes that were killed in a folder, or remove what they left."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="the folder of the shards")


def run(options: argparse.Namespace, out: Output) -> bool:
    folder = file_system.locate(options.folder)
    is_folder = file_system.is_folder(folder)
    if not is_folder and not is_url(folder):
        raise UsageError(f"{folder} is not a folder.")
    paths = list(map(shown, recover(folder)))
    names = _aborted_uploads(folder, out) + remove_dead_drafts(folder)
    removed = [shown(os.path.join(folder, name)) for name in names]
    if not is_folder and not removed:  # in a store, an open upload does not make a folder
        raise UsageError(f"{folder} is not a folder.")
    if options.json:
        out.json({"recovered": paths, **({"removed": removed} if removed else {})})
        return True
    for path in paths:
        out.line(f"Finished the write to {path}")
    for path in removed:
        out.line(f"Removed the unfinished {path}")
    if not paths and not removed:
        out.line(f"No write in {shown(folder)} is left to finish.")
    return True


def _aborted_uploads(folder: str, out: Output) -> list[str]:
    try:
        return abort_uploads(os.path.join(folder, ""))
    except (errors.PermissionDeniedError, errors.UnimplementedError) as error:
        out.note(f"Unfinished uploads may be left, since they cannot be listed. {error.message}")
        return []
