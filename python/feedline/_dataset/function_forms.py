"""The older spellings of `Dataset`'s methods. Most return a function to give to `Dataset.apply`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import methodcaller
from typing import Any

from feedline._base import dtypes
from feedline._base.paths import AnyPath
from feedline._dataset.argument_types import (
    Count,
    DTypeLike,
    Flag,
    Integer,
    Integers,
    Number,
    Weights,
)
from feedline._dataset.dataset import Dataset
from feedline._dataset.iterator import Iterator
from feedline._dataset.optional import Optional
from feedline._plan.fields import AUTOTUNE
from feedline._values.tensor import Tensor

Transformation = Callable[[Dataset], Dataset]


def Counter(start: Number = 0, step: Number = 1, dtype: DTypeLike = dtypes.int64) -> Dataset:
    """The older name of `Dataset.counter`.

    Args:
        start: The first number.
        step: The difference between one number and the next.
        dtype: The type of the numbers.
    """
    return Dataset.counter(start, step, dtype)


class RandomDataset(Dataset):
    """The older name of `Dataset.random`.

    Args:
        seed: With a seed, the numbers are the same as TensorFlow's.
        rerandomize_each_iteration: Whether each epoch gets new numbers. By default all epochs
            get the same ones.
        name: A label, which has no effect.
    """

    def __init__(
        self,
        seed: Integer | None = None,
        rerandomize_each_iteration: Flag | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(Dataset.random(seed, rerandomize_each_iteration)._node)


def sample_from_datasets(
    datasets: Iterable[Dataset],
    weights: Weights | None = None,
    seed: Integer | None = None,
    stop_on_empty_dataset: bool = False,
) -> Dataset:
    """The older name of `Dataset.sample_from_datasets`.

    Args:
        datasets: The datasets to mix. Their elements may differ only in their shapes.
        weights: A number for each dataset, in proportion to which it is chosen. It may also be
            a dataset that has such a vector for each choice. By default all weigh the same.
        seed: With a seed, the choices are the same as TensorFlow's.
        stop_on_empty_dataset: Whether to end when a dataset that has run out is chosen. By
            default the others go on, so the mixture changes.
    """
    return Dataset.sample_from_datasets(datasets, weights, seed, stop_on_empty_dataset)


def choose_from_datasets(
    datasets: Iterable[Dataset], choice_dataset: Dataset, stop_on_empty_dataset: bool = False
) -> Dataset:
    """The older name of `Dataset.choose_from_datasets`, with another default for when to stop.

    Args:
        datasets: The datasets to choose from. Their elements may differ only in their shapes.
        choice_dataset: A dataset of integer scalars, which are indexes into `datasets`.
        stop_on_empty_dataset: Whether to end when a dataset that has run out is chosen. If it
            is false, such choices are skipped until all the datasets have run out.
    """
    return Dataset.choose_from_datasets(datasets, choice_dataset, stop_on_empty_dataset)


def cardinality(dataset: Dataset) -> Tensor:
    """Returns `dataset.cardinality()`.

    Args:
        dataset: The dataset whose elements to count.
    """
    return dataset.cardinality()


def get_structure(dataset_or_iterator: Dataset | Iterator) -> Any:
    """Returns the `element_spec` of a dataset or an iterator.

    Args:
        dataset_or_iterator: The one to describe.

    Raises:
        TypeError: It is neither.
    """
    if not hasattr(dataset_or_iterator, "element_spec"):
        raise TypeError(f"Expected a Dataset or an Iterator, but got {dataset_or_iterator!r}.")
    return dataset_or_iterator.element_spec


def get_single_element(dataset: Dataset) -> Any:
    """Returns `dataset.get_single_element()`.

    Args:
        dataset: A dataset of one element.

    Raises:
        InvalidArgumentError: The dataset does not have exactly one element.
        TypeError: It is not a dataset.
    """
    if not isinstance(dataset, Dataset):
        raise TypeError(f"Expected a Dataset, but got {dataset!r}.")
    return dataset.get_single_element()


def get_next_as_optional(iterator: Iterator) -> Optional:
    """Returns `iterator.get_next_as_optional()`.

    Args:
        iterator: The iterator to advance.
    """
    return iterator.get_next_as_optional()


def bucket_by_sequence_length(
    element_length_func: Callable[..., Any],
    bucket_boundaries: Integers,
    bucket_batch_sizes: Integers,
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: bool = False,
) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.bucket_by_sequence_length`.

    Args:
        element_length_func: Takes an element and returns its length.
        bucket_boundaries: Increasing lengths. An element goes to the first bucket whose
            boundary is greater than its length, or else to an extra bucket at the end.
        bucket_batch_sizes: The batch size of each bucket, including the extra one.
        padded_shapes: As for `padded_batch`.
        padding_values: As for `padded_batch`.
        pad_to_bucket_boundary: Whether to pad sizes that vary to the bucket's boundary minus
            one. Then every length must be below the last boundary.
        no_padding: Whether to batch without padding, as sparse tensors need.
        drop_remainder: Whether to leave out the last batch of each bucket if it is short.
    """
    buckets = element_length_func, bucket_boundaries, bucket_batch_sizes
    padding = padded_shapes, padding_values, pad_to_bucket_boundary, no_padding
    return methodcaller("bucket_by_sequence_length", *buckets, *padding, drop_remainder)


