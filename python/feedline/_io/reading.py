"""From files to parsed records in one call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.urls import StorageOptions
from feedline._dataset.argument_types import Compression, FileNames, Integer
from feedline._dataset.dataset import Dataset
from feedline._dataset.files import TFRecordDataset
from feedline._io.inference import SAMPLE_SIZE, survey_files
from feedline._ops.parsing.examples import Features, Parsed, Parser
from feedline._storage.files import bound_names, expand_paths
from feedline._values.ragged import RaggedTensorSpec
from feedline._values.tensor import TENSORS, Tensor


def read(
    files: FileNames | Dataset,
    features: Features | Sequence[Features | None] | None = None,
    *,
    compression_type: Compression = None,
    num_parallel_reads: Integer | None = None,
    indexed: bool = False,
    storage_options: StorageOptions = None,
) -> Dataset:
    """Reads TFRecord files and parses their records, giving a dict for each `Example`.

    A `SequenceExample` gives a pair of dicts: its context and its feature lists. Values whose
    length varies become a `RaggedTensor` in `batch`, or are padded by `padded_batch`.

    Args:
        files: Names, globs, folders or URLs, as for `TFRecordDataset`.
        features: A dict of feature specs or, for `SequenceExample`s, a pair of such dicts. By
            default `io.infer_features` finds them now, from a sample. If a later record does not
            fit that spec, or has a further feature, the error shows the spec to pass.
        compression_type: As for `TFRecordDataset`. By default it is detected for each file.
        num_parallel_reads: As for `TFRecordDataset`. By default the files are read in turn.
        indexed: Whether to index the files now, so that `len(ds)` and `ds[i]` work.
        storage_options: Keywords for fsspec's file system, if the files are URLs.

    Raises:
        NotFoundError: A glob matches no file, or a shard is missing.
        InvalidArgumentError: No spec can be inferred.
        TypeError: `features` is neither a dict nor a pair of dicts.

    Example:
        >>> _ = fl.io.write("digits/train", {"label": [3, 1, 4]})
        >>> [batch["label"].tolist() for batch in fl.read("digits/train-*").batch(2)]
        [[3, 1], [4]]
    """
    advise = None
    if features is None:
        if not isinstance(files, Dataset):
            # Once, since they may come from a generator.
            files = expand_paths(bound_names(files, storage_options))
        survey = survey_files(files, compression_type, SAMPLE_SIZE, storage_options)
        features, advise = survey.spec(), survey.advise
    is_pair = isinstance(features, (tuple, list)) and len(features) == 2
    lists: Features
    if isinstance(features, Mapping):
        context, lists = features, {}
    elif features is not None and is_pair:
        context, lists = (part or {} for part in features)
    else:
        raise DTypeError(f"features must be a dict of specs, or a pair of dicts, not {features!r}.")
    if not context and not lists:
        raise ShapeError("No features were asked for.")
    parser = Parser(context, lists, (), advise)

    def parse(record: Tensor) -> Any:
        parsed = parser(record)
        both = _ragged_in_batches(parsed[0], context), _ragged_in_batches(parsed[1], lists)
        return both if is_pair else both[0]

    records = TFRecordDataset(
        files,
        compression_type,
        None,
        num_parallel_reads,
        indexed=indexed,
        storage_options=storage_options,
    )
    return records.map(parse)


def _ragged_in_batches(parsed: Parsed, features: Features) -> Parsed:
    for key, value in parsed.items():
        if isinstance(value, TENSORS) and not value.shape.is_fully_defined():
            splits_dtype = getattr(features[key], "row_splits_dtype", dtypes.int32)
            value._element_spec = RaggedTensorSpec(value.shape, value.dtype, 0, splits_dtype)
    return parsed
