"""Queues that a runner fills with the rows of a tensor, epoch after epoch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops import sequences, shapes
from feedline._ops.assertions import Assert
from feedline._ops.creation import convert_to_tensor
from feedline._ops.gathering import gather
from feedline._ops.whole_files import matching_files
from feedline._program import seeds as _seeds
from feedline._storage.files import refuse_suspects
from feedline._trace.control.python_functions import numpy_function
from feedline._values.convert import convert
from feedline.compat._graph.building import as_node, in_graph, record_call
from feedline.compat._graph.graph import GraphKeys, control_dependencies, get_default_graph
from feedline.compat._graph.queues import FIFOQueue
from feedline.compat._graph.runners import QueueRunner, add_queue_runner
from feedline.compat._graph.state import new_resource
from feedline.compat._graph.variables import Variable

_LOCAL = [GraphKeys.LOCAL_VARIABLES]


def match_filenames_once(pattern: Any, name: str | None = None) -> Variable:
    """A local variable that holds the names that match, sorted, from when it is initialised."""

    def match(patterns: Any) -> Any:
        return np.asarray(matching_files(patterns))

    def names() -> Any:
        return numpy_function(match, [pattern], dtypes.string)

    return Variable(names, False, _LOCAL, name=name or "matching_filenames", shape=[None])


def limit_epochs(tensor: Any, num_epochs: int | None = None, name: str | None = None) -> Any:
    """`tensor`, `num_epochs` times, and then `OutOfRangeError`. A local variable counts."""
    if num_epochs is None:
        return tensor
    if num_epochs <= 0:
        raise ShapeError(f"num_epochs must be at least 1, or None for no end, not {num_epochs}.")
    epochs = Variable(0, False, _LOCAL, name="epochs", dtype=dtypes.int64)
    with get_default_graph().as_default(), control_dependencies([epochs.count_up_to(num_epochs)]):
        return as_node(convert(tensor))


def _in_random_order(rows: Any, seed: int | None) -> Any:
    seeds = _seeds.seed_pair(seed) or (_seeds.fresh_seed(), _seeds.fresh_seed())
    orders = get_default_graph()._recording.resource(new_resource("new_epoch_orders", seeds=seeds))
    order = record_call(
        "next_epoch_order", [orders, shapes.shape(rows)[0]], [(dtypes.int64, [None])]
    )[0]
    return gather(rows, order)


def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    summary_name: str | None = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> FIFOQueue:
    """A queue of the rows of `input_tensor`, `num_epochs` times over or for ever.

    With `shuffle`, each epoch has its own order, which is TensorFlow's if there is a `seed`.
    With `num_epochs`, run `local_variables_initializer()` before the runners start.
    """
    name = name or "input_producer"
    with get_default_graph().as_default():
        rows: Any = convert_to_tensor(input_tensor)
        row_shape = rows.shape.with_rank_at_least(1)[1:].merge_with(element_shape)
        if not row_shape.is_fully_defined():
            raise ShapeError(f"The rows have the shape {row_shape}. Give element_shape.")
        advice = f"{name} has nothing to give. If it was given a pattern's files, none matched."
        if rows.shape[0] == 0:
            raise ShapeError(advice)
        has_rows = in_graph(Assert)(shapes.shape(rows)[0] > 0, [advice])
        queue = FIFOQueue(capacity, [rows.dtype], [row_shape], shared_name=shared_name, name=name)
        with control_dependencies([has_rows]):
            rows = limit_epochs(_in_random_order(rows, seed) if shuffle else rows, num_epochs)
            fill = queue.enqueue_many([rows])
        add_queue_runner(QueueRunner(queue, [fill], cancel_op=cancel_op))
    return queue


def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> FIFOQueue:
    """A queue of strings, such as the file names for a reader, which a thread fills.

    Call `start_queue_runners` before you read from it.

    Args:
        string_tensor: A list or a vector of strings.
        num_epochs: How often each string is given, or None for no end. With a number, run
            `local_variables_initializer()` before you start the threads.
        shuffle: Gives each epoch an order of its own.
        seed: Seeds those orders, which are then the same as TensorFlow's.
        capacity: The most strings that the queue holds.
        shared_name: Queues of one graph that have the same name share their elements.
        name: A label for errors.
        cancel_op: An operation that closes the queue at a stop, in place of the usual one.

    Raises:
        ValueError: There are no strings, or they do not form a vector.
    """
    refuse_suspects(string_tensor)
    names = convert(string_tensor, dtypes.string)
    if names.shape.rank not in (None, 1):
        raise ShapeError(f"Expected a list of strings, but got the shape {names.shape}.")
    settings = (num_epochs, shuffle, seed, capacity, shared_name)
    return input_producer(names, [], *settings, name=name, cancel_op=cancel_op)


def range_input_producer(
    limit: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> FIFOQueue:
    """`input_producer` for the numbers from 0 up to `limit`."""
    settings = (num_epochs, shuffle, seed, capacity, shared_name)
    return input_producer(sequences.range(limit), [], *settings, name=name)


def slice_input_producer(
    tensor_list: Sequence[Any],
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> list[Any]:
    """One row of each tensor, all at an index that a `range_input_producer` gives."""
    tensors = [convert(each) for each in tensor_list]
    if not tensors or any(each.shape.rank == 0 for each in tensors):
        raise ShapeError(
            "tensor_list must be a list of tensors that each have a row for each element."
        )
    settings = (num_epochs, shuffle, seed, capacity, shared_name, name)
    index = range_input_producer(shapes.shape(tensors[0])[0], *settings).dequeue()
    return [gather(each, index) for each in tensors]
