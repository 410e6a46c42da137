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
from feedline._dataset.argument_types import Compression, FileNames
from feedline._dataset.dataset import Dataset
from feedline._dataset.files import TFRecordDataset
from feedline._dataset.probing import first_elements
from feedline._io.survey import Survey
from feedline._io.writer import FRAME_BYTES
from feedline._storage import file_system
from feedline._storage.files import bound_names, expand_paths

SAMPLE_SIZE = 10_000
_SAMPLED_FILES = 16
_MOST_NAMES = 10_000  # taken from a dataset of names, which may be endless
_CHUNK_BYTES = 1 << 20
_SAMPLE_BYTES = 64 << 20
_MOST_FAULTS = 32  # to pass over: each may take a search through a whole file


def _file_names(files: FileNames | Dataset, storage_options: StorageOptions) -> list[str]:
    if not isinstance(files, Dataset):
        return expand_paths(bound_names(files, storage_options))
    TFRecordDataset(files)  # checks that the elements are names
    elements = itertools.islice(iter(first_elements(files._node), None), _MOST_NAMES)
    names = sorted({os.fsdecode(element[0].item()) for element in elements})
    return bound_names(names, storage_options)


def _spread_first(paths: list[str]) -> list[str]:
    places = np.linspace(0, len(paths) - 1, min(len(paths), _SAMPLED_FILES)).round()
    return list(dict.fromkeys([*(paths[int(place)] for place in places), *paths]))


def _chunks(
    path: str, compression_type: Compression, share: tuple[int, int] | None
) -> Iterator[list[bytes] | errors.DataLossError]:
    """A file's first records, within a `share` of records and bytes, and the damage among them."""
    if not file_system.status(path).is_file:
        raise errors.InvalidArgumentError(
            f"{path} is not a regular file, so a sample would use up its records. Pass features.",
            path=path,
        )
    dataset = TFRecordDataset(path, compression_type)
    records = (dataset.take(share[0]) if share else dataset).as_numpy_iterator()
    chunk: list[bytes] = []
    size = chunk_start = 0
    while not share or size < share[1]:
        try:
            chunk.append(next(records))
        except StopIteration:
            break
        except errors.DataLossError as error:
            yield from (chunk, error)
            chunk = []
            continue
        size += len(chunk[-1]) + FRAME_BYTES
        if size - chunk_start >= _CHUNK_BYTES:
            yield chunk
            chunk, chunk_start = [], size
    yield chunk


def _located(path: str, chunk: list[bytes], index: int, offset: int | None) -> errors.OpError:
    """The error for the first record of `chunk` that is no Example."""
    for record in chunk:
        try:
            Survey().including([record])
        except errors.InvalidArgumentError as error:
            place = f"record {index}" if offset is None else f"record {index} at offset {offset}"
            message = (
                f"{path}, {place}: {error.message} No spec can be "
                "inferred. TFRecordDataset gives the records as bytes."
            )
            return errors.InvalidArgumentError(message, path=path, record=index, offset=offset)
        index, offset = index + 1, None if offset is None else offset + len(record) + FRAME_BYTES
    return errors.InternalError(f"{path}: the records could not be surveyed.", path=path)


def survey_files(
    files: FileNames | Dataset,
    compression_type: Compression,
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
    survey, sampled = Survey(), 0
    damage: list[errors.DataLossError] = []  # reading will report it, in its turn
    for path in _spread_first(paths):
        index, before = 0, survey.records
        offset: int | None = 0  # unknown behind damage
        for chunk in _chunks(path, compression_type, share):
            if isinstance(chunk, errors.DataLossError):
                if share is None:
                    raise chunk
                damage.append(chunk)
                if len(damage) > _MOST_FAULTS:
                    break
                index, offset = index + 1, None
                continue
            try:
                survey = survey.including(chunk)
            except errors.InvalidArgumentError:
                raise _located(path, chunk, index, offset) from None
            index += len(chunk)
            if offset is not None:
                offset += sum(map(len, chunk)) + FRAME_BYTES * len(chunk)
        sampled += survey.records > before
        if share and sampled == wanted:
            break
    if survey.has_values():
        return survey
    found = "no records" if survey.records == 0 else "no Example with a value"
    others = f" and {len(paths) - 1} more file(s)" if len(paths) > 1 else ""
    if damage:
        raise damage[0]
    raise errors.InvalidArgumentError(
        f"No spec can be inferred: found {found} in {paths[0]}{others}. Pass features, or read "
        "other kinds of record as bytes with TFRecordDataset.",
        path=paths[0],
    )


def infer_features(
    files: FileNames | Dataset,
    *,
    compression_type: Compression = None,
    sample_size: int | None = SAMPLE_SIZE,
    storage_options: StorageOptions = None,
) -> Any:
    """Works out a spec that fits a sample of the records. It prints as code that you can paste.

    A feature with the same number of values in every record is a `FixedLenFeature`. One whose
    number varies, or that some records lack, is a `RaggedFeature`. One that never has a value is
    left out.

    Args:
        files: Names, globs, folders or URLs, as for `TFRecordDataset`.
        compression_type: As for `TFRecordDataset`.
        sample_size: About how many records to look at, within 64 MB. They come from the start of
            up to 16 files, spread over the list, and damaged records are passed over. With None,
            every record of every file is read, and damage is an error.
        storage_options: Keywords for fsspec's file system, if the files are URLs.

    Returns:
        A dict of feature specs. For `SequenceExample`s it is a pair of dicts, for the context and
        for the feature lists.

    Raises:
        InvalidArgumentError: There are no records, they hold another kind of message, or a
            feature has different types in different records.
        DataLossError: The sample has no intact record.

    Example:
        >>> _ = fl.io.write("digits/train", {"label": [3, 1, 4]})
        >>> fl.io.infer_features("digits/train-*")
        {
            'label': feedline.io.FixedLenFeature([], feedline.int64),
        }
    """
    return survey_files(files, compression_type, sample_size, storage_options).spec()
