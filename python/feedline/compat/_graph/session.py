"""Sessions."""

from __future__ import annotations

import itertools
import time
import weakref
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from feedline._base import dtypes, errors, nest
from feedline._base.namespace import plain_repr
from feedline._program.draws import derive_key
from feedline._values.sparse import SparseTensor
from feedline._values.tensor import Eager
from feedline.compat._graph.default_session import default_session
from feedline.compat._graph.graph import Graph, default_graph, get_default_graph
from feedline.compat._graph.placeholders import fed_arrays
from feedline.compat._graph.state import SessionState
from feedline.compat._graph.steps import Step, array_of
from feedline.compat._graph.tensors import GraphTensor, Operation, SparseTensorValue


class Session:
    """Runs parts of a graph, and holds the state of its queues, variables and iterators.

    Several threads may use one session.

    Args:
        target: Must be empty, since a session runs in this process.
        graph: The graph to run. By default it is the default graph.
        config: A `ConfigProto`. Its `operation_timeout_in_ms` is honoured, and the rest are hints.

    Raises:
        ValueError: `target` is not empty.

    Example:
        >>> v1 = fl.compat.v1
        >>> x = v1.placeholder(v1.int32, [None])
        >>> with v1.Session() as session:
        ...     print(session.run(x * 2, {x: [1, 2]}))
        [2 4]
    """

    __repr__ = plain_repr

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        if target:
            raise ValueError(
                f"A session runs in this process, so target must be '', not {target!r}."
            )
        if graph is not None and not isinstance(graph, Graph):
            raise TypeError(f"graph must be a Graph, not {graph!r}.")
        self._graph = graph or get_default_graph()
        self._state = SessionState(self._graph._recording)
        self._timeout = 0 if config is None else config.operation_timeout_in_ms
        self._steps: dict[Any, Step] = {}
        self._runs = itertools.count()
        self._blocks = ExitStack()
        self._close = weakref.finalize(self, self._state.close)

    @property
    def graph(self) -> Graph:
        """The graph that it runs."""
        return self._graph

    def run(
        self,
        fetches: Any,
        feed_dict: Mapping[Any, Any] | None = None,
        options: Any = None,
        run_metadata: Any = None,
    ) -> Any:
        """Evaluates tensors and runs operations. Whatever they depend on is evaluated once.

        Args:
            fetches: A tensor, its name or an operation, or a list, tuple or dict of these.
            feed_dict: Values for placeholders, or for other tensors that are not constants.
            options: A `RunOptions`, which may set a timeout.
            run_metadata: Must be None.

        Returns:
            The values, nested as `fetches` is. A tensor gives a numpy array, a numpy scalar or
            `bytes`, a sparse tensor gives a `SparseTensorValue`, and an operation gives None.

        Raises:
            OutOfRangeError: An iterator or a closed queue has no more elements.
            InvalidArgumentError: A placeholder that is needed was not fed.
            FailedPreconditionError: A variable or an iterator was not initialised, or the run would
                wait for ever for a queue.
            DeadlineExceededError: The timeout ran out.
        """
        state = self._state
        state.require_usable()
        if run_metadata is not None:
            raise ValueError("run_metadata must be None: a run is not traced.")
        leaves = [self._checked(leaf) for leaf in nest.flatten(fetches)]
        slots: list[int] = []
        targets: list[int] = []
        for leaf in leaves:
            if isinstance(leaf, Operation):
                targets += leaf._calls
            else:
                slots += [part._slot for part in _parts(leaf) if not isinstance(part, Eager)]
        fed = fed_arrays(state.recording, feed_dict) if feed_dict else {}
        kind = (tuple(slots), tuple(targets), frozenset(fed))
        step = self._steps.get(kind) or self._steps.setdefault(kind, Step(state, *kind))

        timeout = (options is not None and options.timeout_in_ms) or self._timeout
        state.waits.deadline = time.monotonic() + timeout / 1000 if timeout > 0 else None
        state.waits.alone_at = None
        try:
            arrays = iter(step.run(fed, derive_key(0, next(self._runs))))
        except errors.OutOfRangeError as end:
            # A runner that fails closes its queue, and that looks like the end of the data.
            raise end from end.__cause__ or state.first_failure()
        finally:
            state.main_thread_rounds = 0
        return nest.pack_sequence_as(fetches, [_value_of(leaf, arrays) for leaf in leaves])

    def _checked(self, fetch: Any) -> Any:
        recording = self._state.recording
        if isinstance(fetch, str):
            return self._graph.get_tensor_by_name(fetch)
        if isinstance(fetch, Operation):
            recording.require_own(fetch._recording, fetch)
            return fetch
        for part in _parts(fetch):
            if not isinstance(part, (GraphTensor, Eager)) or part._dtype is dtypes.variant:
                raise TypeError(f"Only tensors and operations can be fetched, not {fetch!r}.")
            if isinstance(part, GraphTensor):
                recording.require_own(part._graph, part)
        return fetch

    def as_default(self) -> AbstractContextManager[Session]:
        """A `with` block in which `eval` and `Operation.run` use this session. It stays open."""
        return default_session(self)

    def close(self) -> None:
        """Ends its threads and frees what it holds. Runs that wait raise `CancelledError`."""
        self._close()
        self._steps.clear()

    def __enter__(self) -> Session:
        self._blocks.enter_context(default_graph(self._graph, records_all=False))
        self._blocks.enter_context(default_session(self))
        return self

    def __exit__(self, *exception: object) -> None:
        self._blocks.close()
        self.close()


class InteractiveSession(Session):
    """A `Session` that is the default one until it is closed."""

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        super().__init__(target, graph, config)
        if graph is not None:
            self._blocks.enter_context(default_graph(graph, records_all=False))
        self._blocks.enter_context(default_session(self))

    def close(self) -> None:
        """Closes it, and makes the earlier default the default again."""
        self._blocks.close()
        super().close()


def _parts(leaf: Any) -> Any:
    return leaf._components() if hasattr(type(leaf), "_with_components") else (leaf,)


def _value_of(leaf: Any, arrays: Any) -> Any:
    if isinstance(leaf, Operation):
        return None
    values = [array_of(p).copy() if isinstance(p, Eager) else next(arrays) for p in _parts(leaf)]
    if isinstance(leaf, SparseTensor):
        return SparseTensorValue(*values)
    if hasattr(type(leaf), "_with_components"):
        return leaf._with_components(values)
    return values[0] if values[0].ndim else values[0][()]
