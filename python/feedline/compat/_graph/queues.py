"""Queues. The elements and the waiting are the core's: see cpp/session/queue.h."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from feedline._base import dtypes as _dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.namespace import plain_repr
from feedline._base.shape import TensorShape
from feedline._dataset.dataset import Dataset
from feedline._ops import static
from feedline._ops.assertions import Assert
from feedline._ops.creation import identity
from feedline._program import seeds as _seeds
from feedline._trace.control.branches import switch_case
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.sparse import SparseTensor, SparseTensorSpec
from feedline._values.spec import ShapedSpec, TensorSpec
from feedline.compat._graph.building import in_graph, record_call
from feedline.compat._graph.graph import get_default_graph
from feedline.compat._graph.state import SessionState
from feedline.compat._graph.tensors import Stateful


def _specs(dtypes: Any, shapes: Any) -> list[ShapedSpec]:
    """One dtype, or one shape, may stand without a list around it."""
    dtypes = list(dtypes) if isinstance(dtypes, (list, tuple)) else [dtypes]
    if shapes is None:
        shapes = [None] * len(dtypes)
    elif isinstance(shapes, TensorShape) or all(n is None or isinstance(n, int) for n in shapes):
        shapes = [shapes]
    if not dtypes or len(shapes) != len(dtypes):
        raise ShapeError(f"A queue needs a shape for each of its dtypes {dtypes}, not {shapes}.")
    return [TensorSpec(shape, dtype) for dtype, shape in zip(dtypes, shapes, strict=True)]


class QueueBase(Stateful):
    """What all queues can do. An element is one tensor for each of `dtypes`.

    Each session has its own contents. Queues of one graph with the same `shared_name` are one.
    """

    _order = "fifo"
    _pads = False

    __repr__ = plain_repr

    def __init__(self, dtypes: Any, shapes: Any, names: Any, queue_ref: Any) -> None:
        self._specs = _specs(dtypes, shapes)
        self._names = None if names is None else [names] if isinstance(names, str) else list(names)
        if self._names is not None and len(self._names) != len(self._specs):
            raise ShapeError(f"A queue needs a name for each of its dtypes, not {names}.")
        self._handle = queue_ref
        self._name = "queue"
        # Whether any QueueRunner fills it. If so, a wait for elements may lack only its threads.
        self._has_runner = False

    def _create(
        self, capacity: Any, shared_name: str | None, name: str, kept: int = 0, seed: Any = None
    ) -> None:
        self._name = name
        seeds = _seeds.seed_pair(seed) if self._order == "random" else (0, 0)
        attrs = {
            "name": name,
            "order": self._order,
            "capacity": operator.index(capacity),
            "min_after_dequeue": kept,
            "seeds": seeds or (_seeds.fresh_seed(), _seeds.fresh_seed()),
        }
        if attrs["capacity"] == 0 or kept < 0 or 0 < capacity <= kept:
            raise ShapeError(
                f"capacity must be more than min_after_dequeue and than 0, or -1 for no limit, "
                f"but they are {capacity} and {kept}."
            )

        def make(state: SessionState) -> Any:
            shapes = [_sizes(shape) for _, shape in structure.component_types(self._specs)]
            watch = state.watch(name, self._why_empty)
            return state.new("new_queue", shapes=shapes, watch=watch, **attrs)

        self._handle = get_default_graph()._recording.resource(make, shared_name=shared_name)

    def _why_empty(self, state: SessionState) -> str | None:
        status = state.runners.get(self._handle._slot)
        if status is None and self._has_runner:
            return (
                f"This run would wait for ever: nothing fills the queue {self._name!r}, since its "
                "threads were never started. Call train.start_queue_runners(sess, coord) first."
            )
        if status is not None and status.failure is not None and status.is_abandoned:
            raise status.failure
        return None

    def _require_known(self, shapes: Any) -> None:
        if shapes is not None and not all(each.is_fully_defined() for each in self.shapes):
            raise ShapeError(
                f"All shapes must be fully known, but they are {self.shapes}. Declare them with "
                "set_shape or reshape, or pad with dynamic_pad or a PaddingFIFOQueue."
            )

    @staticmethod
    @in_graph
    def from_list(index: Any, queues: Sequence[QueueBase]) -> QueueBase:
        """The queue `queues[index]`, where `index` may be a tensor. They must have one type."""
        if not queues or not all(isinstance(each, QueueBase) for each in queues):
            raise DTypeError(f"Expected a list of queues, but got {queues!r}.")
        first, index = queues[0], convert(index)
        kinds = [(each.dtypes, each.names, each._pads) for each in queues]
        if any(kind != kinds[0] for kind in kinds):
            raise DTypeError("The queues must have the same dtypes and names, and pad alike.")

        def refuse() -> Any:
            Assert(False, ["There is no queue of the index", index])
            return first._handle

        handle = switch_case(index, [partial(identity, each._handle) for each in queues], refuse)
        chosen = QueueBase(first.dtypes, None, first.names, handle)
        chosen._specs, chosen._pads = (
            structure.common_specs(*(q._specs for q in queues)),
            first._pads,
        )
        return chosen

    @property
    def queue_ref(self) -> Any:
        """The tensor that stands for it."""
        return self._handle

    @property
    def name(self) -> str:
        """A label, which errors use."""
        return self._name

    @property
    def dtypes(self) -> list[_dtypes.DType]:
        """The dtype of each component."""
        return [spec.dtype for spec in self._specs]

    @property
    def shapes(self) -> list[TensorShape]:
        """The shape of each component."""
        return [spec.shape for spec in self._specs]

    @property
    def names(self) -> list[str] | None:
        """The keys of the dicts that it takes and gives, or None if it uses lists."""
        return self._names

    def _values(self, vals: Any, leading: list[None]) -> list[Any]:
        if isinstance(vals, Mapping) != (self._names is not None) or (
            self._names is not None and set(vals) != set(self._names)
        ):
            wanted = "a list" if self._names is None else f"a dict with the keys {self._names}"
            raise ShapeError(f"The queue {self._name!r} takes {wanted}, not {vals!r}.")
        if self._names is not None:
            vals = [vals[name] for name in self._names]
        vals = vals if isinstance(vals, (list, tuple)) else [vals]
        if len(vals) != len(self._specs):
            raise ShapeError(
                f"The queue {self._name!r} has {len(self._specs)} component(s), but was given "
                f"{len(vals)}. A single component that is a list needs a list around it."
            )
        values = []
        for spec, given in zip(self._specs, vals, strict=True):
            value = convert(given, spec.dtype) if type(spec) is TensorSpec else given
            if not value.shape.is_compatible_with(wanted_shape := leading + spec.shape):
                raise ShapeError(f"Cannot enqueue the shape {value.shape} for {wanted_shape}.")
            values.append(value)
        return values

    def _element(self, specs: list[Any], components: list[Any]) -> Any:
        values = structure.from_components(specs, components)
        if self._names is not None:
            return dict(zip(self._names, values, strict=True))
        return values[0] if len(values) == 1 else values

    @in_graph
    def enqueue(self, vals: Any, name: str | None = None) -> Any:
        """An operation that adds one element. It waits for room.

        It raises `CancelledError` if the queue is closed, or is closed with a cancel meanwhile.
        """
        components = structure.to_components(self._specs, self._values(vals, []))
        return record_call("enqueue", [self._handle, *components])

    @in_graph
    def enqueue_many(self, vals: Any, name: str | None = None) -> Any:
        """`enqueue` for each index along the first axis of `vals`."""
        values = tuple(self._values(vals, [None]))
        elements = Dataset.from_tensors(values).unbatch()
        return record_call("enqueue_all", [self._handle, elements._as_tensor()])

    @in_graph
    def dequeue(self, name: str | None = None) -> Any:
        """The next element: one tensor, or a list or dict of them. It waits for one.

        It raises `OutOfRangeError` if the queue is closed and empty.
        """
        types = structure.component_types(self._specs)
        return self._element(self._specs, record_call("dequeue", [self._handle], types))

    def dequeue_many(self, n: Any, name: str | None = None) -> Any:
        """`n` elements, stacked. If the queue is closed with fewer, it raises `OutOfRangeError`."""
        return self._dequeue_batch(n, up_to=False)

    def dequeue_up_to(self, n: Any, name: str | None = None) -> Any:
        """`dequeue_many`, but once the queue is closed, the last batch may be short."""
        return self._dequeue_batch(n, up_to=True)

    @in_graph
    def _dequeue_batch(self, n: Any, *, up_to: bool) -> Any:
        count = static.integers(n, "n", 0)
        size = None if up_to else static.known_integer(count)
        if size is not None and size < 0:
            raise ShapeError(f"Cannot dequeue {size} elements.")
        rules: list[Any] = []
        for spec in self._specs:
            if type(spec) is not TensorSpec or spec.shape.is_fully_defined():
                rules += spec._batch_rules(len(rules))
            elif self._pads:
                rules.append({"rule": "pad", "column": len(rules), "shape": _sizes(spec.shape)})
            else:
                raise ShapeError(
                    f"Only a queue with known shapes can give batches, but {self._name!r} has "
                    f"{self.shapes}. Give it shapes, or use a PaddingFIFOQueue."
                )
        specs = [spec._batched(size) for spec in self._specs]
        types = structure.component_types(specs)
        empty = [np.zeros([0, *(n or 0 for n in shape[1:])], kind._numpy) for kind, shape in types]
        attrs = {"rules": rules, "up_to": up_to, "empty": empty}
        return self._element(
            specs, record_call("dequeue_many", [self._handle, count], types, **attrs)
        )

    @in_graph
    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Any:
        """An operation that ends enqueueing. What the queue holds can still be dequeued.

        It waits for enqueues that are under way, or else cancels them.
        """
        return record_call("close_queue", [self._handle, convert(bool(cancel_pending_enqueues))])

    @in_graph
    def is_closed(self, name: str | None = None) -> Any:
        """Whether it is closed, as a tensor."""
        return record_call("queue_is_closed", [self._handle], [(_dtypes.bool_, ())])[0]

    @in_graph
    def size(self, name: str | None = None) -> Any:
        """How many elements it holds, as an int32 tensor."""
        return record_call("queue_size", [self._handle], [(_dtypes.int32, ())])[0]


def _sizes(shape: TensorShape) -> list[int] | None:
    return None if shape.rank is None else [-1 if size is None else size for size in shape]


def hold_sparse(queue: QueueBase, values: Sequence[Any], *, many: bool) -> None:
    """Makes a new queue take sparse tensors in the places where `values` has them."""
    for index, value in enumerate(values):
        if isinstance(value, SparseTensor):
            rank = value.dense_shape.shape[0]
            shape = None if rank is None else [None] * (rank - many)
            queue._specs[index] = SparseTensorSpec(shape, value.dtype)


class FIFOQueue(QueueBase):
    """A queue that gives its elements in the order in which they were added.

    Args:
        capacity: The most elements that it holds, or -1 for no limit.
        dtypes: The dtype of each tensor of an element.
        shapes: Their shapes, which must be fully known. Without them it cannot give batches.
        names: Their names. With these, an element is a dict and not a list.
        shared_name: Queues of one graph that have the same name share their elements.
        name: A label for errors.

    Raises:
        ValueError: A shape is not fully known, or the lists differ in length.

    Example:
        >>> v1 = fl.compat.v1
        >>> queue = v1.FIFOQueue(4, v1.int32, shapes=[[]])
        >>> with v1.Session() as session:
        ...     session.run(queue.enqueue_many([[1, 2, 3]]))
        ...     print(session.run(queue.dequeue_many(2)))
        [1 2]
    """

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "fifo_queue",
    ) -> None:
        super().__init__(dtypes, shapes, names, None)
        self._require_known(shapes)
        self._create(capacity, shared_name, name)


class PaddingFIFOQueue(QueueBase):
    """A `FIFOQueue` whose sizes may be None. A batch is padded to its longest, with 0 or `b""`."""

    _pads = True

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "padding_fifo_queue",
    ) -> None:
        super().__init__(dtypes, shapes, names, None)
        if any(shape.rank is None for shape in self.shapes):
            raise ShapeError(f"Padding needs the rank of each shape, but they are {self.shapes}.")
        self._create(capacity, shared_name, name)


class RandomShuffleQueue(QueueBase):
    """A queue that gives a random element, and keeps `min_after_dequeue` until it is closed.

    With a `seed` and the same contents, the order is TensorFlow's.
    """

    _order = "random"

    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: str | None = None,
        name: str = "random_shuffle_queue",
    ) -> None:
        super().__init__(dtypes, shapes, names, None)
        self._require_known(shapes)
        self._create(capacity, shared_name, name, operator.index(min_after_dequeue), seed)


class PriorityQueue(QueueBase):
    """A queue that gives the element with the least priority: an int64 before those of `types`."""

    _order = "priority"

    def __init__(
        self,
        capacity: int,
        types: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "priority_queue",
    ) -> None:
        specs = [TensorSpec((), _dtypes.int64), *_specs(types, shapes)]
        super().__init__([s.dtype for s in specs], [s.shape for s in specs], names, None)
        self._require_known(shapes)
        self._create(capacity, shared_name, name)
