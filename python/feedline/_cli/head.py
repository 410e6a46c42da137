"""`feedline head`."""

import argparse
import base64
from itertools import islice
from typing import Any

import numpy as np

from feedline import _core
from feedline._cli import arguments, inputs
from feedline._cli.output import Output
from feedline._cli.scanning import first_records
from feedline._cli.text import as_text, key_text

SUMMARY = "Print the first records as JSON lines."

_LONGEST_TEXT = 1000
_TEXT_START = 60
_BINARY_START = 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    parser.add_argument(
        "-n",
        type=arguments.integer_from(0),
        default=10,
        help="how many records to print (default: 10)",
    )
    parser.add_argument(
        "--full", action="store_true", help="print long text whole, and binary values as base64"
    )


def run(options: argparse.Namespace, out: Output) -> bool:
    paths = inputs.record_files(options.files, out, any_part=True)
    printed = 0
    for _, _, record in islice(first_records(paths), options.n):
        out.json(_record(record, options.full))
        printed += 1
    if options.n and not printed:
        out.note("There are no records.")
    return True


def _record(record: bytes, full: bool) -> Any:
    entries = _core.contents(record)
    if entries is None:
        return {"record": _string(record, full)}
    features, lists = {}, {}
    for is_list, key, steps in entries:
        if is_list:
            lists[key_text(key)] = [_values(step, full) for step in steps]
        else:
            features[key_text(key)] = _values(steps[0], full)
    return {"context": features, "feature_lists": lists} if lists else features


def _values(values: Any, full: bool) -> Any:
    if values is None:
        return None
    if values.dtype == np.float32:  # by way of text, for the digits that a float32 has
        return list(map(float, values.astype(str)))
    if values.dtype == np.int64:
        return values.tolist()
    return [_string(value, full) for value in values]


def _string(value: bytes, full: bool) -> Any:
    text = as_text(value)
    if text is not None:
        whole = full or len(text) <= _LONGEST_TEXT
        return text if whole else {"bytes": len(value), "text_start": text[:_TEXT_START]}
    if full:
        return {"base64": base64.b64encode(value).decode()}
    if image := _core.image_header(value):
        size = {} if image[1] is None else {"height": image[1][0], "width": image[1][1]}
        return {"bytes": len(value), "image": image[0], **size}
    return {"bytes": len(value), "hex_start": value[:_BINARY_START].hex()}
