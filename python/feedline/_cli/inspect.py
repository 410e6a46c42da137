"""`feedline inspect`."""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np

from feedline import _core
from feedline._base import errors
from feedline._cli import arguments, inputs
from feedline._cli.output import Output
from feedline._cli.profiles import Feature, Key, Profile, profile_file
from feedline._cli.scanning import scanned
from feedline._cli.text import as_text, counted, size_text, span_text
from feedline._io.survey import Survey

SUMMARY = "Describe the files and their features, and print a spec that parses them."

_LISTED_FILES = 12
_LISTED_FAULTS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)


def run(options: argparse.Namespace, out: Output) -> bool:
    whole, files, faults = Profile(), [], 0
    with scanned(profile_file, inputs.record_files(options.files, out), out, "Reading") as found:
        for item in found:
            if isinstance(item, errors.OpError):
                faults += 1
                if faults <= _LISTED_FAULTS:
                    out.note(item.message)
                continue
            files.append(
                {
                    "path": item.path,
                    "records": item.profile.records,
                    "bytes": inputs.size_on_disk(item.path),
                    "compression": item.compression,
                }
            )
            whole.add(item.profile)
    features = sorted(whole.features.items())
    report = {
        "files": files,
        "records": whole.records,
        "record_bytes": whole.record_bytes,
        "record_sizes": whole.record_sizes,
        "faults": faults,
        "messages": _messages(whole),
        "features": [_describe(key, feature) for key, feature in features],
        "spec": _spec(whole),
    }
    if options.json:
        out.json(report)
    else:
        _print(report, out)
    if whole.lacks_keys:
        out.note(f"There are more than {_core.MOST_PROFILED_KEYS:,} keys. The rest are left out.")
    for key, feature in features:
        if len(feature.kinds) > 1:
            out.note(f"The spec leaves out the {key}, whose type changes. See `feedline verify`.")
    if faults:
        out.note(
            f"Only sound records are counted. `feedline verify` lists {counted(faults, 'fault')}."
        )
    return not faults


def _messages(whole: Profile) -> dict[str, int]:
    """The number of records of each kind. Other kinds are all named after the first."""
    examples, others = (seen.records if seen else 0 for seen in (whole.examples, whole.others))
    is_sequence = any(key.is_list for key in whole.features)
    counts = {
        "SequenceExample" if is_sequence else "Example": examples,
        "empty": whole.records - examples - others,
        _other_kind(whole.first_other): others,
    }
    return {kind: count for kind, count in counts.items() if count}


def _other_kind(record: bytes) -> str:
    if b"brain.Event:" in record[:32]:
        return "TensorBoard event"
    if image := _core.image_header(record):
        return f"{image[0]} image"
    # A message whose first field is a string starts with a line feed, and may pass for text.
    if as_text(record) is not None and not (record[:1] == b"\n" and _core.is_message(record)):
        return "text"
    return "other protobuf message" if _core.is_message(record) else "binary"


def _describe(key: Key, feature: Feature) -> dict[str, Any]:
    tally, bounds, images = feature.tally, feature.bounds, feature.images()
    floats = bounds["float32"] and [float(str(np.float32(each))) for each in bounds["float32"]]
    return {
        "name": key.name,
        "types": list(feature.kinds),
        "present": tally.records,
        "steps": bounds["steps"] if key.is_list else None,
        "length": [tally.fewest, tally.most] if tally.fewest <= tally.most else None,
        "range": bounds["int64"] or floats,
        "nans": feature.nans,
        "string_bytes": bounds["bytes"],
        "images": images,
        "image_height": bounds["height"] if images else None,
        "image_width": bounds["width"] if images else None,
    }


def _spec(whole: Profile) -> str | None:
    """Code that makes the spec, from the features that have one type."""
    survey = Survey(
        whole.records - (whole.others.records if whole.others else 0),
        [(*key, each.tally) for key, each in whole.features.items() if len(each.kinds) < 2],
    )
    spec = survey.spec()
    if isinstance(spec, tuple):
        return (
            f"context = {spec[0]!r}\nfeature_lists = {spec[1]!r}\nfeatures = context, feature_lists"
        )
    return f"features = {spec!r}" if spec else None


def _span(bounds: Any, form: Callable[[Any], str] = "{:,}".format) -> str:
    return span_text(*map(form, bounds)) if bounds else ""


def _share(part: int, whole: int) -> str:
    if part in (0, whole):
        return "100%" if part else "0%"
    return f"{min(max(part / whole, 0.001), 0.999):.1%}"


def _number(value: float) -> str:
    return f"{value:.5g}" if isinstance(value, float) else str(value)


def _row(feature: dict[str, Any], records: int) -> list[str]:
    length = _span(feature["length"])
    if feature["steps"]:
        steps = f"{_span(feature['steps'])} step{'' if feature['steps'] == (1, 1) else 's'}"
        length = f"{steps} of {length}" if length else steps
    values = [
        _span(feature["range"], _number),
        counted(feature["nans"], "NaN") if feature["nans"] else "",
        _span(feature["string_bytes"], size_text),
        " and ".join(feature["images"]),
    ]
    if height := feature["image_height"]:
        values += [f"{_span(height)} high", f"{_span(feature['image_width'])} wide"]
    return [
        feature["name"],
        ", ".join(feature["types"]) or "none",
        length,
        _share(feature["present"], records),
        ", ".join(filter(None, values)),
    ]


def _print(report: dict[str, Any], out: Output) -> None:
    files, records, messages = report["files"], report["records"], report["messages"]
    rows = [
        [each["path"], f"{each['records']:,}", size_text(each["bytes"]), each["compression"]]
        for each in files[:_LISTED_FILES]
    ]
    out.table(["File", "Records", "Size", "Compression"], rows, numeric=["Records", "Size"])
    if len(files) > len(rows):
        out.line(f"... and {len(files) - len(rows):,} more, which --json lists")
    out.line()
    on_disk = size_text(sum(each["bytes"] for each in files))
    out.line(f"{counted(records, 'record')} in {counted(len(files), 'file')}, {on_disk} on disk")
    if not records:
        return
    sizes = _span(report["record_sizes"], size_text)
    mean = f", {size_text(report['record_bytes'] / records)} on average" if " to " in sizes else ""
    out.line(f"Record size: {sizes}{mean}")
    kinds = [
        f"{kind} ({count:,})" if len(messages) > 1 else kind for kind, count in messages.items()
    ]
    out.line(f"Kind: {', '.join(kinds)}")
    if not report["features"]:
        out.line("There are no features. TFRecordDataset gives the records as bytes.")
        return
    out.line()
    rows = [_row(feature, records) for feature in report["features"]]
    out.table(["Feature", "Type", "Length", "Present", "Values"], rows, numeric=["Present"])
    if report["spec"]:
        out.line()
        for line in report["spec"].split("\n"):
            out.line(line)
