"""Reducing the elements that share a key."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from feedline._dataset.dataset import Dataset
from feedline._dataset.function_forms import Transformation
from feedline._plan.stages.numbers import LARGEST
from feedline._trace.functions import arguments_of


@dataclass(frozen=True)
class Reducer:
    """How `group_by_reducer` makes one result of a group's elements.

    Args:
        init_func: Takes the key and returns the first state.
        reduce_func: Takes the state and an element, and returns the next state.
        finalize_func: Takes the last state and returns the result.
    """

    init_func: Callable[..., Any]
    reduce_func: Callable[..., Any]
    finalize_func: Callable[..., Any]


def group_by_reducer(key_func: Callable[..., Any], reducer: Reducer) -> Transformation:
    """Returns a function for `Dataset.apply` that gives one result for each key, in rising order.

    All elements are held in memory until the input ends, so first drop what is not needed.

    Args:
        key_func: Takes an element and returns its key, an integer.
        reducer: What to do with the elements of each key.

    Example:
        >>> total = tf.data.experimental.Reducer(lambda key: key * 0, tf.add, tf.identity)
        >>> by_parity = tf.data.experimental.group_by_reducer(lambda x: x % 2, total)
        >>> [int(x) for x in tf.data.Dataset.range(5).apply(by_parity)]
        [6, 4]
    """

    def reduced(key: Any, group: Dataset) -> Dataset:
        state = group.reduce(reducer.init_func(key), reducer.reduce_func)
        return Dataset.from_tensors(reducer.finalize_func(*arguments_of(state)))

    return lambda dataset: dataset.group_by_window(key_func, reduced, LARGEST)
