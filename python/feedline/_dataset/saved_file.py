"""The file of a saved dataset. It is a cache file, whose header says all that loading needs."""

from __future__ import annotations

import ast
import os
import struct
from typing import Any, NamedTuple, NoReturn

from feedline._base import errors
from feedline._base.paths import translated_errors
from feedline._dataset.cache_files import describe_spec
from feedline._dataset.stored_specs import spec_as_literal, spec_from_literal
from feedline._plan.binding import single_element
from feedline._plan.stage import Stage
from feedline._plan.stages.files import read_records
from feedline._plan.stages.selection import take
from feedline._storage.sidecars import SAVED_DATASET
from feedline._values.convert import convert

# See cpp/pipeline/cache_file.h.
CACHE_SUFFIX = ".feedline-cache"
_MAGIC = b"feedline cache"
_DESCRIPTION_AT = len(_MAGIC) + 8
# The last record: its length, a checksum, a zero, the number of elements and another checksum.
_FOOTER = struct.Struct("<q4xqq4x")

_VERSION = 1


class Header(NamedTuple):
    """What a save says of itself.

    Attributes:
        spec: That of the stored elements. With `has_shards`, they are pairs of a shard's number
            and an element.
        share: Which rank's part of a dataset it is, if not the whole.
        identity: Tells this save from all others.
    """

    spec: Any
    has_shards: bool
    share: str
    identity: str

    def description(self) -> str:
        fields = {**self._asdict(), "spec": spec_as_literal(self.spec), "version": _VERSION}
        return f"{describe_spec(self.spec)}\n{fields!a}\n"


def stem_in(folder: str) -> str:
    """The file's path, without the suffix."""
    return os.path.join(folder, SAVED_DATASET.removesuffix(CACHE_SUFFIX))


def read_header(folder: str) -> Header:
    path = stem_in(folder) + CACHE_SUFFIX
    if not os.path.exists(path):
        refuse_folder(folder)
    first: Stage = take(read_records(convert(os.fsencode(path)), ""), 1)
    record = single_element(first).numpy() if os.path.getsize(path) else b""
    try:
        fields = ast.literal_eval(record[_DESCRIPTION_AT:].decode("ascii").split("\n")[1])
        version = fields.pop("version")
        if version == _VERSION:
            return Header(**{**fields, "spec": spec_from_literal(fields["spec"])})
    except (AttributeError, LookupError, SyntaxError, TypeError, ValueError):
        raise errors.DataLossError(f"{path}: This is not a saved dataset.", path=path) from None
    raise errors.FailedPreconditionError(
        f"{path}: It has format version {version}, and this release reads version {_VERSION}.",
        path=path,
    )


def refuse_folder(folder: str) -> NoReturn:
    if os.path.exists(os.path.join(folder, "snapshot.metadata")):
        raise errors.FailedPreconditionError(
            f"{folder}: TensorFlow saved this dataset, in a format that feedline does not read. "
            "Save it again with feedline, or write its elements with `feedline.io.write`.",
            path=folder,
        )
    raise errors.NotFoundError(
        f"{folder}: There is no saved dataset here. A save that did not finish leaves none.",
        path=folder,
    )


def count_elements(folder: str) -> int:
    """From the footer, so that a file that was copied only in part is refused at once."""
    path = stem_in(folder) + CACHE_SUFFIX
    with translated_errors(path), open(path, "rb") as file:
        file.seek(-_FOOTER.size, os.SEEK_END)
        length, rows, count = _FOOTER.unpack(file.read(_FOOTER.size))
    if (length, rows) != (16, 0) or count < 0:
        raise errors.DataLossError(f"{path}: The saved dataset is cut short.", path=path)
    return int(count)
