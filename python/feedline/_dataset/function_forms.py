"""The older spellings of `Dataset`'s methods. Most return a function to give to `Dataset.apply`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any

from feedline._base import dtypes
from feedline._dataset.dataset import Dataset
from feedline._dataset.iterator import Iterator
from feedline._dataset.optional import Optional
from feedline._plan.stages import from_list as lists
from feedline._values.tensor import Tensor

Transformation = Callable[[Dataset], Dataset]


def Counter(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64) -> Dataset:
    """See `Dataset.counter`."""
    return Dataset.counter(start, step, dtype)


class RandomDataset(Dataset):
    """See `Dataset.random`."""

    def __init__(
        self, seed: Any = None, rerandomize_each_iteration: Any = None, name: str | None = None
    ) -> None:
        super().__init__(Dataset.random(seed, rerandomize_each_iteration)._node)


def sample_from_datasets(
    datasets: Any, weights: Any = None, seed: Any = None, stop_on_empty_dataset: bool = False
) -> Dataset:
    """See `Dataset.sample_from_datasets`."""
    return Dataset.sample_from_datasets(datasets, weights, seed, stop_on_empty_dataset)


def choose_from_datasets(
    datasets: Any, choice_dataset: Any, stop_on_empty_dataset: bool = False
) -> Dataset:
    """See `Dataset.choose_from_datasets`, whose default is to stop."""
    return Dataset.choose_from_datasets(datasets, choice_dataset, stop_on_empty_dataset)


def cardinality(dataset: Dataset) -> Tensor:
    """See `Dataset.cardinality`."""
    return dataset.cardinality()


def get_structure(dataset_or_iterator: Any) -> Any:
    """The `element_spec` of a data set or an iterator."""
    if not hasattr(dataset_or_iterator, "element_spec"):
        raise TypeError(f"Expected a Dataset or an Iterator, but got {dataset_or_iterator!r}.")
    return dataset_or_iterator.element_spec


def get_single_element(dataset: Dataset) -> Any:
    """See `Dataset.get_single_element`."""
    if not isinstance(dataset, Dataset):
        raise TypeError(f"Expected a Dataset, but got {dataset!r}.")
    return dataset.get_single_element()


def get_next_as_optional(iterator: Iterator) -> Optional:
    """See `Iterator.get_next_as_optional`."""
    return iterator.get_next_as_optional()


def bucket_by_sequence_length(
    element_length_func: Callable[..., Any],
    bucket_boundaries: Any,
    bucket_batch_sizes: Any,
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: bool = False,
) -> Transformation:
    """See `Dataset.bucket_by_sequence_length`."""
    buckets = element_length_func, bucket_boundaries, bucket_batch_sizes
    padding = padded_shapes, padding_values, pad_to_bucket_boundary, no_padding
    return methodcaller("bucket_by_sequence_length", *buckets, *padding, drop_remainder)


def group_by_window(
    key_func: Callable[..., Any],
    reduce_func: Callable[..., Any],
    window_size: Any = None,
    window_size_func: Callable[..., Any] | None = None,
) -> Transformation:
    """See `Dataset.group_by_window`."""
    return methodcaller("group_by_window", key_func, reduce_func, window_size, window_size_func)


def dense_to_ragged_batch(
    batch_size: Any, drop_remainder: Any = False, row_splits_dtype: Any = dtypes.int64
) -> Transformation:
    """See `Dataset.ragged_batch`."""
    return methodcaller("ragged_batch", batch_size, drop_remainder, row_splits_dtype)


def dense_to_sparse_batch(batch_size: Any, row_shape: Any) -> Transformation:
    """See `Dataset.sparse_batch`."""
    return methodcaller("sparse_batch", batch_size, row_shape)


def enumerate_dataset(start: Any = 0) -> Transformation:
    """See `Dataset.enumerate`."""
    return methodcaller("enumerate", start)


def scan(initial_state: Any, scan_func: Callable[..., Any]) -> Transformation:
    """See `Dataset.scan`."""
    return methodcaller("scan", initial_state, scan_func)


def take_while(predicate: Callable[..., Any]) -> Transformation:
    """See `Dataset.take_while`."""
    return methodcaller("take_while", predicate)


def unbatch() -> Transformation:
    """See `Dataset.unbatch`."""
    return methodcaller("unbatch")


def unique() -> Transformation:
    """See `Dataset.unique`."""
    return methodcaller("unique")


def ignore_errors(
    log_warning: bool = False, *, max_errors: int | None = None
) -> Callable[[Dataset], Dataset]:
    """`Dataset.ignore_errors`, as a function for `Dataset.apply`."""
    return lambda dataset: dataset.ignore_errors(log_warning, max_errors=max_errors)


def from_list(elements: Sequence[Any], name: str | None = None) -> Dataset:
    """A data set of `elements`, which are nested alike and may differ in their shapes."""
    return Dataset(lists.from_list(elements))
