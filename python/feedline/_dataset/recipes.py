"""Functions of `data.experimental` that are made of several stages, or have no method."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError
from feedline._dataset.dataset import Dataset
from feedline._dataset.files import TFRecordDataset
from feedline._dataset.function_forms import Transformation
from feedline._ops.parsing.examples import parse_example
from feedline._plan.stages.arguments import AUTOTUNE
from feedline._plan.stages.assert_cardinality import expected_length, with_length
from feedline._values.spec import TensorSpec


def assert_cardinality(expected_cardinality: Any) -> Transformation:
    """Declares the length, or `INFINITE_CARDINALITY`, so that `len` and `cardinality` know it.

    A pass that finds another length raises `FailedPreconditionError`, and ends. One that has met
    a `DataLossError` may be shorter.
    """
    count = expected_length(expected_cardinality)

    def declare(dataset: Dataset) -> Dataset:
        advice = "Check its input, and the number that assert_cardinality was given."
        return Dataset(with_length(dataset._node, count, "The data set", advice))

    return declare


def parallel_interleave(
    map_func: Callable[..., Any],
    cycle_length: Any,
    block_length: Any = 1,
    sloppy: bool | None = False,
    buffer_output_elements: Any = None,
    prefetch_input_elements: Any = None,
) -> Transformation:
    """As `Dataset.interleave`, and always in its order. The last three arguments are hints."""
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length)


def map_and_batch(
    map_func: Callable[..., Any],
    batch_size: Any,
    num_parallel_batches: Any = None,
    drop_remainder: Any = False,
    num_parallel_calls: Any = None,
) -> Transformation:
    """`Dataset.map` in parallel, and then `Dataset.batch`. `num_parallel_batches` is a hint."""
    if num_parallel_batches is not None and num_parallel_calls is not None:
        raise ValueError("Give num_parallel_batches or num_parallel_calls, but not both.")
    calls = AUTOTUNE if num_parallel_calls is None else num_parallel_calls
    return lambda dataset: dataset.map(map_func, calls).batch(batch_size, drop_remainder)


def shuffle_and_repeat(buffer_size: Any, count: Any = None, seed: Any = None) -> Transformation:
    """`Dataset.shuffle`, and then `Dataset.repeat`."""
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def parse_example_dataset(
    features: Mapping[Any, Any], num_parallel_calls: Any = 1, deterministic: bool | None = None
) -> Transformation:
    """Maps `io.parse_example` over batches of records. The other arguments are hints."""
    if not features:
        raise ValueError("features must name at least one feature.")

    def parse(dataset: Dataset) -> Dataset:
        if not TensorSpec([None], dtypes.string).is_compatible_with(dataset.element_spec):
            raise DTypeError(f"Expected batches of records, but got {dataset.element_spec}.")
        return dataset.map(partial(parse_example, features=features), num_parallel_calls)

    return parse


def make_batched_features_dataset(
    file_pattern: Any,
    batch_size: Any,
    features: Mapping[Any, Any],
    reader: Callable[..., Dataset] | None = None,
    label_key: Any = None,
    reader_args: Sequence[Any] | None = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: Any = None,
    prefetch_buffer_size: Any = None,
    reader_num_threads: Any = None,
    parser_num_threads: Any = None,
    sloppy_ordering: bool = False,
    drop_final_batch: bool = False,
) -> Dataset:
    """Lists files, reads them, shuffles, repeats, batches and parses `features`.

    `reader(name, *reader_args)` opens a file, `TFRecordDataset` by default, and records are taken
    in turn from `reader_num_threads` files. Without `num_epochs` there is no end. With `label_key`,
    an element is a pair of the other features and that one. `prefetch_buffer_size`,
    `parser_num_threads` and `sloppy_ordering` are hints.
    """
    if label_key and label_key not in features:
        raise ValueError(f"label_key {label_key!r} is none of the features {list(features)}.")
    read = TFRecordDataset if reader is None else reader
    records = Dataset.list_files(file_pattern, shuffle, shuffle_seed).interleave(
        lambda name: read(name, *(reader_args or ())), reader_num_threads or 1
    )
    if isinstance(records.element_spec, tuple):  # a reader may give keys and values
        records = records.map(lambda key, record: record)
    if shuffle:
        records = records.shuffle(shuffle_buffer_size, shuffle_seed)
    if num_epochs != 1:
        records = records.repeat(num_epochs)
    batches = records.batch(batch_size, drop_final_batch or num_epochs is None)
    parsed = batches.apply(parse_example_dataset(features, AUTOTUNE))
    if label_key:
        parsed = parsed.map(lambda columns: (columns, columns.pop(label_key)))
    return parsed.prefetch(AUTOTUNE if prefetch_buffer_size is None else prefetch_buffer_size)
