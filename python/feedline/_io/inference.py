"""Sampling files, to work out a spec from the records themselves."""

from __future__ import annotations

import itertools
import operator
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from feedline._base import errors
from feedline._base.failures import ShapeError
from feedline._base.urls import StorageOptions
from feedline._dataset.dataset import Dataset
from feedline._dataset.files import TFRecordDataset
from feedline._dataset.probing import first_elements
from feedline._io.survey import Survey
from feedline._io.writer import FRAME_BYTES
from feedline._storage import file_system, files as _files

SAMPLE_SIZE = 10_000
_SAMPLED_FILES = 16
_MOST_NAMES = 10_000  # taken from a data set of names, which may be endless
_CHUNK_BYTES = 1 << 20
_SAMPLE_BYTES = 64 << 20


def _file_names(files: Any, storage_options: StorageOptions) -> list[str]:
    if not isinstance(files, Dataset):
        return _files.expand_paths(_files.bound_names(files, storage_options))
    TFRecordDataset(files)  # checks that the elements are names
    elements = itertools.islice(iter(first_elements(files._node), None), _MOST_NAMES)
    names = sorted({os.fsdecode(element[0].item()) for element in elements})
    return _files.bound_names(names, storage_options)


def _spread_first(paths: list[str]) -> list[str]:
    places = np.linspace(0, len(paths) - 1, min(len(paths), _SAMPLED_FILES)).round()
    return list(dict.fromkeys([*(paths[int(place)] for place in places), *paths]))


def _chunks(path: str, compression_type: Any, share: tuple[int, int] | None) -> Iterator[Any]:
    """Lists of a file's first records, within a `share` of records and bytes; then any damage."""
    if not file_system.status(path).is_file:
        raise errors.InvalidArgumentError(
            f"{path} is not a regular file, so a sample would use up its records. Pass features.",
            path=path,
        )
    records = TFRecordDataset(path, compression_type)
    chunk: list[bytes] = []
    size = chunk_start = 0
    try:
        for record in (records.take(share[0]) if share else records).as_numpy_iterator():
            chunk.append(record)
            size += len(record) + FRAME_BYTES
            if share and size >= share[1]:
                break
            if size - chunk_start >= _CHUNK_BYTES:
                yield chunk
                chunk, chunk_start = [], size
    except errors.DataLossError:
        yield chunk
        raise
    yield chunk


def _located(path: str, chunk: list[bytes], index: int, offset: int) -> errors.OpError:
    """The error for the first record of `chunk` that is no Example."""
    for record in chunk:
        try:
            Survey().including([record])
        except errors.InvalidArgumentError as error:
            message = (
                f"{path}, record {index} at offset {offset}: {error.message} No spec can be "
                "inferred. TFRecordDataset gives the records as bytes."
            )
            return errors.InvalidArgumentError(message, path=path, record=index, offset=offset)
        index, offset = index + 1, offset + len(record) + FRAME_BYTES
    return errors.InternalError(f"{path}: the records could not be surveyed.", path=path)


def survey_files(
    files: Any,
    compression_type: Any,
    sample_size: int | None,
    storage_options: StorageOptions = None,
) -> Survey:
    """Raises unless the records sampled are Examples or SequenceExamples that hold some value."""
    if sample_size is not None and operator.index(sample_size) < 1:
        raise ShapeError(f"sample_size must be None or at least 1, not {sample_size}.")
    paths = _file_names(files, storage_options)
    if not paths:
        raise errors.InvalidArgumentError("No spec can be inferred from an empty list of files.")
    wanted = min(len(paths), _SAMPLED_FILES)
    share = None if sample_size is None else (-(-sample_size // wanted), _SAMPLE_BYTES // wanted)
    survey, sampled, damage = Survey(), 0, None
    for path in _spread_first(paths):
        index = offset = 0
        try:
            for chunk in _chunks(path, compression_type, share):
                try:
                    survey = survey.including(chunk)
                except errors.InvalidArgumentError:
                    raise _located(path, chunk, index, offset) from None
                index += len(chunk)
                offset += sum(map(len, chunk)) + FRAME_BYTES * len(chunk)
        except errors.DataLossError as error:
            if share is None:
                raise
            damage = damage or error  # reading will report it, after the records before it
        sampled += index > 0
        if share and sampled == wanted:
            break
    if survey.has_values():
        return survey
    found = "no records" if survey.records == 0 else "no Example with a value"
    others = f" and {len(paths) - 1} more file(s)" if len(paths) > 1 else ""
    raise damage or errors.InvalidArgumentError(
        f"No spec can be inferred: found {found} in {paths[0]}{others}. Pass features, or read "
        "other kinds of record as bytes with TFRecordDataset.",
        path=paths[0],
    )


def infer_features(
    files: Any,
    *,
    compression_type: Any = None,
    sample_size: int | None = SAMPLE_SIZE,
    storage_options: StorageOptions = None,
) -> Any:
    """The spec that fits a sample of the records. It prints as code that can be pasted.

    A feature with the same number of values in every record is a `FixedLenFeature`. One that
    varies, or that some records lack, is a `RaggedFeature`. One that never has a type is left out.
    `SequenceExample`s give a pair of specs: for the context, and for the feature lists.

    Args:
        files: As for `TFRecordDataset`.
        compression_type: As for `TFRecordDataset`.
        sample_size: About how many records to look at, within 64 MB. They come from the start of
            up to 16 files, spread over the list; a file's share ends at any damage. With None,
            every record of every file is read.
        storage_options: As for `TFRecordDataset`.

    Raises:
        InvalidArgumentError: There are no records, they hold another kind of message, or a
            feature has different types in different records.
    """
    return survey_files(files, compression_type, sample_size, storage_options).spec()
