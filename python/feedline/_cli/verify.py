"""`feedline verify`."""

import argparse
import os
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

import feedline
from feedline import _core
from feedline._base import errors
from feedline._cli import arguments, inputs
from feedline._cli.decoding import outcomes, size_of
from feedline._cli.output import Output
from feedline._cli.profiles import Key, Profile, Sightings, profile_file
from feedline._cli.scanning import FileScan, scanned
from feedline._cli.text import counted

SUMMARY = "Check every record, and list each fault with its file and position."


class Fault(NamedTuple):
    kind: str
    path: str | None
    record: int | None
    offset: int | None
    message: str


class _Report:
    """Prints each fault when it is found, since there may be millions."""

    def __init__(self, out: Output, as_json: bool) -> None:
        self._out, self._as_json = out, as_json
        self.faults = 0
        if as_json:
            out.line('{"faults": [')

    def add(self, fault: Fault) -> None:
        if self._as_json:
            self._out.line(("," if self.faults else " ") + self._out.json_text(fault._asdict()))
        else:
            self._out.line(fault.message)
        self.faults += 1

    def end(self, files: int, records: int, images: int | None) -> None:
        if self._as_json:
            totals = {"files": files, "records": records, "images": images}
            self._out.line(f"], {self._out.json_text(totals)[1:]}")
            return
        read = f"{counted(records, 'sound record')} in {counted(files, 'file')}"
        if images is not None:
            read += f", with {counted(images, 'image')}"
        self._out.line(f"{read}: {counted(self.faults, 'fault') if self.faults else 'no faults'}.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    parser.add_argument("--images", action="store_true", help="also decode every image")


def run(options: argparse.Namespace, out: Output) -> bool:
    paths, mixtures = inputs.unchecked_files(options.files, out)
    for path in paths if options.images else []:
        if os.path.exists(path) and not inputs.is_regular(path):
            raise arguments.UsageError(f"--images reads twice, and {path} is not a regular file.")
    report, whole = _Report(out, options.json), Profile()
    for error in mixtures:
        report.add(Fault("generations", error.path, None, None, error.message))
    for path in inputs.absent_shards(paths, options.files, out):
        report.add(Fault("missing", path, None, None, f"{path}: This shard is missing."))
    usual: dict[Key | None, tuple[str, Sightings]] = {}
    with scanned(profile_file, paths, out, "Verifying") as found:
        for item in found:
            if isinstance(item, errors.OpError):
                kind = "damage" if isinstance(item, errors.DataLossError) else "unreadable"
                report.add(Fault(kind, item.path, item.record, item.offset, item.message))
                continue
            for fault in _changes(item.profile, usual):
                report.add(fault)
            whole.add(item.profile)
            usual = {key: seen for key, seen in usual.items() if not key or key in whole.features}
    if whole.lacks_keys:
        out.note(f"Only the first {_core.MOST_PROFILED_KEYS:,} keys were checked.")
    images = _verify_images(paths, whole, report, out) if options.images else None
    report.end(len(paths), whole.records, images)
    return not report.faults


def _changes(profile: Profile, usual: dict[Key | None, tuple[str, Sightings]]) -> Iterator[Fault]:
    """Where a file departs from what is `usual`: the commonest in the first file that has it."""
    messages = {"an Example": profile.examples, "not an Example": profile.others}
    kinds: dict[Key | None, dict[str, Sightings]] = {
        None: {name: seen for name, seen in messages.items() if seen}
    }
    kinds.update((key, feature.kinds) for key, feature in profile.features.items())
    for key, own in kinds.items():
        for name, seen in sorted(own.items(), key=lambda kind: (-kind[1].records, kind[1].record)):
            expected, first = usual.setdefault(key, (name, seen))
            if name == expected:
                continue
            more = f" and in {counted(seen.records - 1, 'later record')} of this file"
            message = (
                f"{seen.place()}: The {key or 'message'} is {name} here"
                f"{more if seen.records > 1 else ''}, but {expected} in {first.place()}."
            )
            yield Fault("type" if key else "message", seen.path, seen.record, seen.offset, message)


def _verify_images(paths: list[str], whole: Profile, report: _Report, out: Output) -> int:
    keys = [key for key, feature in sorted(whole.features.items()) if feature.images()]
    if not keys:
        out.note("No feature holds encoded images.")
        return 0
    images = 0
    with scanned(partial(_decode_file, keys), paths, out, "Decoding") as found:
        for count, faults in found:
            images += count
            for fault in faults:
                report.add(fault)
    return images


def _decode_file(keys: list[Key], scan: FileScan) -> Iterator[tuple[int, list[Fault]]]:
    for block in scan:
        if isinstance(block, errors.OpError):
            continue  # it has been reported
        values = [
            (record, offset, key, index, value)
            for key in keys
            for record, offset, index, value in block.strings(key.is_list, key.encoded())
        ]
        if not values:
            continue
        values.sort(key=lambda value: value[0])
        images = feedline.data.Dataset.from_tensor_slices(np.array([v[-1] for v in values], object))
        faults = []
        for value, outcome in zip(values, outcomes(images.map(size_of)), strict=True):
            if isinstance(outcome, errors.OpError):
                record, offset, key, index, _ = value
                message = (
                    f"{scan.path}, record {record} at offset {offset}: Value {index} of the {key} "
                    f"does not decode. {outcome.message}"
                )
                faults.append(Fault("image", scan.path, record, offset, message))
        yield len(values), faults
