"""Batches from a queue that runners fill."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._values.convert import convert
from feedline._values.sparse import SparseTensor
from feedline.compat._graph.queues import (
    FIFOQueue,
    PaddingFIFOQueue,
    QueueBase,
    RandomShuffleQueue,
    hold_sparse,
)
from feedline.compat._graph.runners import QueueRunner, add_queue_runner


def _as_list(tensors: Any, keys: list[Any] | None) -> list[Any]:
    if keys is not None and not (isinstance(tensors, Mapping) and set(tensors) == set(keys)):
        raise ShapeError(f"Every dict of tensors must have the keys {keys}, unlike {tensors!r}.")
    values = tensors if keys is None else [tensors[key] for key in keys]
    return [each if isinstance(each, SparseTensor) else convert(each) for each in values]


def _row_shape(values: Sequence[Any], *, many: bool) -> TensorShape:
    if isinstance(values[0], SparseTensor):
        return TensorShape(())
    shapes: list[TensorShape] = [each.shape for each in values]
    rows = (each.with_rank_at_least(1)[1:] if many else each for each in shapes)
    return reduce(TensorShape.merge_with, rows)


def _batches(
    make_queue: Callable[..., QueueBase],
    sources: Sequence[Any],
    threads_each: int,
    batch_size: Any,
    many: bool,
    shapes: Any,
    up_to: bool,
) -> Any:
    """Each of `sources` is a list or a dict of tensors."""
    if not sources or threads_each < 1:
        raise ShapeError("Batching needs at least one list of tensors, and at least one thread.")
    if isinstance(batch_size, int) and batch_size < 1:
        raise ShapeError(f"batch_size must be at least 1, not {batch_size}.")
    keys = sorted(sources[0], key=str) if isinstance(sources[0], Mapping) else None
    rows = [_as_list(each, keys) for each in sources]
    kinds = [[(isinstance(each, SparseTensor), each.dtype) for each in row] for row in rows]
    if not kinds[0]:
        raise ShapeError("There must be at least one tensor to batch.")
    if any(kind != kinds[0] for kind in kinds):
        raise DTypeError("Every list of tensors must have the same dtypes.")
    if shapes is None:
        shapes = [_row_shape(column, many=many) for column in zip(*rows, strict=True)]
    queue = make_queue(dtypes=[dtype for _, dtype in kinds[0]], shapes=shapes)
    hold_sparse(queue, rows[0], many=many)
    enqueue = queue.enqueue_many if many else queue.enqueue
    add_queue_runner(QueueRunner(queue, [enqueue(row) for row in rows] * threads_each))
    result = queue.dequeue_up_to(batch_size) if up_to else queue.dequeue_many(batch_size)
    if keys is None:
        return result
    return dict(zip(keys, result if len(keys) > 1 else [result], strict=True))


def _in_order(capacity: int, pads: bool, shared_name: str | None, name: str) -> Any:
    kind = PaddingFIFOQueue if pads else FIFOQueue
    return partial(kind, capacity, shared_name=shared_name, name=name)


def _shuffled(capacity: int, kept: int, seed: Any, shared_name: str | None, name: str) -> Any:
    return partial(
        RandomShuffleQueue, capacity, kept, seed=seed, shared_name=shared_name, name=name
    )


def batch(
    tensors: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Collects the values of tensors into batches, through a queue that threads fill.

    Call `start_queue_runners` before you run the result.

    Args:
        tensors: A list or a dict of dense or sparse tensors. A list of one gives one tensor.
        batch_size: The number of elements in a batch.
        num_threads: How many threads evaluate the tensors. With one, the order is kept.
        capacity: The most elements that the queue holds.
        enqueue_many: Each evaluation gives several elements, one in each row of the tensors.
        shapes: The shapes of one element. By default they are those of the tensors.
        dynamic_pad: Pads unknown sizes to the longest in the batch.
        allow_smaller_final_batch: Keeps the last elements, which do not fill a batch.
        shared_name: Queues of one graph that have the same name share their elements.
        name: A label for errors.

    Raises:
        ValueError: A shape is not fully known, and `dynamic_pad` is not set.

    Example:
        >>> v1 = fl.compat.v1
        >>> number = v1.train.range_input_producer(6, shuffle=False).dequeue()
        >>> numbers = v1.train.batch([number], 3)
        >>> with v1.Session() as session:
        ...     threads = v1.train.start_queue_runners(session)
        ...     print(session.run(numbers))
        [0 1 2]
    """
    queue = _in_order(capacity, dynamic_pad, shared_name, name or "batch")
    return _batches(
        queue, [tensors], num_threads, batch_size, enqueue_many, shapes, allow_smaller_final_batch
    )


def batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """`batch`, with one thread for each list or dict of tensors in `tensors_list`."""
    queue = _in_order(capacity, dynamic_pad, shared_name, name or "batch_join")
    return _batches(
        queue, list(tensors_list), 1, batch_size, enqueue_many, shapes, allow_smaller_final_batch
    )


def shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `batch`, but each batch takes its elements from the queue at random.

    Args:
        tensors: A list or a dict of dense or sparse tensors. A list of one gives one tensor.
        batch_size: The number of elements in a batch.
        capacity: The most elements that the queue holds.
        min_after_dequeue: How many elements stay in the queue until the data ends.
        num_threads: How many threads evaluate the tensors.
        seed: Seeds the choice. The order still depends on the timing of the threads.
        enqueue_many: Each evaluation gives several elements, one in each row of the tensors.
        shapes: The shapes of one element. By default they are those of the tensors.
        allow_smaller_final_batch: Keeps the last elements, which do not fill a batch.
        shared_name: Queues of one graph that have the same name share their elements.
        name: A label for errors.

    Raises:
        ValueError: A shape is not fully known, or `capacity` is not above `min_after_dequeue`.
    """
    queue = _shuffled(capacity, min_after_dequeue, seed, shared_name, name or "shuffle_batch")
    return _batches(
        queue, [tensors], num_threads, batch_size, enqueue_many, shapes, allow_smaller_final_batch
    )


def shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """`batch_join`, through a `RandomShuffleQueue`."""
    queue = _shuffled(capacity, min_after_dequeue, seed, shared_name, name or "shuffle_batch_join")
    return _batches(
        queue, list(tensors_list), 1, batch_size, enqueue_many, shapes, allow_smaller_final_batch
    )
