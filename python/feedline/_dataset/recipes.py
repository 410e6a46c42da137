"""Functions of `data.experimental` that are made of several stages, or have no method."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError
from feedline._dataset.argument_types import (
    FileNames,
    Flag,
    Integer,
)
from feedline._dataset.dataset import Dataset
from feedline._dataset.files import TFRecordDataset
from feedline._dataset.function_forms import Transformation
from feedline._ops.parsing.examples import parse_example
from feedline._plan.fields import AUTOTUNE
from feedline._plan.stages import from_list as lists
from feedline._plan.stages.hints import expected_length, with_length
from feedline._values.spec import TensorSpec


def from_list(elements: list[Any], name: str | None = None) -> Dataset:
    """Makes a dataset of a list of elements whose shapes may differ.

    Args:
        elements: One or more elements with the same nesting and dtypes.
        name: A label, which has no effect.

    Raises:
        TypeError: The elements differ in more than their shapes.
        ValueError: `elements` is empty, or is not a list.

    Example:
        >>> [row.tolist() for row in tf.data.experimental.from_list([[1], [2, 3]])]
        [[1], [2, 3]]
    """
    return Dataset(lists.from_list(elements))


def assert_cardinality(expected_cardinality: Integer) -> Transformation:
    """Returns a function for `Dataset.apply` that declares a length, so that `len` knows it.

    An epoch that finds another length raises `FailedPreconditionError`, and ends. An epoch that has
    met a `DataLossError` may be shorter.

    Args:
        expected_cardinality: The number of elements, or `INFINITE_CARDINALITY`.

    Raises:
        ValueError: It is any other negative number.

    Example:
        >>> even = tf.data.Dataset.range(6).filter(lambda x: x % 2 == 0)
        >>> len(even.apply(tf.data.experimental.assert_cardinality(3)))
        3
    """
    count = expected_length(expected_cardinality)

    def declare(dataset: Dataset) -> Dataset:
        advice = "Check its input, and the number that assert_cardinality was given."
        return Dataset(with_length(dataset._node, count, "The dataset", advice))

    return declare


def parallel_interleave(
    map_func: Callable[..., Dataset],
    cycle_length: Integer,
    block_length: Integer = 1,
    sloppy: bool | None = False,
    buffer_output_elements: Integer | None = None,
    prefetch_input_elements: Integer | None = None,
) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.interleave`.

    Args:
        map_func: Takes an element, such as a file name, and returns a dataset.
        cycle_length: How many datasets are open at a time.
        block_length: How many elements each turn takes.
        sloppy: A hint, which has no effect.
        buffer_output_elements: A hint, which has no effect.
        prefetch_input_elements: A hint, which has no effect.
    """
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length)


def map_and_batch(
    map_func: Callable[..., Any],
    batch_size: Integer,
    num_parallel_batches: Integer | None = None,
    drop_remainder: Flag = False,
    num_parallel_calls: Integer | None = None,
) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.map` and then `Dataset.batch`.

    Args:
        map_func: Takes an element and returns the new one.
        batch_size: The number of elements in a batch.
        num_parallel_batches: A hint, which has no effect.
        drop_remainder: Whether to leave out the last batch if it is short.
        num_parallel_calls: As for `map`, but the default is `AUTOTUNE`.

    Raises:
        ValueError: Both `num_parallel_batches` and `num_parallel_calls` are given.
    """
    if num_parallel_batches is not None and num_parallel_calls is not None:
        raise ValueError("Give num_parallel_batches or num_parallel_calls, but not both.")
    calls = AUTOTUNE if num_parallel_calls is None else num_parallel_calls
    return lambda dataset: dataset.map(map_func, calls).batch(batch_size, drop_remainder)


def shuffle_and_repeat(
    buffer_size: Integer, count: Integer | None = None, seed: Integer | None = None
) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.shuffle` and `Dataset.repeat`.

    Args:
        buffer_size: How many elements the shuffle's buffer holds.
        count: The number of epochs. If it is None or negative, there is no end.
        seed: The seed of the shuffle.
    """
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def parse_example_dataset(
    features: Mapping[Any, Any],
    num_parallel_calls: Integer | None = 1,
    deterministic: bool | None = None,
) -> Transformation:
    """Returns a function for `Dataset.apply` that parses batches of records.

    Args:
        features: What to parse, as for `io.parse_example`.
        num_parallel_calls: A hint, which has no effect.
        deterministic: A hint, which has no effect.

    Raises:
        ValueError: `features` is empty.
    """
    if not features:
        raise ValueError("features must name at least one feature.")

    def parse(dataset: Dataset) -> Dataset:
        if not TensorSpec([None], dtypes.string).is_compatible_with(dataset.element_spec):
            raise DTypeError(f"Expected batches of records, but got {dataset.element_spec}.")
        return dataset.map(partial(parse_example, features=features), num_parallel_calls)

    return parse


def make_batched_features_dataset(
    file_pattern: FileNames,
    batch_size: Integer,
    features: Mapping[Any, Any],
    reader: Callable[..., Dataset] | None = None,
    label_key: Any = None,
    reader_args: Sequence[Any] | None = None,
    num_epochs: Integer | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: Integer = 10000,
    shuffle_seed: Integer | None = None,
    prefetch_buffer_size: Integer | None = None,
    reader_num_threads: Integer | None = None,
    parser_num_threads: Integer | None = None,
    sloppy_ordering: bool = False,
    drop_final_batch: bool = False,
) -> Dataset:
    """Builds a whole pipeline, which lists and reads files, shuffles, repeats, batches and parses.

    Args:
        file_pattern: A glob pattern, or several.
        batch_size: The number of records in a batch.
        features: What to parse, as for `io.parse_example`.
        reader: Takes a file name and returns its records. The default is `TFRecordDataset`.
        label_key: The name of a feature. With it, each element is a pair of the other features and
            that one.
        reader_args: Further arguments for `reader`.
        num_epochs: The number of epochs. By default there is no end, and all batches are full.
        shuffle: Whether to shuffle the files and the records.
        shuffle_buffer_size: How many records the shuffle's buffer holds.
        shuffle_seed: The seed of both shuffles.
        prefetch_buffer_size: A hint, which has no effect.
        reader_num_threads: Take turns among this many files, one record from each.
        parser_num_threads: A hint, which has no effect.
        sloppy_ordering: A hint, which has no effect.
        drop_final_batch: Whether to leave out the last batch if it is short.

    Raises:
        InvalidArgumentError: No file matches.
        ValueError: `label_key` is not one of the features.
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