def group_by_window(
    key_func: Callable[..., Any],
    reduce_func: Callable[..., Dataset],
    window_size: Integer | None = None,
    window_size_func: Callable[..., Any] | None = None,
) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.group_by_window`.

    Args:
        key_func: Takes an element and returns its key, which is one integer.
        reduce_func: Takes a key and a window, which is a dataset, and returns a dataset. Its
            elements are the result.
        window_size: How many elements fill a window.
        window_size_func: Takes a key and returns that number. Give it instead of `window_size`.
    """
    return methodcaller("group_by_window", key_func, reduce_func, window_size, window_size_func)


def dense_to_ragged_batch(
    batch_size: Integer, drop_remainder: Flag = False, row_splits_dtype: DTypeLike = dtypes.int64
) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.ragged_batch`.

    Args:
        batch_size: The number of elements in a batch.
        drop_remainder: Whether to leave out the last batch if it is short.
        row_splits_dtype: The type of the row splits, int32 or int64.
    """
    return methodcaller("ragged_batch", batch_size, drop_remainder, row_splits_dtype)


def dense_to_sparse_batch(batch_size: Integer, row_shape: Any) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.sparse_batch`.

    Args:
        batch_size: The number of elements in a batch.
        row_shape: The shape of each row of the result, which no element may exceed. A size of
            None or -1 means the largest in the batch.
    """
    return methodcaller("sparse_batch", batch_size, row_shape)


def enumerate_dataset(start: Count = 0) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.enumerate`.

    Args:
        start: The number of the first element. The numbers are int64.
    """
    return methodcaller("enumerate", start)


def scan(initial_state: Any, scan_func: Callable[..., Any]) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.scan`.

    Args:
        initial_state: A tensor, or a nest of tensors.
        scan_func: Takes the state and an element, and returns the next state and the new
            element. It is traced as in `map`, and runs for one element at a time.
    """
    return methodcaller("scan", initial_state, scan_func)


def take_while(predicate: Callable[..., Any]) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.take_while`.

    Args:
        predicate: Takes an element and returns one boolean. It is traced as in `map`.
    """
    return methodcaller("take_while", predicate)


def unbatch() -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.unbatch`."""
    return methodcaller("unbatch")


def unique() -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.unique`."""
    return methodcaller("unique")


def ignore_errors(
    log_warning: bool = False, *, max_errors: Integer | None = None
) -> Callable[[Dataset], Dataset]:
    """Returns a function for `Dataset.apply` that calls `Dataset.ignore_errors`.

    Args:
        log_warning: Whether to log each loss through `logging.getLogger("feedline")`.
        max_errors: How many elements this stage may drop in an epoch. Later errors are raised.
    """
    return lambda dataset: dataset.ignore_errors(log_warning, max_errors=max_errors)


def save(
    dataset: Dataset,
    path: AnyPath,
    compression: str | None = None,
    shard_func: Callable[..., Any] | None = None,
    checkpoint_args: None = None,
) -> None:
    """The older name of `Dataset.save`.

    Args:
        dataset: The dataset to save.
        path: The folder.
        compression: A hint, which has no effect.
        shard_func: As for `Dataset.save`.
        checkpoint_args: Must be None.
    """
    dataset.save(path, compression, shard_func, checkpoint_args)


def load(
    path: AnyPath,
    element_spec: Any = None,
    compression: str | None = None,
    reader_func: Transformation | None = None,
) -> Dataset:
    """The older name of `Dataset.load`.

    Args:
        path: The folder.
        element_spec: As for `Dataset.load`.
        compression: A hint, which has no effect.
        reader_func: As for `Dataset.load`.
    """
    return Dataset.load(path, element_spec, compression, reader_func)


def snapshot(
    path: AnyPath,
    compression: str | None = "AUTO",
    reader_func: Transformation | None = None,
    shard_func: Callable[..., Any] | None = None,
) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.snapshot`.

    Args:
        path: The folder.
        compression: A hint, which has no effect.
        reader_func: As for `Dataset.load`.
        shard_func: As for `Dataset.save`.
    """
    return methodcaller("snapshot", path, compression, reader_func, shard_func)


def rejection_resample(
    class_func: Callable[..., Any],
    target_dist: Any,
    initial_dist: Any = None,
    seed: Integer | None = None,
) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.rejection_resample`.

    Args:
        class_func: Takes an element and returns its class.
        target_dist: The proportion that each class should have.
        initial_dist: The proportion that each has now.
        seed: The seed of the draws.
    """
    return methodcaller("rejection_resample", class_func, target_dist, initial_dist, seed)


def prefetch_to_device(device: Any, buffer_size: Integer | None = None) -> Transformation:
    """Returns a function for `Dataset.apply` that calls `Dataset.prefetch`.

    The elements stay in the host's memory. `to_torch` and `to_jax` put them on a device.

    Args:
        device: Has no effect.
        buffer_size: How many elements to keep ready.
    """
    return methodcaller("prefetch", AUTOTUNE if buffer_size is None else buffer_size)


def copy_to_device(target_device: Any, source_device: Any = "/cpu:0") -> Transformation:
    """Returns a function for `Dataset.apply` that changes nothing. See `prefetch_to_device`.

    Args:
        target_device: Has no effect.
        source_device: Has no effect.
    """
    return lambda dataset: dataset
