"""`feedline pack`."""

import argparse
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

import feedline
from feedline._base import errors
from feedline._base.urls import shown
from feedline._cli import classes as class_lists, destinations
from feedline._cli.arguments import UsageError
from feedline._cli.decoding import outcomes, size_of
from feedline._cli.inputs import real_name
from feedline._cli.output import Output
from feedline._cli.text import counted
from feedline._io.shards import write_shards
from feedline._io.writing import write_rows
from feedline._storage import file_system
from feedline._storage.splits import find_splits

SUMMARY = "Write images to shuffled shards, each labelled by the folder that it is in."

_SUFFIXES = (".bmp", ".gif", ".jfif", ".jpe", ".jpeg", ".jpg", ".png", ".webp")


class _Picture(NamedTuple):
    path: str
    class_name: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="has one subfolder for each class")
    destinations.add_shard_arguments(parser)
    parser.add_argument(
        "--classes",
        metavar="FILE",
        help="number the classes as this file lists them, one on each line (default: as in the "
        "other splits, and otherwise in sorted order)",
    )


def run(options: argparse.Namespace, out: Output) -> bool:
    own, pictures = _find(options.folder, out)
    prefix = destinations.shard_prefix(options, [picture.path for picture in pictures])
    class_list = prefix + class_lists.SUFFIX
    destinations.check_replaceable([class_list], [], options.overwrite)
    if options.classes is None:
        classes = class_lists.found_classes(options.folder, own, prefix, out)
    else:
        classes = class_lists.given_classes(options.classes, own)
    sidecars = {class_list: class_lists.stored_form(classes)}
    # Records that are stored class by class defeat a shuffle buffer.
    pictures = [pictures[row] for row in np.random.default_rng(0).permutation(len(pictures))]
    examples = _examples(options.folder, classes, pictures, out)
    total = len(pictures)
    with write_shards(
        prefix, options.shards, options.shard_size, None, total, sidecars=sidecars
    ) as writer:
        write_rows(examples, writer)
    more = {"classes": classes, "class_list": shown(class_list)}
    destinations.report_shards(writer.paths, total, more, out, options.json)
    if not options.json:
        first, last = f"0 is {classes[0]}", f" and {len(classes) - 1} is {classes[-1]}"
        out.line(f"{counted(len(classes), 'class', 'classes')}: {first}{last * (len(classes) > 1)}")
    return True


def _entries(folder: str) -> dict[str, bool]:
    """Each visible path in it, and whether that is a folder."""
    listing = file_system.listing(folder).items()
    return {os.path.join(folder, name): kind for name, kind in listing if not name.startswith(".")}


def _files_under(folder: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    real = real_name(folder)
    if real in above:  # a link back to a folder that is being listed
        return
    for path, is_folder in _entries(folder).items():
        yield from _files_under(path, (*above, real)) if is_folder else [path]


def _find(folder: str, out: Output) -> tuple[list[str], list[_Picture]]:
    if not file_system.is_folder(folder):
        raise UsageError(f"{folder} is not a folder.")
    entries = _entries(folder)
    classes = class_lists.subfolders(folder)
    folders = [os.path.join(folder, name) for name in classes]
    splits = find_splits(classes)
    if len(splits) > 1 and sum(map(len, splits.values())) == len(classes):
        raise UsageError(f"{folder} holds splits, not classes. Pack each, such as {folders[-1]}.")
    others = [path for path, is_folder in entries.items() if not is_folder]
    pictures = []
    for name, path in zip(classes, folders, strict=True):
        files = list(_files_under(path, (real_name(folder),)))
        own = [_Picture(file, name) for file in files if file.lower().endswith(_SUFFIXES)]
        others += [file for file in files if not file.lower().endswith(_SUFFIXES)]
        pictures += own
        if not own:
            out.note(f"{path} holds no images. It keeps its label.")
    if not pictures:
        raise UsageError(f"{folder} holds no class folders of JPEG, PNG, GIF, BMP or WebP images.")
    if others:
        out.note(
            f"Left out {counted(len(others), 'file')}, such as {others[0]}. Only JPEG, PNG, GIF, "
            "BMP and WebP files in class folders are packed."
        )
    return classes, pictures


def _load(path: Any) -> Any:
    contents = feedline.io.read_file(path)
    return contents, size_of(contents)


def _examples(
    folder: str, classes: list[str], pictures: list[_Picture], out: Output
) -> Iterator[dict[str, Any]]:
    """Raises at its end if any image was bad, so that one run names them all."""
    names = np.array([os.fsencode(picture.path) for picture in pictures], object)
    loaded = feedline.data.Dataset.from_tensor_slices(names).map(_load, feedline.data.AUTOTUNE)
    labels = {name: label for label, name in enumerate(classes)}
    bad = 0
    with out.progress("Packing", len(pictures)) as bar:
        for picture, outcome in zip(pictures, outcomes(loaded), strict=True):
            bar.draw(bar.done + 1)
            if isinstance(outcome, errors.OpError):
                out.note(outcome.message if outcome.path else f"{picture.path}: {outcome.message}")
                bad += 1
            elif not bad:
                contents, ((height, width), _) = outcome
                yield {
                    "image": contents,
                    "height": int(height),
                    "width": int(width),
                    "label": labels[picture.class_name],
                    "label_name": os.fsencode(picture.class_name),
                    "file_name": os.fsencode(picture.path.removeprefix(os.path.join(folder, ""))),
                }
    if bad:
        raise errors.InvalidArgumentError(
            f"{counted(bad, 'image')} could not be decoded, so nothing was written. "
            "Repair or remove them."
        )
