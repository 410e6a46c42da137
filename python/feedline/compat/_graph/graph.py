"""Graphs, their collections, and which graph is the default one."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from feedline._base.namespace import plain_repr
from feedline._program import seeds
from feedline._program.context import current
from feedline.compat._graph.recording import Recording
from feedline.compat._graph.tensors import GraphTensor, calls_behind


class GraphKeys:
    """The names of the collections that have a meaning."""

    GLOBAL_VARIABLES = "variables"
    LOCAL_VARIABLES = "local_variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    GLOBAL_STEP = "global_step"
    QUEUE_RUNNERS = "queue_runners"
    SUMMARIES = "summaries"
    TABLE_INITIALIZERS = "table_initializer"
    UPDATE_OPS = "update_ops"


class Graph:
    """Operations that are recorded now, for a `Session` to run later."""

    __repr__ = plain_repr

    def __init__(self) -> None:
        self._recording = Recording(self, GraphTensor)
        self._collections: dict[Any, list[Any]] = {}

    def as_default(self) -> AbstractContextManager[Graph]:
        """A `with` block in which this thread adds all operations to this graph."""
        return default_graph(self, records_all=True)

    def add_to_collection(self, name: Any, value: Any) -> None:
        """Appends `value` to the list of that name."""
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: Any, value: Any) -> None:
        """Appends `value` to each of those lists."""
        for name in [names] if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def get_collection_ref(self, name: Any) -> list[Any]:
        """The list of that name itself."""
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        """A copy of that list; with `scope`, of the items whose names begin with that pattern."""
        items = self._collections.get(name, [])
        if scope is None:
            return list(items)
        return [item for item in items if hasattr(item, "name") and re.match(scope, item.name)]

    def clear_collection(self, name: Any) -> None:
        """Empties the list of that name."""
        self._collections.pop(name, None)

    def get_tensor_by_name(self, name: str) -> Any:
        """The tensor that was given a name: "x:0" for "x", or "a/x:0" in the scope "a"."""
        label, _, output = name.rpartition(":")
        if output != "0" or label not in self._recording.named:
            raise KeyError(f"The graph has no tensor {name!r}. Names have the form 'x:0'.")
        return self._recording.named[label]

    @contextmanager
    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> Iterator[None]:
        """A `with` block whose operations run only after `control_inputs`. None clears them."""
        scopes = self._recording.scopes
        calls = calls_behind(self._recording, list(control_inputs or ()))
        before = scopes.controls
        if is_in_function():  # Its own effects run in order, and the graph's come before it.
            (scopes.effects if scopes.effects is not None else []).extend(calls)
        else:
            scopes.controls = () if control_inputs is None else before + calls
        try:
            yield
        finally:
            scopes.controls = before

    @contextmanager
    def device(self, device_name_or_function: Any) -> Iterator[None]:
        """A `with` block that does nothing: everything runs on the CPU."""
        yield

    @property
    def seed(self) -> int | None:
        """The seed of `set_random_seed`. All graphs of a process share it."""
        return seeds.current_seed()

    @seed.setter
    def seed(self, seed: int | None) -> None:
        seeds.set_seed(seed)

    def finalize(self) -> None:
        """Makes it an error to add an operation."""
        self._recording.finalized = True

    @property
    def finalized(self) -> bool:
        """Whether `finalize` has been called."""
        return self._recording.finalized


class _Process:
    graph = Graph()
    is_eager = False


class _Defaults(threading.local):
    def __init__(self) -> None:
        # Innermost last. Entries go by identity, as an InteractiveSession may end early.
        self.graphs: list[list[Any]] = []
        self.records_all = False


_defaults = _Defaults()


def is_in_function() -> bool:
    """Whether a function is being traced, or is running in Python for one element."""
    if current.graph is not None and not current.graph.is_open:
        return True
    return current.draws is not None or current.key is not None


def _follow_default() -> None:
    """Where it was asked for, even `feedline`'s own functions add to the default graph."""
    if not is_in_function():
        records_all = _defaults.records_all or any(asked for _, asked in _defaults.graphs)
        current.graph = get_default_graph()._recording if records_all else None


@contextmanager
def default_graph(graph: Graph, *, records_all: bool) -> Iterator[Graph]:
    entry = [graph, records_all]
    entries = _defaults.graphs
    entries.append(entry)
    _follow_default()
    try:
        yield graph
    finally:
        entries[:] = [each for each in entries if each is not entry]
        _follow_default()


def get_default_graph() -> Graph:
    """The graph of the innermost `as_default` block or `with Session()`, or else the process's."""
    graph: Graph = _defaults.graphs[-1][0] if _defaults.graphs else _Process.graph
    return graph


def reset_default_graph() -> None:
    """Replaces the process's default graph by an empty one."""
    if _defaults.graphs:
        raise AssertionError("reset_default_graph cannot be called in a `with` block of a graph.")
    _Process.graph = Graph()
    _follow_default()


def disable_eager_execution() -> None:
    """Makes all of `feedline` add to the default graph on this thread, and not only `compat.v1`."""
    _Process.is_eager, _defaults.records_all = False, True
    _follow_default()


disable_v2_behavior = disable_eager_execution


def enable_eager_execution(
    config: Any = None, device_policy: Any = None, execution_mode: Any = None
) -> None:
    """Makes functions run at once, but on a graph's tensors. The arguments are hints."""
    _Process.is_eager, _defaults.records_all = True, False
    _follow_default()


def enable_v2_behavior() -> None:
    """The same as `enable_eager_execution`."""
    enable_eager_execution()


def executing_eagerly() -> bool:
    """Whether the functions of `compat.v1` run at once here."""
    return current.graph is None and (_Process.is_eager or is_in_function())


def add_to_collection(name: Any, value: Any) -> None:
    """`Graph.add_to_collection` of the default graph."""
    get_default_graph().add_to_collection(name, value)


def add_to_collections(names: Any, value: Any) -> None:
    """`Graph.add_to_collections` of the default graph."""
    get_default_graph().add_to_collections(names, value)


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    """`Graph.get_collection` of the default graph."""
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: Any) -> list[Any]:
    """`Graph.get_collection_ref` of the default graph."""
    return get_default_graph().get_collection_ref(key)


def control_dependencies(control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
    """`Graph.control_dependencies` of the default graph."""
    return get_default_graph().control_dependencies(control_inputs)
