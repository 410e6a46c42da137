"""`feedline show`."""

import argparse
import importlib.util
import os
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from feedline._base import errors
from feedline._cli import arguments, destinations, inputs, pictures
from feedline._cli.arguments import UsageError
from feedline._cli.output import Output
from feedline._cli.scanning import first_records
from feedline._cli.text import counted
from feedline._storage import file_system

SUMMARY = "Draw the first images on a PNG contact sheet, with their labels and boxes."

_MOST_IMAGES = 1024
_SEARCHED_RECORDS = 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    parser.add_argument("-o", "--output", required=True, metavar="PNG", help="the file to write")
    parser.add_argument(
        "-n",
        type=arguments.integer_from(1),
        default=16,
        help="how many images to draw (default: 16)",
    )
    parser.add_argument("--image", metavar="KEY", help="the feature to draw (default: a guess)")
    parser.add_argument("--label", metavar="KEY", help="the caption's feature (default: a guess)")
    arguments.add_overwrite(parser)


def run(options: argparse.Namespace, out: Output) -> bool:
    if importlib.util.find_spec("PIL") is None:
        raise UsageError("show needs Pillow: pip install 'feedline[images]'")
    if options.n > _MOST_IMAGES:
        raise UsageError(f"A sheet holds at most {_MOST_IMAGES} images.")
    from feedline._cli import sheet  # it needs Pillow

    paths = inputs.record_files(options.files, out, any_part=True)
    destinations.check_replaceable([options.output], paths, options.overwrite)
    name = os.path.basename(options.output)
    if not name or os.path.splitext(name)[1].lower() not in ("", ".png"):
        raise UsageError("--output takes the name of a PNG file, such as sheet.png.")
    key, records = _choose_image(paths, options)
    tiles, shown = [], []
    for path, index, features in records:
        label = pictures.label_of(features, options.label)
        entry: dict[str, Any] = {"path": path, "record": index, "label": label, "boxes": []}
        try:
            if key not in features:
                raise errors.InvalidArgumentError(f"It has no value under '{key}'.")
            pixels = pictures.pixels_of(features, key)
        except errors.InvalidArgumentError as error:
            out.note(f"{path}, record {index}: {error.message}")
            tiles.append(sheet.blank_tile(f"#{index} has no image"))
            shown.append({**entry, "error": error.message})
            continue
        boxes = pictures.boxes_of(features, *pixels.shape[:2])
        tiles.append(sheet.tile(pixels, f"#{index}: {label}" if label else f"#{index}", boxes))
        shown.append({**entry, "boxes": [box._asdict() for box in boxes], "error": None})
    with file_system.of(options.output).whole_file(options.output) as file:
        sheet.write_sheet(tiles, file)
    drawn = sum(entry["error"] is None for entry in shown)
    if options.json:
        out.json({"file": options.output, "feature": key, "images": shown})
    else:
        out.line(f"Drew {counted(drawn, 'image')} of the feature '{key}' in {options.output}")
    return drawn == len(shown)


def _choose_image(
    paths: list[str], options: argparse.Namespace
) -> tuple[str, Iterator[tuple[str, int, pictures.Features]]]:
    """The image's key, which the first records decide, and the records to draw."""
    records = (
        (path, index, pictures.features_of(record))
        for path, index, record in islice(first_records(paths), options.n)
    )
    first = list(islice(records, _SEARCHED_RECORDS))
    if not first:
        raise errors.InvalidArgumentError("There are no records.")
    keys = sorted({key for _, _, features in first for key in features})
    present = f"The features are {', '.join(keys)}." if keys else "The records have no features."
    for asked in (options.image, options.label):
        if asked is not None and asked not in keys:
            raise UsageError(f"The first records have no values under '{asked}'. {present}")
    guesses = filter(None, (pictures.image_key(features) for _, _, features in first))
    key = options.image or next(guesses, None)
    if key is None:
        advice = " Name one with --image." if keys else ""
        raise errors.InvalidArgumentError(f"No images were found. {present}{advice}")
    return key, chain(first, records)
